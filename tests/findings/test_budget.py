from dataclasses import replace

import numpy as np
from scipy.signal import lfilter

from tsad_core.findings.budget import meet_budget
from tsad_core.findings.policy import Policy


def test_one_ragged_episode_does_not_use_up_the_budget():
    scores = np.random.default_rng(0).random(10_000)
    scores[5000:5200] = np.tile([20, 90], 100)  # 100 events at a threshold of 50, and one at 10
    budget = meet_budget(scores, Policy(threshold=2), None, 5)
    assert budget.supported and 0.99 < budget.threshold < 20
    assert len(Policy(threshold=budget.threshold).episodes(scores, np.ones(10_000, bool), None)[1]) <= 5


def test_a_budget_that_would_keep_the_alarm_on_is_not_called_met():
    scores = 10 + lfilter([1], [1, -0.9], np.random.default_rng(0).normal(0, 0.3, 20_000))
    policy = Policy(threshold=13, deadband=0.05, off_delay=3, merge=10)
    modest, lavish = (meet_budget(scores, policy, None, events) for events in (5, 1000))
    assert modest.supported and not lavish.supported and "5% of healthy time" in lavish.message
    alarm = replace(policy, threshold=lavish.threshold).alarm(scores, np.ones(20_000, bool), None)
    assert 0.04 < alarm.mean() <= 0.05
