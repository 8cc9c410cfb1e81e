import numpy as np
import pytest

import tsad_core as tsad
from tests.plants import plant, with_offset
from tsad_core.findings.calibration import calibrate
from tsad_core.findings.sweep import Sweep

SCORES = np.random.default_rng(0).chisquare(10, 10_000)


def test_a_few_hidden_faults_barely_move_the_threshold():
    spoilt = SCORES.copy()
    spoilt[[*range(1000, 1200), *range(6000, 6200)]] *= 50
    assert calibrate(spoilt, "tail").threshold == pytest.approx(calibrate(SCORES, "tail").threshold, rel=0.05)


def test_regular_spikes_count_as_healthy():
    spiky = SCORES.copy()
    spiky[::50] = 200
    assert calibrate(spiky, "tail").threshold > 200


def test_less_data_leaves_a_wider_margin():
    assert calibrate(SCORES[:200], "tail").threshold > 1.2 * calibrate(np.tile(SCORES[:200], 20), "tail").threshold


def test_the_maximum_raises_no_alarm_on_its_own_scores():
    policy = calibrate(SCORES, "maximum")
    assert policy.threshold == SCORES.max()
    assert not policy.alarm(SCORES, np.ones(len(SCORES), bool), None).any()


def test_a_budget_gives_about_that_many_events_on_new_healthy_data():
    monitor = tsad.fit(plant(60_000, step="10min"), model="pca", budget=2)
    weeks = 60_000 * 10 / (7 * 24 * 60)
    assert 1.2 < len(monitor.score(plant(60_000, seed=1, step="10min")).events) / weeks < 3
    assert monitor.budget(2).supported


def test_a_budget_that_the_data_cannot_support_says_so():
    monitor = tsad.fit(plant(), model="pca", budget=1)
    assert "too short" in repr(monitor)
    assert monitor.policy.threshold >= monitor.default_policy.threshold


def test_a_tuned_policy_and_muted_sensors_are_saved_with_the_model(tmp_path):
    new = with_offset(with_offset(plant(seed=1), "noise", slice(100, 200), 9), "pressure", slice(900, 950), 9)
    tsad.fit(plant(), model="pca").tuned(threshold=30, on_delay="4min", extreme=99).muting(["Noise"]).save(
        tmp_path / "m"
    )
    result = tsad.load(tmp_path / "m").score(new)
    assert result.events["sensors"].str[0].tolist() == ["pressure"]
    assert (result.events["raised"] - result.events["onset"]).dt.total_seconds().tolist() == [180]
    assert result.notices.empty
    assert result.tuned(threshold=1e9).events.empty


def test_a_tail_of_big_spikes_gets_a_narrower_margin_but_stays_below_the_threshold():
    margins = []
    for height in (50, 150, 100_000):
        spiky = SCORES.copy()
        spiky[::50] = height
        margins.append(calibrate(spiky, "tail").threshold / height)
    assert margins[0] > margins[1] > margins[2] > 1.1


def test_a_budget_of_one_keeps_a_long_fault_whole_though_it_breaks_up_near_its_top():
    score = SCORES[:2000].copy()
    score[100:] += 60
    sweep = Sweep(score, np.ones(2000, bool), calibrate(SCORES, "tail"), None, SCORES)
    ((alarmed, events),) = sweep.alarms(np.array([sweep.threshold_within(1)]))
    assert events == 1
    assert 1890 < len(alarmed) < 1920


def test_a_score_with_a_ceiling_keeps_its_threshold_within_reach():
    spiky = np.where(np.arange(len(SCORES)) % 50 == 0, 150, SCORES)
    assert 150 < calibrate(spiky, "tail", ceiling=256).threshold < 155 < calibrate(spiky, "tail").threshold


@pytest.mark.parametrize("rows", [150, 300])
def test_short_training_gives_few_false_events_and_still_sees_a_fault(rows):
    monitor, new = tsad.fit(plant(rows, seed=1)), plant(6000, seed=51)
    assert len(monitor.score(new).events) <= 2
    assert monitor.score(with_offset(new, "heat", slice(100, 150), 4)).alarm[110:150].all()
