"""Run a detector over prepared rows, piece by piece, so that a missing sensor gets nobody blamed."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from threading import Lock
from typing import Self

import numpy as np

from tsad_core.compute.streaks import pieces
from tsad_core.compute.threads import threaded_map
from tsad_core.models.contract import Detector, Scores, WeighsSensors
from tsad_core.models.healthy import Healthy
from tsad_core.models.windows import in_blocks, trailing_mean
from tsad_core.prepare import gaps
from tsad_core.prepare.preparation import PreparedRows
from tsad_core.prepare.wandering import shifted
from tsad_core.progress import Reporter

_TRIAL_ROWS = (32, 240)
_TRIAL_CELLS = 400_000
_WITHOUT_SWITCH = 50  # a stand-in for a valve misleads in rare bursts, which so few trial rows would miss
_SPREAD_ROWS = 5000


@dataclass(frozen=True, eq=False)
class Scorer:
    detector: Detector
    inflation: (
        np.ndarray | None
    )  # [i, j]: how much j's healthy contribution grows while i is missing, as a share of itself
    spread: np.ndarray | None  # each sensor's usual distance from its expected value, standardised

    @classmethod
    def measure(cls, detector: Detector, healthy: Healthy, precision: np.ndarray, report: Reporter) -> Self:
        """Try the fitted detector on held-out rows: as they are, and with each sensor missing in turn."""
        rows = healthy.held_out_rows(detector.warmup)
        trial_rows = int(np.clip(_TRIAL_CELLS / len(precision) ** 2, *_TRIAL_ROWS))
        trial = list(healthy.pieces(in_blocks(rows, trial_rows, 2), detector.context))
        sample = detector.score(trial[0][0])
        blames = sample.contributions is not None and not detector.takes_gaps and len(precision) > 1
        inflation = _inflation(detector, trial, precision, report) if blames else None
        spread = None if sample.expected is None else _spread(detector, healthy, in_blocks(rows, _SPREAD_ROWS, 20))
        return cls(detector, inflation, spread)

    def pieces(self, rows: PreparedRows, chosen: np.ndarray) -> Iterator[tuple[int, int, int]]:
        """(context start, start, stop) of the pieces that cover those of the chosen rows that can be scored."""
        ready = chosen & (rows.history >= self.detector.warmup)
        return pieces(ready, rows.history, self.detector.context, rows.values.shape[1])

    def score(
        self,
        rows: PreparedRows,
        first: int = 0,
        report: Reporter | None = None,
        using: Callable[[np.ndarray], Scores] | None = None,
    ) -> Scores:
        """Scores of the rows from `first` on, NaN where there is none. `using` stands in for the detector's `score`."""
        shape = (len(rows.values) - first, rows.values.shape[1])
        whole = {"score": np.full(shape[0], np.nan)}
        spans = list(self.pieces(rows, np.arange(len(rows.values)) >= first))
        allocating = Lock()

        def score_span(span: tuple[int, int, int]) -> float:
            context, start, stop = span
            piece = self._score_piece(rows, context, stop, using or self.detector.score)
            if piece.expected is not None:
                level = rows.level[stop - len(piece.score) : stop]
                piece = replace(piece, expected=shifted(piece.expected, rows.wandering, level))
            for name, part in vars(piece).items():
                if part is not None:
                    with allocating:
                        if name not in whole:
                            whole[name] = np.full(shape, np.nan, np.float32)
                    whole[name][start - first : stop - first] = part[start - stop :]
            return stop / len(rows.values)

        in_order = using is not None or len(spans) < 2  # a learner's pieces depend on each other
        with threaded_map(0 if in_order else shape[0] * shape[1] // len(spans)) as each:
            for done in each(score_span, spans):
                if report:
                    report(done)
        for name in whole.keys() - {"expected"}:
            whole[name][rows.no_data[first:]] = np.nan
        return Scores(**whole)

    def _score_piece(self, rows: PreparedRows, start: int, stop: int, score: Callable[[np.ndarray], Scores]) -> Scores:
        """Without what missing sensors add: their own contributions, and the rise that they cause in others'."""
        values, missing = rows.steadied(start, stop), rows.missing[start:stop]
        if not missing.any():
            return score(values)
        trust = self._trust(missing, rows.lost[start:stop])[self.detector.warmup :]
        if isinstance(self.detector, WeighsSensors):
            return self.detector.score_trusting(values, trust)
        piece = score(values)
        if piece.contributions is None:
            return piece
        kept = piece.contributions * trust
        before, after = (np.maximum(shares, 0).sum(axis=1, dtype=float) for shares in (piece.contributions, kept))
        share = np.divide(after, before, out=np.ones(len(kept)), where=(before > 0) & (self.inflation is not None))
        return Scores(piece.score * share, kept, piece.expected)

    def _trust(self, missing: np.ndarray, lost: np.ndarray) -> np.ndarray:
        """The share of each sensor's error that is its own: none while it is missing, nor just after it was lost."""
        trust = (~missing).astype(np.float32)
        if self.inflation is not None:
            recent, out = self.detector.context + 1, np.flatnonzero(missing.any(axis=0))
            trust /= 1 + trailing_mean(missing[:, out].astype(np.float32), recent) @ self.inflation[out]
            trust[:, out] *= trailing_mean(lost[:, out].astype(np.float32), recent) == 0
        return trust


def _inflation(
    detector: Detector, trial: list[tuple[np.ndarray, int]], precision: np.ndarray, report: Reporter
) -> np.ndarray:
    values = np.concatenate([piece for piece, _ in trial])  # one call for all; rows across a seam are not counted
    counted = np.concatenate([np.arange(len(piece)) >= len(piece) - count for piece, count in trial])

    def mean_residuals(values: np.ndarray) -> np.ndarray:
        if isinstance(detector, WeighsSensors):
            residuals = detector.residuals(values)
        else:
            residuals = np.array([detector.score(values).contributions])
        return np.maximum(residuals[:, counted[detector.warmup :]], 0).mean(axis=1)

    usual = mean_residuals(values)
    usual_or_small = np.maximum(usual, 0.1 * usual.mean(axis=1, keepdims=True) + 1e-12)
    inflation = np.zeros_like(precision)
    for sensor in range(len(precision)):
        without, lost = values.copy(), np.zeros(values.shape, bool)
        lost[:, sensor] = True
        gaps.imply(without, lost, precision)
        inflation[sensor] = (np.maximum(mean_residuals(without) - usual, 0) / usual_or_small).max(axis=0)
        report(sensor / len(precision))
    for member in detector.members():
        pairs = tuple(member.switches().T)
        inflation[pairs] = np.maximum(inflation[pairs], _WITHOUT_SWITCH)
    return inflation


def _spread(detector: Detector, healthy: Healthy, rows: np.ndarray) -> np.ndarray:
    """A third of the error that 99.5% of healthy rows stay within: sigma for a bell curve, and wider for long tails."""
    errors = []
    for values, count in healthy.pieces(rows, detector.context):
        expected = detector.score(values).expected
        assert expected is not None
        errors.append(np.abs(values[-count:] - expected[-count:]))
    columns = (column[~np.isnan(column)] for column in np.concatenate(errors).T)
    return np.array([np.quantile(column, 0.995) / 2.81 if len(column) else 1.0 for column in columns]).clip(1e-3)
