"""The straight line through a sensor's recent lasting deviations, and whether they bear it out."""

from typing import NamedTuple

import numpy as np

_LEAST_POINTS = 5
_ERRORS = 2.5  # standard errors either side of the slope: about 95% for the few points that there may be
_MOST_CORRELATION = 0.8


class Trend(NamedTuple):
    """Slopes are changes of the deviation for each unit of the stamps."""

    end: int  # the stamp of the last point
    span: float  # from the first point to the last
    level: float  # where the line stands at the end
    scatter: float  # of the points around it
    slope: float
    error: float  # the slope may be this much steeper or flatter

    def reaches(self, limit: float) -> tuple[float, float, float]:
        """How long until the line reaches the limit that it heads for: likeliest, soonest and latest."""
        left, slope = limit - self.level * np.sign(self.slope), abs(self.slope)
        spans = left / slope, (left - self.scatter) / (slope + self.error), (left + self.scatter) / (slope - self.error)
        likeliest, soonest, latest = (max(float(span), 0.0) for span in spans)
        return likeliest, soonest, latest


def trend(stamps: np.ndarray, offsets: np.ndarray, least_change: float) -> Trend | None:
    """The longest line that the recent points support, if any: all of them, or else their later half, and so on."""
    known = ~np.isnan(offsets)
    stamps, offsets = stamps[known], offsets[known].astype(float)
    while len(stamps) >= _LEAST_POINTS:
        found = _supported(stamps, offsets)
        if found and abs(found.slope) * found.span >= least_change:
            return found
        if len(stamps) < 4 * _LEAST_POINTS:
            break
        stamps, offsets = stamps[len(stamps) // 2 :], offsets[len(stamps) // 2 :]
    return None


def _supported(stamps: np.ndarray, offsets: np.ndarray) -> Trend | None:
    """A slope clear of its error, which each half of the points shows too: a step is no trend."""
    times, half = (stamps - stamps[-1]).astype(float), len(stamps) // 2
    slope, earlier, later = (_slope(times[part], offsets[part]) for part in (np.s_[:], np.s_[: half + 1], np.s_[half:]))
    if not slope or min(earlier / slope, later / slope) < 0.3:
        return None
    level = float(np.median(offsets - slope * times))
    left = offsets - level - slope * times
    scatter = float(np.sqrt(np.square(left).sum() / (len(left) - 2)))
    alike = np.clip(left[1:] @ left[:-1] / max(left @ left, 1e-300), 0, _MOST_CORRELATION)
    error = _ERRORS * scatter / (times.std() * np.sqrt(len(times))) * np.sqrt((1 + alike) / (1 - alike))
    return Trend(int(stamps[-1]), -times[0], level, scatter, slope, float(error)) if abs(slope) > 1.5 * error else None


def _slope(times: np.ndarray, offsets: np.ndarray) -> float:
    """Theil and Sen's: the median over all pairs of points."""
    apart, rise = times[:, None] - times, offsets[:, None] - offsets
    return float(np.median(rise[apart > 0] / apart[apart > 0])) if (apart > 0).any() else 0.0
