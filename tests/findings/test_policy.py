import numpy as np
import pytest

from tsad_core import TsadError
from tsad_core.findings.policy import Policy

MINUTE = 60 * 10**9
EXAMPLE = np.array([1, 6, 1, 6, 6, 6, 4.5, 6, 3, 6, 3, 3, 1])


def unbroken(score):
    return np.ones(len(score), bool)


def slow_episodes(policy, score, follows):
    """The policy as an operator would describe it, one row at a time."""
    alarm, events, active, above, below, broken = [], [], False, 0, 0, False
    for row, value in enumerate(score):
        if not follows[row]:
            active, above, below, broken = False, 0, 0, True
        above = above + 1 if value > policy.threshold else 0
        low = value < policy.threshold * (1 - policy.deadband) if policy.deadband else value <= policy.threshold
        below = below + 1 if low else 0
        if below >= policy.off_delay or np.isnan(value):
            active = False
        if not active and (above >= policy.on_delay or value > policy.extreme * policy.threshold):
            active, onset = True, row + 1 - above
            if broken or not events or onset - events[-1][2] > policy.merge:
                events.append([onset, row, row])
        if active:
            events[-1][2], broken = row + 1, False
        alarm.append(active)
    return alarm, events


@pytest.mark.parametrize(("on", "off"), [(3, 2), ("15min", "10min"), ("11min", "6min")])
def test_the_worked_example(on, off):
    policy = Policy(threshold=5, deadband=0.2, on_delay=on, off_delay=off)
    alarm, episodes = policy.episodes(EXAMPLE, unbroken(EXAMPLE), 5 * MINUTE)
    assert episodes.tolist() == [[3, 5, 11]]
    assert np.flatnonzero(alarm).tolist() == [5, 6, 7, 8, 9, 10]


def test_an_extreme_score_skips_the_delay():
    score = np.array([1, 6, 1, 60, 1.0])
    assert Policy(threshold=5, on_delay=3).episodes(score, unbroken(score), None)[1].tolist() == [[3, 3, 4]]


@pytest.mark.parametrize("seed", range(200))
def test_any_policy_matches_its_slow_twin_and_is_causal(seed):
    rng = np.random.default_rng(seed)
    score = rng.choice([1, 4, 4.5, 5, 6, 6, 30, np.nan], rng.integers(1, 60)).repeat(1 + seed % 4)
    follows = rng.random(len(score)) > 0.05
    on, off, merge = map(int, rng.integers([1, 1, 0], [4 + seed % 7, 4 + seed % 7, 5]))
    policy = Policy(threshold=5, deadband=rng.choice([0, 0.2]), on_delay=on, off_delay=off, merge=merge)
    alarm, episodes = policy.episodes(score, follows, None)
    assert (alarm.tolist(), episodes.tolist()) == slow_episodes(policy, score, follows)
    cut = rng.integers(1, len(score) + 1)
    assert policy.alarm(score[:cut], follows[:cut], None).tolist() == alarm[:cut].tolist()


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        ({"threshold": float("nan")}, "threshold"),
        ({"threshold": "high"}, "threshold"),
        ({"deadband": 2}, "deadband"),
        ({"extreme": 0.5}, "extreme"),
        ({"on_delay": -1}, "on_delay"),
        ({"merge": "soon"}, "merge"),
        ({"off_delay": "5min"}, "no time"),
    ],
)
def test_a_senseless_policy_is_refused_by_name(settings, named):
    with pytest.raises(TsadError, match=named):
        Policy(**{"threshold": 1} | settings).delays(None)
