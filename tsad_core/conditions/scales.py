"""How wide a sensor's usual spread is, and how long is long, by what the healthy data shows."""

import numpy as np
import pandas as pd

from tsad_core.conditions.blocks import WINDOW
from tsad_core.conditions.cycles import DAY
from tsad_core.models.windows import spread_evenly

_SAMPLE_ROWS = 3000
_QUANTILES = 50
_GAP = 20  # times the usual step between quantiles; a bell curve's widest is 5
_MOST_TRIED = 12  # sensors
_REGIME_SPREAD = 0.3  # the median sensor keeps less than this of its spread within true regimes
_LEAST_UNIT = 1e-3
_LEAST_WINDOWS = 25  # in the healthy period, so that their spread can be measured
_MEMORIES = 8  # a window without times lasts this many times as long as readings stay alike
_LEAST_BLOCK = 2
_MEMORY_SAMPLE = (50_000, 32)  # rows and sensors
_HANDOVER_ROWS = (300, 1200)
_ENOUGH_ROWS = 2000


def regime_spreads(values: np.ndarray) -> np.ndarray:
    """Each sensor's standard deviation within the machine's operating regimes; 1 if it has none.

    Regimes are the bands, set apart by wide gaps, of the sensor whose bands say most about the others.
    """
    sample, best = values[spread_evenly(np.arange(len(values)), _SAMPLE_ROWS)].astype(float), np.ones(values.shape[1])
    varying = np.fmax.reduce(sample) > np.fmin.reduce(sample)
    cuts = [_gaps(column[~np.isnan(column)]) for column in sample.T]
    for sensor in np.argsort([-len(own) for own in cuts], kind="stable")[:_MOST_TRIED]:
        if len(cuts[sensor]):
            rows = sample[~np.isnan(sample[:, sensor])]
            regimes = pd.DataFrame(rows).groupby(np.digitize(rows[:, sensor], cuts[sensor]))
            within = (rows - regimes.transform("mean")).std().fillna(1).to_numpy()
            if np.median(within[varying]) < min(_REGIME_SPREAD, np.median(best[varying])):
                best = within
    return np.where(best > _LEAST_UNIT / 100, best.clip(_LEAST_UNIT, 1), 1)  # a set point has no spread to go by


def _gaps(readings: np.ndarray) -> np.ndarray:
    """The middle of each wide gap between the readings."""
    if len(readings) < 4 * _QUANTILES:
        return np.empty(0)
    ordered, marks = np.sort(readings), np.linspace(0, len(readings) - 1, _QUANTILES + 1).astype(int)[1:-1]
    steps = np.diff(ordered[marks])
    spans = [ordered[marks[at] : marks[at + 1] + 1] for at in np.flatnonzero(steps > _GAP * np.median(steps))]
    return np.array([span[np.diff(span).argmax() :][:2].mean() for span in spans])


def block_rows(values: np.ndarray, step: int | None) -> int:
    """A window is a day where there are times, and otherwise outlasts the machine's own swings."""
    window = DAY / step if step else _MEMORIES * _memory(values)
    return max(_LEAST_BLOCK, round(min(window, len(values) / _LEAST_WINDOWS) / WINDOW))


def handover_blocks(rows: int, block: int) -> int:
    """Few healthy rows say little of how long an upset may last, so it is then left to the alarm for longer."""
    least, most = _HANDOVER_ROWS
    return max(WINDOW, round(min(least * max(1, _ENOUGH_ROWS / rows), most) / block))


def _memory(values: np.ndarray) -> float:
    """The rows after which the median sensor's autocorrelation has fallen to 1/e."""
    rows, sensors = _MEMORY_SAMPLE
    sample = np.nan_to_num(values[:rows, spread_evenly(np.arange(values.shape[1]), sensors)]).astype(float)
    power = np.abs(np.fft.rfft(sample - sample.mean(axis=0), 2 * len(sample), axis=0)) ** 2
    alike = np.fft.irfft(power, axis=0)[: len(sample), sample.std(axis=0) > 0]
    return float(np.median((alike < alike[0] / np.e).argmax(axis=0))) if alike.size else 1.0
