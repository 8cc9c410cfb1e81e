"""One Gaussian over a short window of all sensors, and the residuals that follow from it."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from tsad_core.models.healthy import FOLDS, Healthy
from tsad_core.models.windows import spread_evenly, trailing_mean, windows_at

_MOST_ROWS = 60_000
_MOST_CELLS = 120_000_000
_BATCH_CELLS = 2_000_000
_TRIMMED_SHARE = 0.02
_SLOW_BLOCKS = 8
_SLOW_ALLOWANCE = 30


class Residuals(NamedTuple):
    surprise: np.ndarray  # errors of the linear forecast, whitened jointly
    disagreement: np.ndarray  # each reading less what the other sensors' windows imply, in its usual sizes
    distance: np.ndarray  # from the healthy mean, whitened jointly


@dataclass(frozen=True, eq=False)
class Linear:
    maps: np.ndarray  # (window x sensors, 2 x sensors): from a flat window, oldest row first, to two residuals
    offsets: np.ndarray
    sizes: np.ndarray  # of each sensor's usual disagreement
    mean: np.ndarray
    whitener: np.ndarray

    @property
    def window(self) -> int:
        return len(self.maps) // len(self.mean)

    @property
    def echo(self) -> np.ndarray:
        """[j, i]: the disagreement that sensor i shows for each unit of j's, when only j reads wrong."""
        sensors = len(self.mean)
        return self.maps[:, sensors:].reshape(self.window, sensors, sensors).sum(axis=0) * self.sizes[:, None]

    def residuals(self, values: np.ndarray, warmup: int) -> Residuals:
        flat = _flat(values, np.arange(warmup, len(values)), self.window)
        surprise, disagreement = np.split(flat @ self.maps - self.offsets, 2, axis=1)
        return Residuals(surprise, disagreement, (values[warmup:] - self.mean) @ self.whitener)


@dataclass(frozen=True, eq=False)
class Moments:
    """Sums of products for each fold, with a column of ones, so that leaving a fold out costs no second pass."""

    windows: list[np.ndarray]  # without the wildest rows, which may be hidden faults
    rows: list[np.ndarray]  # with them, since they may also be rare healthy modes
    noise: np.ndarray
    slow: np.ndarray

    @classmethod
    def of(cls, healthy: Healthy, window: int, noise: np.ndarray) -> Self:
        values = healthy.values
        most = min(_MOST_ROWS, _MOST_CELLS // (window * values.shape[1]))
        ends = spread_evenly(np.flatnonzero(healthy.history >= window - 1), most)
        calm = ends[~_wild(values, ends, window, noise)]
        windows = [_products(values, calm[healthy.fold[calm] == fold], window) for fold in range(FOLDS)]
        rows = [_products(values, ends[healthy.fold[ends] == fold], 1) for fold in range(FOLDS)]
        # A sensor whose level differed between parts of the period is likely to differ more later.
        between = np.var([block.mean(axis=0) for block in np.array_split(values[calm], _SLOW_BLOCKS)], axis=0)
        return cls(windows, rows, noise, _SLOW_ALLOWANCE * between.astype(float) ** 2)

    def model(self, without: int | None = None) -> Linear:
        sensors = len(self.noise)
        count, mean, covariance = _gaussian(self.windows, without)
        window = len(mean) // sensors
        covariance += np.kron(np.ones((window, window)), np.diag(self.slow))
        # Few rows for many columns call for a ridge, above all on the past rows.
        ridge = np.r_[
            np.full(len(mean) - sensors, (len(mean) - sensors) / count), np.full(sensors, 0.3 * sensors / count)
        ]
        covariance[np.diag_indices(len(mean))] += np.tile(self.noise, window) + ridge
        precision = np.linalg.inv(covariance)

        surprise = precision[:, -sensors:] @ _inverse_root(precision[-sensors:, -sensors:])
        own = np.linalg.inv(np.einsum("aibi->iab", precision.reshape(window, sensors, window, sensors)))[:, -1]
        sizes = np.sqrt(own[:, -1])
        disagreement = np.einsum("dbi,ib->di", precision.reshape(-1, window, sensors), own) / sizes
        maps = np.concatenate([surprise, disagreement], axis=1)

        count, row_mean, row_covariance = _gaussian(self.rows, without)
        whitener = _inverse_root(row_covariance + np.diag(self.noise + sensors / count))
        return Linear(*(part.astype(np.float32) for part in (maps, mean @ maps, sizes, row_mean, whitener)))


def _flat(values: np.ndarray, ends: np.ndarray, window: int) -> np.ndarray:
    return windows_at(values, ends, window).reshape(len(ends), window * values.shape[1])


def _products(values: np.ndarray, ends: np.ndarray, window: int) -> np.ndarray:
    width = window * values.shape[1] + 1
    total = np.zeros((width, width))
    for batch in np.array_split(ends, 1 + len(ends) // max(width, _BATCH_CELLS // width)):
        flat = np.column_stack([_flat(values, batch, window), np.ones(len(batch), np.float32)])
        total += flat.T @ flat
    return total


def _gaussian(products: list[np.ndarray], without: int | None) -> tuple[float, np.ndarray, np.ndarray]:
    total = np.sum([part for fold, part in enumerate(products) if fold != without], axis=0)
    count = max(total[-1, -1], 1)
    mean = total[-1, :-1] / count
    return count, mean, total[:-1, :-1] / count - np.outer(mean, mean)


def _inverse_root(matrix: np.ndarray) -> np.ndarray:
    """The symmetric one, so that each whitened column still belongs to one sensor."""
    sizes, directions = np.linalg.eigh(matrix)
    return directions / np.sqrt(sizes) @ directions.T


def _wild(values: np.ndarray, ends: np.ndarray, window: int, noise: np.ndarray) -> np.ndarray:
    """Flags for the windows that hold one of the few rows that lie far out."""
    sample = values[ends]
    whitener = _inverse_root(sample.T @ sample / len(sample) + np.diag(noise)).astype(np.float32)
    distance = np.square(sample @ whitener).sum(axis=1)
    far = distance > max(np.quantile(distance, 1 - _TRIMMED_SHARE), 4 * np.median(distance))
    return trailing_mean(far.astype(float), window) > 0
