"""Ridge regressions of a sensor on the windows of others, all read from one covariance matrix."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from tsad_core.models.windows import spread_evenly, windows_at
from tsad_core.progress import Reporter

_MOST_ROWS = 50_000
_MOST_CELLS = 100_000_000  # of all windows; the cost of each grows with the square of its size
_CHUNK = 2048
_RIDGE = 0.2  # of the variance of a sensor's steps, so that a smooth signal's small steps are not drowned
_RIDGE_LIMITS = (1e-8, 0.02)
_CHOOSING_RIDGE = 0.02  # of the ridge: it acts like sensor noise, and would make stand-ins look useful
_LEAST_GAIN = 0.02  # share of the error that an edge must remove, however long the recording


@dataclass(frozen=True)
class Filters:
    """One sensor's forecast: its own part (slot 0), plus what each source adds to that."""

    weights: np.ndarray  # (slots, 2 * window): on the source's window, then on the sensor's own
    offsets: np.ndarray  # (slots,)
    spreads: np.ndarray  # (slots,) standard deviation of each part
    error: float  # standard deviation of what is left

    def parts(self, windows: np.ndarray) -> np.ndarray:
        """From the slots' (window, slots, rows) to (slots, rows), which add up to the forecast."""
        on_source, on_own = np.split(self.weights, 2, axis=1)
        return np.einsum("sw,wsr->sr", on_source, windows) + on_own @ windows[:, 0] + self.offsets[:, None]


@dataclass(frozen=True)
class Regression:
    """Column `sensor * window + lag` is one value of a sensor's window, oldest first."""

    covariance: np.ndarray  # (columns, columns), with the choosing ridge on its diagonal
    ridge: np.ndarray  # (columns,) added for the filters, so that they lean on no fine balance between sensors
    cross: np.ndarray  # (sensors, columns): of the value to forecast with each column
    variance: np.ndarray  # (sensors,)
    means: np.ndarray  # (sensors, window + 1); the last is of the value to forecast
    rows: int

    @classmethod
    def of(cls, values: np.ndarray, rows: np.ndarray, window: int, report: Reporter) -> Self:
        sensors = values.shape[1]
        rows = spread_evenly(rows, min(_MOST_ROWS, _MOST_CELLS // (sensors * window)))
        means = np.stack([values[rows - lag].mean(axis=0, dtype=float) for lag in range(window, -1, -1)], axis=1)
        covariance, cross = np.zeros((sensors * window,) * 2), np.zeros((sensors, sensors * window))
        variance, steps = np.zeros(sensors), np.zeros(sensors)
        for start in range(0, len(rows), _CHUNK):
            centred = windows_at(values, rows[start : start + _CHUNK], window + 1).swapaxes(1, 2) - means
            past, present = centred[..., :-1].reshape(len(centred), -1), centred[..., -1].copy()
            covariance += past.T @ past
            cross += present.T @ past
            variance += (present**2).sum(axis=0)
            steps += ((present - centred[..., -2]) ** 2).sum(axis=0)
            report(start / len(rows))
        covariance /= len(rows)
        ridge = np.clip(_RIDGE * steps / len(rows), *_RIDGE_LIMITS).repeat(window)
        covariance[np.diag_indices_from(covariance)] += _CHOOSING_RIDGE * ridge
        return cls(
            covariance, (1 - _CHOOSING_RIDGE) * ridge, cross / len(rows), variance / len(rows) + 1e-9, means, len(rows)
        )

    @property
    def window(self) -> int:
        return self.means.shape[1] - 1

    @property
    def correlation(self) -> np.ndarray:
        """Of the sensors' readings."""
        covariance = self.covariance[:: self.window, :: self.window]
        return covariance / np.sqrt(np.outer(covariance.diagonal(), covariance.diagonal()))

    def useful_sources(self, sensor: int, allowed: np.ndarray, most: int) -> dict[int, float]:
        """The allowed sensors that improve the forecast by more than chance would, given each other.

        Each comes with the share by which the error would grow without it.
        """
        chosen = self._add_sources(sensor, allowed, most)
        while len(chosen) > 1:
            gains = self._unique_gains(chosen)[1:]
            if gains.min() > self._least_gain(len(gains)):
                return dict(zip(chosen[1:], gains.tolist(), strict=True))
            del chosen[1 + gains.argmin()]
        return {}

    def filters(self, chosen: np.ndarray) -> Filters:
        """For the first of `chosen`, from them all. What its own window predicts of a source's is taken out."""
        count, window = len(chosen), self.window
        covariance, cross = self._among(chosen)
        covariance += np.diag(self.ridge[self._columns(chosen)])
        solution = np.linalg.solve(covariance, cross)
        on_source = solution.reshape(count, window)
        blocks = covariance.reshape(count, window, count, window)
        shared = np.einsum("asb,sb->sa", blocks[0], on_source)
        on_own = -np.linalg.solve(blocks[0, :, 0], shared.T).T
        variances = np.einsum("sa,sasb,sb->s", on_source, blocks, on_source) + (shared * on_own).sum(axis=1)
        on_source[0], on_own[0] = 0, -on_own.sum(axis=0)
        variances[0] = on_own[0] @ blocks[0, :, 0] @ on_own[0]
        offsets = -(on_source * self.means[chosen, :-1]).sum(axis=1) - on_own @ self.means[chosen[0], :-1]
        offsets[0] += self.means[chosen[0], -1]
        error = max(self.variance[chosen[0]] - solution @ cross, 1e-12) ** 0.5
        return Filters(np.hstack([on_source, on_own]), offsets, np.sqrt(np.maximum(variances, 1e-12)), error)

    def _add_sources(self, sensor: int, allowed: np.ndarray, most: int) -> list[int]:
        """Forward selection from the sensor itself. Each choice is projected out of all that remain."""
        sensors, window = len(self.variance), self.window
        blocks = np.einsum("sasb->sab", self.covariance.reshape(sensors, window, sensors, window)).copy()
        cross, error = self.cross[sensor].copy(), self.variance[sensor]
        chosen, allowed, basis = [sensor], allowed.copy(), np.empty((0, sensors * window))
        while len(chosen) <= most and allowed.any():
            columns = self._columns(chosen[-1:])
            whiten = np.linalg.inv(np.linalg.cholesky(blocks[chosen[-1]]))
            directions = whiten @ (self.covariance[columns] - basis[:, columns].T @ basis)
            explained = whiten @ cross[columns]
            basis, cross = np.vstack([basis, directions]), cross - explained @ directions
            by_sensor = directions.reshape(window, sensors, window).swapaxes(0, 1)
            blocks -= by_sensor.swapaxes(1, 2) @ by_sensor
            error -= explained @ explained
            gains = _explained(blocks[allowed], cross.reshape(sensors, window)[allowed])
            if gains.max() <= self._least_gain(len(chosen)) * (error - gains.max()):
                break
            chosen.append(int(np.flatnonzero(allowed)[gains.argmax()]))
            allowed[chosen[-1]] = False
        return chosen

    def _unique_gains(self, chosen: list[int]) -> np.ndarray:
        """By what share the error would grow without each of `chosen`."""
        covariance, cross = self._among(chosen)
        inverse = np.linalg.inv(covariance)
        solution = inverse @ cross
        blocks = np.einsum("sasb->sab", inverse.reshape((len(chosen), self.window) * 2))
        return _explained(blocks, solution.reshape(len(chosen), -1)) / (self.variance[chosen[0]] - solution @ cross)

    def _least_gain(self, sources: int) -> float:
        """What chance would rarely give any pair of sensors (Laurent and Massart's chi-squared bound)."""
        rarity = np.log(len(self.variance) ** 2) + 1
        by_chance = self.window + 2 * np.sqrt(self.window * rarity) + 2 * rarity
        free_rows = self.rows - (sources + 1) * self.window
        return max(by_chance / free_rows, _LEAST_GAIN) if free_rows > 0 else np.inf

    def _among(self, chosen: list[int] | np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        columns = self._columns(chosen)
        return self.covariance[np.ix_(columns, columns)], self.cross[chosen[0], columns]

    def _columns(self, chosen: list[int] | np.ndarray) -> np.ndarray:
        return (np.asarray(chosen)[:, None] * self.window + np.arange(self.window)).ravel()


def _explained(blocks: np.ndarray, cross: np.ndarray) -> np.ndarray:
    return (cross * np.linalg.solve(blocks, cross[..., None])[..., 0]).sum(axis=1)
