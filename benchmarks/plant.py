"""A generated plant of any size, for timing."""

import numpy as np
import pandas as pd
from scipy.signal import lfilter


def plant(rows: int, sensors: int, fault_every: int | None = None) -> pd.DataFrame:
    """Groups of five sensors follow a slow source, each with its own lag and noise. One source in five wanders."""
    layout, random = np.random.default_rng(0), np.random.default_rng(fault_every or 0)
    values = np.empty((sensors, rows))
    for sensor in range(sensors):
        if sensor % 5 == 0:
            source = lfilter([0.4], [1, -0.9], random.normal(size=rows))
            source += (sensor % 25 == 20) * np.linspace(0, 8, rows)
        values[sensor] = 100 + layout.uniform(2, 5) * (np.roll(source, sensor % 3) + random.normal(0, 0.3, rows))
    for start in range(fault_every // 2, rows, fault_every) if fault_every else ():
        values[random.integers(sensors), start : start + 10] += 60
    index = pd.date_range("2025-01-01", periods=rows, freq="min", name="time")
    return pd.DataFrame(values.round(3, out=values).T, index, copy=False).add_prefix("tag")
