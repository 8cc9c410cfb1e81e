"""The codes that a model gives to windows and to runs, and what sets some of them apart."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from tsad_core.engine.scored import ScoredData
from tsad_core.errors import TsadError
from tsad_core.explain.sampling import scored_rows, view_at
from tsad_core.models.contract import HasEmbeddings, HasKernel
from tsad_core.models.windows import spread_evenly
from tsad_core.prepare.timeline import run_starts

_SPREAD_WINDOWS, _ALARM_WINDOWS, _PATH_WINDOWS, _KERNEL_WINDOWS = 1500, 400, 60, 150
_MOST_RUNS, _RUN_WINDOWS = 1000, 16
_QUANTILES = np.linspace(0.05, 0.95, 19)


@dataclass(frozen=True, eq=False)
class Embedded:
    """One point for each of some windows or runs, in row order."""

    spans: np.ndarray  # (points, 2): start and exclusive stop. A window is named by its last row
    codes: np.ndarray

    @classmethod
    def windows(cls, result: ScoredData) -> Self:
        """Windows spread evenly over the data, and more from the highest scores, so that short faults show."""
        scored = scored_rows(result)
        score = result.scores.score[scored]
        highest = scored[score > np.quantile(score, 0.97)] if len(scored) else scored
        return cls._at(
            result, np.union1d(spread_evenly(scored, _SPREAD_WINDOWS), spread_evenly(highest, _ALARM_WINDOWS))
        )

    @classmethod
    def path(cls, result: ScoredData, start: int, stop: int) -> Self:
        return cls._at(result, spread_evenly(scored_rows(result, start, stop), _PATH_WINDOWS))

    @classmethod
    def runs(cls, result: ScoredData) -> Self:
        """A run's point is the mean of its windows' codes. A run with no scored row has none."""
        starts = np.flatnonzero(run_starts(result.data))
        spans = spread_evenly(np.column_stack([starts, np.r_[starts[1:], len(result.data)]]), _MOST_RUNS)
        rows = [spread_evenly(scored_rows(result, start, stop), _RUN_WINDOWS) for start, stop in spans]
        windows = cls._at(result, np.concatenate(rows))
        counts = np.array([len(chosen) for chosen in rows])
        kept = counts > 0
        totals = np.add.reduceat(windows.codes, (np.cumsum(counts) - counts)[kept])
        return cls(spans[kept], totals / counts[kept, None])

    @classmethod
    def _at(cls, result: ScoredData, positions: np.ndarray) -> Self:
        if (member := result.monitor.offering(HasEmbeddings)) is None:
            raise TsadError(f"A {result.monitor.model} model gives windows no code. Train rapp, tkae, triplet or auto.")
        rows, codes = view_at(result, member.embed, positions)
        return cls(np.column_stack([rows, rows + 1]), codes.astype(float))

    @property
    def rows(self) -> np.ndarray:
        return self.spans[:, 0]

    def highest(self, values: np.ndarray) -> np.ndarray:
        """For each point, the highest of a series such as the score or the labels; NaN if it has none."""
        return _highest(values, self.spans)


def periods_of(result: ScoredData, embedded: Embedded, chosen: np.ndarray) -> np.ndarray:
    """(periods, 2) of start and exclusive stop: from first to last of the chosen points that follow one another.

    A period never spans a point that was not chosen, unscored rows, a gap or the start of a run.
    """
    chosen = np.unique(chosen)
    starts, stops = embedded.spans[chosen].T
    breaks = np.r_[0, np.cumsum(np.isnan(result.scores.score) | ~result.follows)]
    apart = (np.diff(chosen) > 1) | (breaks[starts[1:] + 1] > breaks[stops[:-1]])
    return np.column_stack([starts[np.r_[True, apart]], stops[np.r_[apart, True]]])


def period_table(result: ScoredData, periods: np.ndarray) -> pd.DataFrame:
    """A row for each of `periods_of`: `start` and `end` (included), `rows`, `peak` score, and any `run`."""
    (starts, stops), index = periods.T, result.data.frame.index
    runs = {} if result.data.runs is None else {"run": result.data.runs.to_numpy()[starts]}
    peaks = _highest(result.scores.score, periods)
    return pd.DataFrame({"start": index[starts], "end": index[stops - 1], "rows": stops - starts, "peak": peaks} | runs)


def set_apart(result: ScoredData, embedded: Embedded, chosen: np.ndarray) -> pd.DataFrame:
    """How the chosen points' readings differ from the others', by sensor, largest `distance` first.

    The distance is the mean gap between matching quantiles, in healthy standard deviations, so a change of spread
    counts like one of level. `inside` and `outside` are the 10th, 50th and 90th percentiles in the sensor's own units;
    for a counter, of its rise in a step.
    """
    flags, scaling = np.isin(np.arange(len(embedded.spans)), chosen), result.monitor.preparation.scaling
    if flags.all() or not flags.any():
        raise TsadError("Choose some of the points, and leave some to compare them with.")
    inside, outside = (_quantiles(result, embedded.spans[side]) for side in (flags, ~flags))
    shown = {
        name: list((side[[1, 9, 17]] * scaling.scale + scaling.mean).T)
        for name, side in (("inside", inside), ("outside", outside))
    }
    table = pd.DataFrame({"distance": np.abs(inside - outside).mean(axis=0), **shown}, result.monitor.sensors)
    return table.dropna().sort_values("distance", ascending=False, kind="stable")


@dataclass(frozen=True, eq=False)
class Alignment:
    """How alike some windows are by the kernel, and by their codes. Both are cosines."""

    rows: np.ndarray
    kernel: np.ndarray
    codes: np.ndarray

    @classmethod
    def of(cls, result: ScoredData) -> Self:
        if (member := result.monitor.offering(HasKernel)) is None:
            raise TsadError(f"A {result.monitor.model} model has no kernel. Train tkae for one.")
        positions = spread_evenly(scored_rows(result), _KERNEL_WINDOWS)
        rows, features = view_at(result, member.kernel_features, positions)
        return cls(rows, _cosines(features), _cosines(view_at(result, member.embed, positions)[1]))

    @property
    def correlation(self) -> float:
        """Over pairs of different windows; NaN if either side has no variation."""
        pairs = np.triu_indices(len(self.rows), 1)
        return float(pd.Series(self.kernel[pairs]).corr(pd.Series(self.codes[pairs])))


def unit_length(points: np.ndarray) -> np.ndarray:
    return points / np.linalg.norm(points, axis=1, keepdims=True).clip(1e-12)


def _highest(values: np.ndarray, spans: np.ndarray) -> np.ndarray:
    return np.fmax.reduceat(np.r_[values, np.nan], spans.ravel())[::2]


def _cosines(points: np.ndarray) -> np.ndarray:
    unit = unit_length(points)
    return unit @ unit.T


def _quantiles(result: ScoredData, spans: np.ndarray) -> np.ndarray:
    rows = np.concatenate([spread_evenly(scored_rows(result, *span), _RUN_WINDOWS) for span in spans.tolist()])
    rows = spread_evenly(rows, _SPREAD_WINDOWS)
    readings = pd.DataFrame(np.where(result.rows.missing[rows], np.nan, result.rows.values[rows]), dtype=float)
    return readings.quantile(_QUANTILES).to_numpy()
