"""Stand-ins for missing readings, for detectors that need every value."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from tsad_core.compute.streaks import streak_lengths
from tsad_core.models.windows import spread_evenly

HELD_ROWS = 3  # a reading stands for this many missing ones after it
LOOKBACK = 2 * HELD_ROWS  # the others' moves since that reading may start from held readings too
_MOST_ROWS = 20_000
_MOVES_RIDGE = 0.02
_LEAST_MOVE = 1e-3
_SOLVE_CELLS = 4_000_000


def fit_precision(values: np.ndarray, ridge: float = 1e-3) -> np.ndarray:
    """The inverse covariance of standardised rows that may have gaps."""
    sample = np.nan_to_num(values[spread_evenly(np.arange(len(values)), _MOST_ROWS)]).astype(float)
    covariance = sample.T @ sample / len(sample)
    ridge = max(ridge, 0.1 * values.shape[1] / len(sample))
    return np.linalg.inv(covariance + ridge * np.eye(len(covariance))).astype(np.float32)


@dataclass(frozen=True, eq=False)
class StandIns:
    precision: np.ndarray  # of the healthy rows
    follow: np.ndarray  # [i, j]: how far sensor i moves in a row, for each unit that j does

    @classmethod
    def fit(cls, values: np.ndarray) -> Self:
        rows = spread_evenly(np.arange(1, len(values)), _MOST_ROWS)
        moves = np.nan_to_num(values[rows] - values[rows - 1])
        sizes = np.maximum(moves.std(axis=0), _LEAST_MOVE)
        precision = fit_precision(moves / sizes, _MOVES_RIDGE) / np.outer(sizes, sizes)
        return cls(
            fit_precision(values), np.eye(len(sizes), dtype=np.float32) - precision / precision.diagonal()[:, None]
        )

    def fill(self, values: np.ndarray, history: np.ndarray) -> np.ndarray:
        """Fill in place, from the past only. Returns flags for the cells with no recent reading.

        For a few rows, a sensor goes on from its last reading as the others' moves suggest. After that it is what
        their levels imply.
        """
        lost, held = np.isnan(values), []
        for sensor in np.flatnonzero(lost.any(axis=0)):
            age = streak_lengths(lost[:, sensor])
            rows = np.flatnonzero((age > 0) & (age <= np.minimum(history, HELD_ROWS)) & (age <= np.arange(len(age))))
            values[rows, sensor], lost[rows, sensor] = values[rows - age[rows], sensor], False
            held.append((sensor, rows, rows - age[rows]))
        moved = [np.nan_to_num(values[rows] - values[last]) @ self.follow[sensor] for sensor, rows, last in held]
        for (sensor, rows, _), move in zip(held, moved, strict=True):
            values[rows, sensor] += move
        imply(values, lost, self.precision)
        return lost


def imply(values: np.ndarray, lost: np.ndarray, precision: np.ndarray) -> None:
    """Set the lost cells to their Gaussian mean given the rest of their row."""
    values[lost] = 0
    counts = lost.sum(axis=1)
    for count in np.unique(counts[(counts > 0) & (counts < values.shape[1])]):
        alike = np.flatnonzero(counts == count)
        for rows in np.array_split(alike, 1 + len(alike) * max(count**2, values.shape[1]) // _SOLVE_CELLS):
            sensors = np.nonzero(lost[rows])[1].reshape(len(rows), count)
            pull = np.take_along_axis(values[rows].astype(float) @ precision, sensors, axis=1)
            if (sensors == sensors[:1]).all() and len(rows):  # the usual case: the same sensors are out throughout
                implied = np.linalg.solve(precision[np.ix_(sensors[0], sensors[0])], pull.T).T
            else:
                implied = np.linalg.solve(precision[sensors[:, :, None], sensors[:, None, :]], pull[..., None])[..., 0]
            values[rows[:, None], sensors] = -implied
