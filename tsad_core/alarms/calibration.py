"""The default alarm policy, from the scores of healthy rows that the model did not train on."""

import numpy as np

from tsad_core.alarms.policy import Policy


def calibrate(healthy_scores: np.ndarray, rule: str) -> Policy:
    if rule == "maximum":
        return Policy(threshold=float(healthy_scores.max()))
    middle, high = np.quantile(healthy_scores, [0.5, 0.98])
    return Policy(threshold=float(middle + 2.5 * (high - middle)), deadband=0.2, on_delay=3, off_delay=3, merge=10)
