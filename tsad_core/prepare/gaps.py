"""Stand-ins for missing readings, for detectors that need every value."""

import numpy as np

from tsad_core.models.windows import spread_evenly
from tsad_core.runs import run_lengths

HELD_ROWS = 3  # a reading stands for this many missing ones after it
_MOST_ROWS = 20_000
_RIDGE = 1e-3
_SOLVE_CELLS = 4_000_000


def fit_precision(values: np.ndarray) -> np.ndarray:
    """The inverse covariance of standardised rows that may have gaps."""
    sample = np.nan_to_num(values[spread_evenly(np.arange(len(values)), _MOST_ROWS)]).astype(float)
    covariance = sample.T @ sample / len(sample)
    ridge = max(_RIDGE, 0.1 * values.shape[1] / len(sample))
    return np.linalg.inv(covariance + ridge * np.eye(len(covariance))).astype(np.float32)


def fill(values: np.ndarray, history: np.ndarray, precision: np.ndarray) -> np.ndarray:
    """Fill in place, from the past only: the last reading for a few rows, then what the other sensors imply.

    Returns flags for the cells that had to be implied.
    """
    lost = np.isnan(values)
    for sensor in np.flatnonzero(lost.any(axis=0)):
        age = run_lengths(lost[:, sensor])
        held = np.flatnonzero((age > 0) & (age <= np.minimum(history, HELD_ROWS)) & (age <= np.arange(len(age))))
        values[held, sensor] = values[held - age[held], sensor]
        lost[held, sensor] = False
    imply(values, lost, precision)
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
