"""RaPP's scores (Kim et al., 2020), for any autoencoder that can show its encoder's layers.

An input and its reconstruction both go through the encoder. A row of `differences` joins, layer by layer, how far
their activations lie apart. Layer 0 is the input itself.
"""

from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Self

import numpy as np
lazy from sklearn.utils.extmath import randomized_svd

from tsad_core.models.contract import State

_MOST_EXACT = 1024  # differences wider than this are whitened along their main directions only
_MAIN_DIRECTIONS = 256
_ROUNDING = 1e-8  # float32 cannot tell a variance below this share of the largest from zero
# In units of a sensor's healthy variance. With less, a harmless drift in a near-exact relation swamps the score.
_RIDGES = np.logspace(-2.5, 1, 15)


@dataclass(frozen=True, eq=False)
class Pathway:
    """The spread of healthy differences. NAP is the squared Mahalanobis distance: the paper's, times n - 1."""

    widths: list[int]  # of each layer
    mean: np.ndarray
    directions: np.ndarray  # (coordinates, kept), orthonormal
    variances: np.ndarray  # along each direction
    remainder: float  # the variance along every other direction, so that none is invisible

    @classmethod
    def fit(cls, differences: np.ndarray, widths: list[int], held_out: np.ndarray | None = None) -> Self:
        """With `held_out` differences, every variance gains the ridge that explains those best.

        Few rows understate the small variances, and would make any new healthy row look far away.
        """
        mean = differences.mean(axis=0, dtype=float)
        directions, variances, remainder = principal_axes(differences - mean)
        ridge = 0.0 if held_out is None else _best_ridge(held_out - mean, directions, variances, remainder)
        least = _ROUNDING * variances[0] or 1.0
        variances, remainder = np.maximum(variances + ridge, least), max(remainder + ridge, least)
        return cls(widths, mean.astype(np.float32), directions.astype(np.float32), variances, float(remainder))

    def shares(self, differences: np.ndarray) -> np.ndarray:
        """Each coordinate's share of NAP: its square after whitening and turning back."""
        centred = differences - self.mean
        if len(self.mean) <= _MOST_EXACT:
            whitened = centred @ self._whitening
        else:
            whitened = centred @ self._stretched @ self.directions.T + centred * self.remainder**-0.5
        return np.square(whitened, out=whitened)

    def errors(self, differences: np.ndarray) -> np.ndarray:
        """(rows, 3 + layers): plain error, SAP, NAP and each layer's share of NAP."""
        starts = np.cumsum([0, *self.widths[:-1]])
        squares = np.add.reduceat(differences**2, starts, axis=1)
        by_layer = np.add.reduceat(self.shares(differences), starts, axis=1)
        return np.column_stack([squares[:, 0], squares.sum(axis=1), by_layer.sum(axis=1), by_layer])

    def state(self) -> State:
        return asdict(self)

    @cached_property
    def _stretched(self) -> np.ndarray:
        return self.directions * (self.variances**-0.5 - self.remainder**-0.5).astype(np.float32)

    @cached_property
    def _whitening(self) -> np.ndarray:
        directions = self.directions.astype(float)
        whitening = directions * self.variances**-0.5 @ directions.T
        if directions.shape[1] < len(directions):
            whitening += (np.eye(len(directions)) - directions @ directions.T) * self.remainder**-0.5
        return whitening.astype(np.float32)


def principal_axes(centred: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
    """Directions and their variances, largest first, and the mean variance along the directions left out."""
    rows, width = centred.shape
    if width <= _MOST_EXACT:
        variances, directions = np.linalg.eigh(centred.T @ centred / (rows - 1))
        return directions[:, ::-1], variances[::-1].clip(0), 0.0
    _, singular, directions = randomized_svd(centred, min(_MAIN_DIRECTIONS, rows), n_iter=1, random_state=0)
    variances = singular**2 / (rows - 1)
    left = np.vdot(centred, centred) / (rows - 1) - variances.sum()
    return directions.T, variances, max(left, 0.0) / (width - len(variances))


def _best_ridge(centred: np.ndarray, directions: np.ndarray, variances: np.ndarray, remainder: float) -> float:
    """The ridge under which the rows are likeliest, each at a scale of its own so that a few faults cannot sway it."""
    inside = (centred @ directions) ** 2
    outside = ((centred**2).sum(axis=1) - inside.sum(axis=1)).clip(0)
    spreads, rests, width = variances[:, None] + _RIDGES, remainder + _RIDGES, len(directions)
    distances = inside @ (1 / spreads) + outside[:, None] / rests
    volume = np.log(spreads).sum(axis=0) + (width - len(variances)) * np.log(rests)
    return float(_RIDGES[np.argmin(volume + width * np.log(distances + _ROUNDING).mean(axis=0))])
