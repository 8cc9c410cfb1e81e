"""Numbers that are no readings: placeholders such as -999, and glitches."""

import numpy as np

SENTINELS = np.array([-99999, -32768, -9999, -999.9, -999.25, -999, -200, -99.9, -99, 9999, 32767, 65535, 99999])
_GLITCHES = ((0.001, 4), (0.02, 300))  # at most this share of readings, this many ranges of the rest away


def placeholders(readings: np.ndarray) -> tuple[float, ...]:
    """Usual placeholders that stand well apart from all the real readings."""
    if not len(readings) or not np.isin([np.fmin.reduce(readings), np.fmax.reduce(readings)], SENTINELS).any():
        return ()
    seen = readings[~np.isnan(readings)]
    suspect = np.isin(seen, SENTINELS)
    if suspect.all():
        return ()
    real = seen[~suspect]
    margin = min(3 * real.std(), 50)
    return tuple(float(v) for v in np.unique(seen[suspect]) if not real.min() - margin <= v <= real.max() + margin)


def without_placeholders(readings: np.ndarray) -> np.ndarray:
    found = placeholders(readings)
    return np.where(np.isin(readings, found), np.nan, readings) if found else readings


def glitches(readings: np.ndarray) -> np.ndarray:
    """Flags for rare readings far beyond all the rest. One would set the sensor's scale, and hide its faults."""
    seen, flags = np.sort(readings[~np.isnan(readings)]), np.zeros(len(readings), bool)
    for share, ranges in _GLITCHES:
        rare = min(max(2, int(share * len(seen))), (len(seen) - 1) // 2)
        middle, reach = (seen[rare] + seen[-1 - rare]) / 2, ranges * (seen[-1 - rare] - seen[rare])
        if reach > 0:
            flags |= (readings < middle - reach) | (readings > middle + reach)
    return flags
