"""Earlier events with the same culprits, and stretches anywhere in the recording with the same shape."""

from dataclasses import dataclass, replace

import numpy as np

from tsad_core.engine.scored import ScoredData
from tsad_core.explain.deviation import blame
from tsad_core.explain.facts import SensorFacts, sensor_departure
from tsad_core.review import Judgement, Verdict

LEAST_EVENT_SIMILARITY = 0.8
LEAST_SHAPE_SIMILARITY = 0.7
_MOST_CANDIDATES = 300  # the latest are compared
_MOST_MEASURED = 30  # of those, the closest in blame
_LEAST_MARGIN_ROWS = 3


@dataclass(frozen=True)
class Match:
    start: int
    stop: int
    similarity: float  # 1 is the same
    event: int | None
    judgement: Judgement | None = None

    @property
    def verdict(self) -> Verdict | None:
        return self.judgement.verdict if self.judgement else None


def similar_events(result: ScoredData, start: int, stop: int, leader: SensorFacts, most: int = 3) -> list[Match]:
    """Events over before `start` in which the leading sensor went the same way.

    Their similarity is the cosine of their shares of blame, times 2ab / (a² + b²) of how far that sensor went.
    """
    earlier = result.events[result.events["last_row"] < start]
    if result.scores.contributions is not None:
        earlier = earlier[np.array([leader.name in names for names in earlier["sensors"]], bool)]
    own, matches = _unit(blame(result, start, stop)), []
    for event, first, last in earlier[["first_row", "last_row"]].tail(_MOST_CANDIDATES).itertuples():
        matches.append(Match(first, last + 1, float(own @ _unit(blame(result, first, last + 1))), event))
    at, found = result.monitor.sensors.index(leader.name), list[Match]()
    for match in sorted(matches, key=lambda match: -match.similarity)[:_MOST_MEASURED]:
        if match.similarity < LEAST_EVENT_SIMILARITY:
            break
        left, reading = sensor_departure(result, at, match.start, match.stop)
        if left and reading and leader.furthest and left.direction == leader.direction:
            ratio = reading.distance / leader.furthest.distance
            found.append(replace(match, similarity=match.similarity * 2 * ratio / (1 + ratio**2)))
    alike = [match for match in found if match.similarity >= LEAST_EVENT_SIMILARITY]
    return sorted(alike, key=lambda match: -match.similarity)[:most]


def look_alikes(result: ScoredData, start: int, stop: int, sensors: list[str], most: int = 5) -> list[Match]:
    """Other stretches, alarmed or not, in which these sensors trace the same shape at the same size, at any level."""
    margin, length = max(_LEAST_MARGIN_ROWS, (stop - start) // 4), stop - start  # a step has no shape without its edges
    first, last = max(0, start - margin), min(len(result.data), stop + margin)
    columns = [result.monitor.sensors.index(name) for name in sensors]
    similarity = shape_similarity(np.nan_to_num(result.rows.values[:, columns]).astype(float), first, last)
    breaks = np.cumsum(~result.follows | (result.rows.history < 0))
    similarity[breaks[last - first - 1 :] != breaks[: len(similarity)]] = 0
    onsets, ends = result.events["first_row"].to_numpy(), result.events["last_row"].to_numpy()
    best, found = first, list[Match]()
    while len(found) < most:
        similarity[max(0, best - length - margin) : best + length + margin] = 0
        if similarity[best := int(similarity.argmax())] < LEAST_SHAPE_SIMILARITY:
            break
        at = best + start - first
        shared = np.minimum(ends + 1, at + length) - np.maximum(onsets, at)
        event = int(result.events.index[shared.argmax()]) if (shared > 0).any() else None
        found.append(Match(at, at + length, float(similarity[best]), event))
    return found


def shape_similarity(values: np.ndarray, first: int, last: int) -> np.ndarray:
    """2ab / (a² + b²) between rows `first` to `last` and the window that starts at each row, both less their means."""
    length, size = last - first, 1 << (len(values) - 1).bit_length()
    products, squares = np.zeros((2, len(values) - length + 1))
    for column in (values - values.mean(axis=0)).T:
        wanted = column[first:last] - column[first:last].mean()
        products += np.fft.irfft(np.fft.rfft(column, size) * np.fft.rfft(wanted, size).conj(), size)[: len(products)]
        sums = np.cumsum(np.pad([column, column**2], ((0, 0), (1, 0))), axis=1)
        total, total_of_squares = sums[:, length:] - sums[:, :-length]
        squares += total_of_squares - total**2 / length + wanted @ wanted
    return np.minimum(2 * products / np.maximum(squares, 1e-6 * length), 1)


def _unit(shares: np.ndarray) -> np.ndarray:
    return shares / (np.linalg.norm(shares) or 1)
