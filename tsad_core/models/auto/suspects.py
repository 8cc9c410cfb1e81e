"""A sensor that is off makes its neighbours disagree too. This finds the few without which the rest look healthy."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

_MOST_SUSPECTS = 5
_SUSPICIOUS = 4.0  # times a sensor's usual high disagreement, squared
_LEAST_GAIN = 20.0  # of squared Mahalanobis distance, which leaving a suspect out must remove
_OWN_LEVEL = 4.0  # of two that explain as much, suspect the one whose own reading is odd
_RIDGE = 1e-4


class Traced(NamedTuple):
    now: np.ndarray  # this row's disagreement, without the suspects' echoes
    energy: np.ndarray  # the lasting disagreement squared, likewise


@dataclass(frozen=True, eq=False)
class Tracer:
    """Disagreements are in units of each sensor's usual high one."""

    precision: np.ndarray  # of the healthy levels: readings averaged over a few rows, which blurs the lags
    echo: np.ndarray  # [j, i]: sensor i's disagreement for each unit of j's, when only j is off

    def trace(self, now: np.ndarray, lasting: np.ndarray, levels: np.ndarray) -> Traced:
        now, energy = now.copy(), np.square(lasting)
        rows = np.flatnonzero(energy.max(axis=1) > _SUSPICIOUS)
        if len(rows):
            suspects = find_suspects(levels[rows], self.precision)
            errors, left = self._without(suspects, np.stack([now[rows], lasting[rows]], axis=1))
            now[rows] = errors[:, 0] + left[:, 0]
            energy[rows] = np.square(errors[:, 1]) + np.minimum(np.square(left[:, 1]), energy[rows])
        return Traced(now, energy)

    def _without(self, suspects: np.ndarray, disagreements: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The suspects' errors that end their own disagreement, and what is left. All are (rows, kinds, sensors)."""
        chosen = (suspects[:, :, None] == np.arange(len(self.echo))).astype(np.float32)
        echoes = self.echo[suspects] * (suspects >= 0)[:, :, None]
        among = (echoes @ chosen.mT).astype(float)
        inverse = np.linalg.solve(among @ among.mT + _RIDGE * np.eye(suspects.shape[1]), among).mT
        sizes = disagreements @ chosen.mT @ inverse.astype(np.float32)
        return sizes @ chosen, disagreements - sizes @ echoes


def find_suspects(levels: np.ndarray, precision: np.ndarray) -> np.ndarray:
    """(rows, suspects), padded with -1. Each in turn is the sensor whose absence brings its row nearest to healthy.

    Leaving a sensor out of a Gaussian is a rank-one change of its precision, so nothing is inverted.
    """
    rows, pull = np.arange(len(levels)), levels.astype(float) @ precision
    diagonal = np.tile(precision.diagonal(), (len(levels), 1))
    suspects, changes = [], list[np.ndarray]()
    for _ in range(_MOST_SUSPECTS):
        gain = np.square(pull) / diagonal
        best = np.where(gain > _LEAST_GAIN, gain + _OWN_LEVEL * np.square(levels), 0).argmax(axis=1)
        found = gain[rows, best] > _LEAST_GAIN
        suspects.append(np.where(found, best, -1))
        if not found.any():
            break
        scale = (found / np.sqrt(diagonal[rows, best]))[:, None]
        change = (precision[best] - sum(earlier * earlier[rows, best, None] for earlier in changes)) * scale
        pull -= change * pull[rows, best, None] * scale
        diagonal -= np.square(change)
        diagonal[rows[found], best[found]] = np.inf
        changes.append(change)
    return np.column_stack(suspects)
