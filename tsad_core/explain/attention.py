"""Attention over time, and the links whose attention moved, from a bounded number of rows."""

import numpy as np
import pandas as pd

from tsad_core.engine.scored import ScoredData
from tsad_core.explain.sampling import scored_rows
from tsad_core.models.windows import spread_evenly

_STEPS = 240  # of a chart
_MOST_ROWS, _MOST_CELLS = 2400, 700_000  # rows, and rows x sensors


def attention_over_time(result: ScoredData, sensor: int, start: int, stop: int) -> pd.DataFrame:
    """Row positions by the positions of the sensor's sources, without itself; missing where nothing is scored.

    A long span is cut into steps, and each gives the mean over some of its rows.
    """
    sources, width = result.monitor.graph_model().graph().sources[sensor], -(-(stop - start) // _STEPS)
    slots = 1 + np.flatnonzero(sources[1:] >= 0)
    rows, attention = _sampled(result, start, stop)
    means = pd.DataFrame(attention[:, sensor, slots], columns=sources[slots]).groupby((rows - start) // width).mean()
    firsts = np.arange(start, stop, width)
    return means.reindex(range(len(firsts))).set_axis(np.minimum(firsts + width // 2, stop - 1))


def attention_changes(result: ScoredData, start: int, stop: int) -> pd.DataFrame:
    """Every link's mean attention over some rows beside its healthy mean, the largest change first.

    Columns: `source` and `target` by name, `healthy`, `during`, and `change`, their difference. It is empty if none
    of the rows has a score.
    """
    learnt, names = result.monitor.graph_model().graph(), np.array(result.monitor.sensors, object)
    rows, attention = _sampled(result, start, stop)
    target, slot = np.nonzero((learnt.sources >= 0) & (learnt.sources != learnt.sources[:, :1]) & (len(rows) > 0))
    healthy, during = learnt.attention[target, slot], attention.sum(axis=0)[target, slot] / max(len(rows), 1)
    ends = {"source": names[learnt.sources[target, slot]], "target": names[target]}
    table = pd.DataFrame(ends | {"healthy": healthy, "during": during, "change": during - healthy})
    return table.sort_values("change", key=abs, ascending=False, kind="stable", ignore_index=True)


def _sampled(result: ScoredData, start: int, stop: int) -> tuple[np.ndarray, np.ndarray]:
    """Evenly spread scored rows, and their (rows, sensors, slots) of attention."""
    member, window = result.monitor.graph_model(), result.monitor.detector.warmup
    most = int(np.clip(_MOST_CELLS // len(result.monitor.sensors), 2 * _STEPS, _MOST_ROWS))
    if not len(rows := spread_evenly(scored_rows(result, start, stop), most)):
        return rows, np.empty((0, *member.graph().sources.shape))
    values = np.concatenate([result.rows.steadied(row - window, row + 1) for row in rows.tolist()])
    return rows, member.attention(values, np.arange(window, len(values), window + 1))
