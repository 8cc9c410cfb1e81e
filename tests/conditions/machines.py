"""Made-up machines with slow faults."""

import numpy as np
import pandas as pd
from scipy.signal import lfilter


def loaded(rows, seed, sensors=6, load=None, start="2025-01-01"):
    """Sensors that follow one load, each with a noise of 0.4. S1 is about 60 +- 3."""
    rng = np.random.default_rng(seed)
    load = lfilter([0.3], [1, -0.95], rng.normal(size=rows)) if load is None else load
    columns = {f"S{n}": 50 + 10 * n + (2 + n % 3) * load + rng.normal(0, 0.4, rows) for n in range(sensors)}
    return pd.DataFrame(columns, pd.date_range(start, periods=rows, freq="min", name="time"))


def turbine(days, seed, warmer=0.0):
    """A row every ten minutes. Two bearings follow the air, and the square of the power an hour late."""
    rng, rows = np.random.default_rng(seed), 144 * days
    power = np.clip(0.5 + lfilter([0.06], [1, -0.98], rng.normal(size=rows)), 0, 1)
    air = 12 + warmer + lfilter([0.3], [1, -0.995], rng.normal(size=rows))
    heat = lfilter([1 / 7], [1, -6 / 7], power**2)
    sensors = {"power": power, "air": air, "front": 20 + air + 25 * heat, "rear": 25 + 0.8 * air + 18 * heat}
    frame = pd.DataFrame(sensors, pd.date_range("2025-01-01", periods=rows, freq="10min", name="time"))
    return frame + rng.normal(0, [0.005, 0.1, 0.3, 0.3], (rows, 4))


def plus(frame, sensor, amount, first=0, stop=None):
    changed = frame.copy()
    changed.iloc[first:stop, frame.columns.get_loc(sensor)] += amount
    return changed


def told(result):
    return (result.alarm | result.standing.any(axis=1)).to_numpy()
