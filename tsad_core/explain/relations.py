"""Links of the sensor graph whose two ends keep in step when healthy, and did not over some rows."""

from dataclasses import dataclass

import numpy as np

from tsad_core.engine.scored import ScoredData
from tsad_core.explain.deviation import steadied
from tsad_core.explain.facts import lead_in
from tsad_core.models.contract import HasGraph

MOST_RELATIONS = 3
_LEAST_CORRELATION = 0.6
_BROKEN = 2.5  # times the healthy distance from the pair's line
_WORSENED = 2  # times that distance just before, as a drifting pair may have been apart all along


@dataclass(frozen=True)
class Relation:
    source: str
    target: str  # forecast from the source
    correlation: float  # in the healthy data
    times: float  # root mean square distance from the pair's healthy line, in multiples of the healthy one


def broken_relations(result: ScoredData, start: int, stop: int, sensors: list[str]) -> list[Relation] | None:
    """Those that touch the given sensors, worst first. None if the model has no graph."""
    if (member := result.monitor.offering(HasGraph)) is None:
        return None
    names, sources = result.monitor.sensors, member.graph().sources[:, 1:]
    wanted = [names.index(name) for name in sensors]
    touching = (np.isin(sources, wanted) | np.isin(np.arange(len(names)), wanted)[:, None]) & (sources >= 0)
    pairs = {frozenset((int(i), int(sources[i, slot]))): (sources[i, slot], i) for i, slot in np.argwhere(touching)}
    covariance = np.linalg.inv(result.monitor.preparation.stand_ins.precision.astype(float))
    during, before = slice(start, stop, 1 + (stop - start) // 5000), slice(lead_in(result, start), start)
    found = []
    for source, target in pairs.values():
        pair = np.array([source, target])
        healthy = covariance[np.ix_(pair, pair)]
        correlation = healthy[0, 1] / np.sqrt(healthy[0, 0] * healthy[1, 1])
        if abs(correlation) >= _LEAST_CORRELATION:
            times, earlier = (_distance(steadied(result, rows, pair), healthy) for rows in (during, before))
            if times > max(_BROKEN, _WORSENED * earlier):
                found.append(Relation(names[source], names[target], float(correlation), times))
    return sorted(found, key=lambda relation: -relation.times)[:MOST_RELATIONS]


def _distance(values: np.ndarray, covariance: np.ndarray) -> float:
    slope = covariance[0, 1] / covariance[0, 0]
    residuals = values[:, 1] - slope * values[:, 0]
    residuals = residuals[~np.isnan(residuals)]
    healthy = covariance[1, 1] - slope * covariance[0, 1]
    return float(np.sqrt(np.mean(residuals**2) / healthy)) if len(residuals) else 0.0
