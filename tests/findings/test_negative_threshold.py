"""The published GDN's scores, and so its threshold, can be negative."""

import numpy as np

from tsad_core.findings.policy import Policy


def test_the_deadband_still_lies_below_the_threshold():
    score = np.array([-20, -5, -11, -13, -11.0])
    alarm = Policy(threshold=-10, deadband=0.2).alarm(score, np.ones(5, bool), None)
    assert alarm.tolist() == [False, True, True, False, False]
