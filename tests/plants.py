"""Small made-up recordings for tests."""

import numpy as np
import pandas as pd
from scipy.signal import lfilter

# Settings that make each model quick; the contract must hold whatever the settings.
QUICK = {"tkae": {"epochs": 3}, "triplet": {"epochs": 2}}


def plant(rows=1500, seed=0, start="2025-01-01", step="1min"):
    """Six sensors: flow drives pressure and power, power drives heat; level and noise stand alone."""
    rng = np.random.default_rng(seed)

    def noise(size):
        return rng.normal(0, size, rows)

    flow = lfilter([1], [1, -0.8], noise(0.6))
    power = np.roll(flow, 1) + noise(0.15)
    sensors = {
        "flow": 120 + 5 * flow,
        "pressure": 4 - 0.2 * (flow + noise(0.15)),
        "power": 55 + 3 * power,
        "heat": 70 + 2 * (np.roll(power, 2) + noise(0.2)),
        "level": 50 + lfilter([1], [1, -0.5], noise(1)),
        "noise": noise(1),
    }
    index = pd.date_range(start, periods=rows, freq=step, name="time") if step else None
    return pd.DataFrame(sensors, index)


def with_offset(frame, sensor, rows, sigmas):
    shifted = frame.copy()
    shifted.iloc[rows, frame.columns.get_loc(sensor)] += sigmas * frame[sensor].std()
    return shifted
