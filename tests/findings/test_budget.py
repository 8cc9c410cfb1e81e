import numpy as np

from tsad_core.findings.budget import meet_budget
from tsad_core.findings.policy import Policy


def test_one_ragged_episode_does_not_use_up_the_budget():
    scores = np.random.default_rng(0).random(10_000)
    scores[5000:5200] = np.tile([20, 90], 100)  # 100 events at a threshold of 50, and one at 10
    budget = meet_budget(scores, Policy(threshold=2), None, 5)
    assert budget.supported and 0.99 < budget.threshold < 20
    assert len(Policy(threshold=budget.threshold).episodes(scores, np.ones(10_000, bool), None)[1]) <= 5
