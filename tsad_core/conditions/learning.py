"""Learn normal behaviour from healthy rows."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from tsad_core.conditions.behaviour import Behaviour
from tsad_core.conditions.blocks import WINDOW, Blocks, Unfinished, lasting
from tsad_core.conditions.cycles import Cycle
from tsad_core.conditions.features import Features
from tsad_core.conditions.regression import Regression
from tsad_core.conditions.scales import block_rows, handover_blocks, regime_spreads
from tsad_core.models.windows import spread_evenly
from tsad_core.prepare import gaps

_LAGS = np.array([1 / 32, 1 / 6])  # of a window
_KNOTS = (0.005, 0.25, 0.5, 0.75, 0.995)  # quantiles
_MOST_COLUMNS = 600  # with lags and curves; beyond that only drivers have them
_ROWS_A_COLUMN = 10
_SAMPLE_ROWS, _SAMPLE_CELLS = 24_000, 8_000_000
_CHUNK_CELLS = 1_000_000
_MOST_LEVELS = 256
_FOLDS = 6  # long ones, or the limits would ignore the seasons
_REACH = 0.9  # a higher quantile is set by the faults that healthy data hides
_NOISE = (0.07, 0.2, 0.3)  # in a sensor's reading, lags and curves, as shares of its spread
_DRIVER_NOISE = _LEAST_NOISE = 0.03
_EXACT = 0.015  # of a sensor's spread; measured twins differ by more
_MUTING = 1e3  # a column with so much noise explains nothing
_LOOSE_NOISE = 15  # times a sensor's own variance: the loose fit ignores what the sensors share below this


def learn_behaviour(values: np.ndarray, watched: np.ndarray, step: int | None, wall: np.ndarray | None) -> Behaviour:
    """Fit the model of normal behaviour.

    Parameters:
        values: healthy rows in time order, (rows, sensors), standardised, with NaN for missing readings.
        watched: (sensors,), false for the columns that only explain the others.
        step: nanoseconds between rows, or None without times.
        wall: each row's local time in nanoseconds, or None.
    """
    unit, block = regime_spreads(values), block_rows(values, step)
    cycle = Cycle.find(values, wall, step) if step and wall is not None else None
    shapes = cycle.shapes[cycle.slots(wall)] if cycle and wall is not None else np.empty((len(values), 0), np.float32)
    features = _choose_features(values, watched, block, shapes.shape[1])
    sample, blocks = _summarise(values, shapes, features, block)

    folds = [_moments(part) for part in np.array_split(sample, _FOLDS)]
    moments = np.sum(folds, axis=0)
    mean, covariance = _gaussian(moments)
    calculated = _calculated(values, unit) & watched
    close = _ridge(features, watched, unit, len(values)) + _MUTING * np.isin(
        features.owners, np.flatnonzero(calculated)
    )
    fit = Regression(mean, np.linalg.inv(covariance + np.diag(close)), features.owners, watched).without()
    owners = features.owners
    loose = close + np.where((owners >= 0) & watched[owners], _LOOSE_NOISE * fit.variance[owners], 0)

    def left_out(ridge: np.ndarray) -> np.ndarray:
        """Each block's residuals, from a fit that did not see its part of the period."""
        parts = []
        for fold, means in zip(folds, np.array_split(blocks.means, len(folds)), strict=True):
            centre, spread = _gaussian(moments - fold)
            parts.append(
                Regression(centre, np.linalg.inv(spread + np.diag(ridge)), owners, watched).without().of(means)
            )
        return np.where(blocks.seen, np.concatenate(parts), np.nan)

    windows = sliding_window_view(blocks.means, WINDOW, axis=0)
    return Behaviour(
        watched=watched,
        calculated=calculated,
        unit=unit,
        step=step or 1,
        block=block,
        handover=handover_blocks(len(values), block),
        features=features,
        cycle=cycle,
        mean=mean,
        covariance=covariance,
        ridges=np.stack([close, loose]),
        reach=np.stack([_reach(left_out(ridge)) for ridge in (close, loose)]),
        noise=np.maximum(fit.of(sample[:: 1 + sample.size // _CHUNK_CELLS]).std(axis=0), _LEAST_NOISE * unit).astype(
            np.float32
        ),
        levels=windows[spread_evenly(np.arange(len(windows)), _MOST_LEVELS)].mean(axis=2),
        extremes=np.nan_to_num(np.stack([np.fmin.reduce(values), np.fmax.reduce(values)])),
    )


def _choose_features(values: np.ndarray, watched: np.ndarray, block: int, shapes: int) -> Features:
    """Lags and curves for every sensor if the rows can bear so many columns, or else for the drivers alone."""
    each, room = 1 + len(_LAGS) + len(_KNOTS) - 2, min(_MOST_COLUMNS, len(values) // _ROWS_A_COLUMN)
    rich = np.arange(len(watched)) if each * len(watched) <= room else np.flatnonzero(~watched)[: room // each]
    sample = values[spread_evenly(np.arange(len(values)), _SAMPLE_ROWS)][:, rich]
    knots = np.array([_quantile(column, _KNOTS) for column in sample.T], np.float32).reshape(-1, len(_KNOTS)).T
    rows_a_reading = len(values) / np.maximum(len(values) - np.isnan(values).sum(axis=0), 1)
    patience = np.rint(gaps.HELD_ROWS * rows_a_reading).astype(int)
    return Features(rich, _LAGS * WINDOW * block, knots, patience, shapes)


def _summarise(values: np.ndarray, shapes: np.ndarray, features: Features, block: int) -> tuple[np.ndarray, Blocks]:
    """The features of a sample of the rows, and all the blocks. Through a long gap, a sensor is what the rest imply."""
    columns, sensors = len(features.owners), values.shape[1]
    sampled = np.zeros(len(values), bool)
    most = int(np.clip(_SAMPLE_CELLS // columns, _ROWS_A_COLUMN * columns, max(_SAMPLE_ROWS, 5 * columns)))
    sampled[spread_evenly(np.arange(len(values)), most)] = True
    precision = gaps.fit_precision(values) if np.isnan(values).any() else None
    memory, raw, unfinished = features.blank(), features.blank(), Unfinished.blank(columns, sensors)
    sample, blocks, length = [], [], max(256, _CHUNK_CELLS // columns)
    for start in range(0, len(values), length):
        rows = slice(start, start + length)
        table, fresh, raw = features.of(values[rows], shapes[rows], raw)
        if precision is not None:
            filled = table[:, :sensors].copy()
            gaps.imply(filled, ~fresh, precision)
            table, _, memory = features.of(filled, shapes[rows], memory)
        done, unfinished = unfinished.add(table, fresh, np.zeros((len(table), 2), np.int64), block, 1)
        sample.append(table[sampled[rows]])
        blocks.append(done)
    return np.concatenate(sample), Blocks.joined(blocks)


def _moments(rows: np.ndarray) -> np.ndarray:
    table = np.column_stack([rows, np.ones(len(rows))])
    return table.T @ table


def _gaussian(moments: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    mean = moments[-1, :-1] / moments[-1, -1]
    return mean, moments[:-1, :-1] / moments[-1, -1] - np.outer(mean, mean)


def _calculated(values: np.ndarray, unit: np.ndarray) -> np.ndarray:
    """Flags for the sensors that earlier ones give exactly, but for rounding."""
    sample = values[spread_evenly(np.arange(len(values)), _ROWS_A_COLUMN * max(len(unit), 200))]
    usual = np.isnan(sample).mean(axis=0) < 0.25
    sample = sample[~np.isnan(sample[:, usual]).any(axis=1)][:, usual].astype(float)
    flags = np.zeros(len(unit), bool)
    if len(sample) > 3 * usual.sum() > 3:
        covariance = np.cov(sample.T)
        left = np.linalg.cholesky(covariance + 1e-10 * np.eye(len(covariance))).diagonal()
        flags[usual] = left < _EXACT * np.minimum(unit[usual], np.sqrt(covariance.diagonal()))
    return flags


def _ridge(features: Features, watched: np.ndarray, unit: np.ndarray, rows: int) -> np.ndarray:
    """Noise that each column is taken to have. It keeps a twin from explaining a fault away."""
    owners, rich = features.owners, len(features.rich)
    counts = [len(watched), len(features.lags) * rich, (len(features.knots) - 2) * rich, features.shapes]
    noise = np.repeat([*_NOISE, _DRIVER_NOISE], counts)
    noise[~watched[owners]] = _DRIVER_NOISE
    return (noise**2 + 0.1 * len(owners) / rows) * np.where(owners < 0, 1, unit[owners]) ** 2


def _reach(residuals: np.ndarray) -> np.ndarray:
    """What nine in ten healthy windows stay within, and more if there were few."""
    deviations = np.abs(lasting(residuals))
    windows = np.maximum(np.count_nonzero(~np.isnan(residuals), axis=0) / WINDOW, 1)
    return np.array([_quantile(column, _REACH) for column in deviations.T]) * (1 + 2 / windows)


def _quantile(column: np.ndarray, share: float | tuple[float, ...]) -> np.ndarray:
    """Of the readings that there are; with none, as wide as a standardised sensor can be."""
    seen = column[~np.isnan(column)]
    return np.asarray(np.quantile(seen if len(seen) else [1.0], share))
