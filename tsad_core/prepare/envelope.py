"""Tell a step from wandering: an envelope trails each level, and stays behind when the level leaps out of it."""

import numpy as np

from tsad_core.compute.jit import compiled


@compiled()
def confine(
    levels: np.ndarray, settled: np.ndarray, envelope: np.ndarray, rate: float, band: np.ndarray, pace: np.ndarray
) -> None:
    """Clip the levels to the envelope, (sensors, 2), and move it on with each row. Both change in place.

    Its edges close the share `rate` of their way to `band` either side of the level, or all of it until the row is
    `settled`. While the level is outside, they only widen at `pace`, as the season goes on unseen.
    """
    for row in range(len(levels)):
        for sensor in range(len(envelope)):
            level, low, high = levels[row, sensor], envelope[sensor, 0], envelope[sensor, 1]
            if not settled[row] or low <= level <= high:
                share = rate if settled[row] else 1.0
                low += share * (level - band[sensor] - low)
                high += share * (level + band[sensor] - high)
            else:
                low, high = low - pace[sensor], high + pace[sensor]
            levels[row, sensor], envelope[sensor, 0], envelope[sensor, 1] = min(max(level, low), high), low, high
