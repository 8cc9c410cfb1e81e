from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import tsad_core as tsad
from tests.plants import plant, with_offset
from tsad_core.evaluate import fit_baseline
from tsad_core.retraining import Lesson, before_and_after, normal_rows, refit, retrain, rows_in, training_data
from tsad_core.review import Review

NEW_NORMAL, FAULT = (200, 260), (500, 540)


def reviewed(step, /, **keywords):
    healthy, new = plant(step=step), plant(800, 1, "2025-02-01", step)
    new = with_offset(with_offset(new, "level", slice(*NEW_NORMAL), 7), "pressure", slice(*FAULT), 5)
    result = tsad.fit(healthy, "pca", **keywords).score(new)
    data = tsad.Dataset(new)
    review = Review().judging(data, *NEW_NORMAL, "false alarm").judging(data, *FAULT, "fault")
    return healthy, new, result, review


@pytest.mark.parametrize("step", ["1min", None])
def test_a_false_alarm_is_learnt_and_a_fault_is_still_caught(step):
    healthy, new, result, review = reviewed(step)
    after = retrain(healthy, result, review).score(new)
    table = before_and_after(result, after, review)
    assert table.loc["faults caught"].tolist() == [1, 1]
    assert table.loc["false alarms still raised", "old"] == 1
    early = slice(NEW_NORMAL[0], NEW_NORMAL[0] + 20)  # later, the old score sinks too, as a condition takes over
    assert after.score.iloc[early].median() < result.score.iloc[early].median() / 2
    assert after.monitor.provenance.rows == len(healthy) + 60 + result.monitor.detector.context + 1


def test_settings_plan_and_tuning_carry_over(tmp_path):
    plan = {"off": "flow < 50", "actions": {"noise": "ignore"}, "exclude": [("2025-01-01", "2025-01-01 04:59")]}
    healthy, new, result, review = reviewed("1min", smoothing=3, step="2min", **plan)
    result = result.monitor.tuned(on_delay=4).muting(["heat"]).score(new)
    retrain(healthy, result, review).save(tmp_path / "new.tsad")
    monitor = tsad.load(tmp_path / "new.tsad")
    assert (monitor.settings, monitor.sensors) == (result.monitor.settings, result.monitor.sensors)
    assert (monitor.step, monitor.policy.on_delay, monitor.muted) == (120e9, 4, ("heat",))
    assert monitor.preparation.plan.off == "flow < 50" and 600 < monitor.provenance.rows < 700


def test_a_fault_found_in_the_healthy_data_is_left_out():
    data = with_offset(plant(), "level", slice(*FAULT), 9)
    result = tsad.fit(data, "pca", screen=False).score(data)
    monitor = retrain(data, result, Review().judging(result.data, *FAULT, "fault"), quiet=True)
    assert monitor.provenance.rows == len(data) - 40
    assert monitor.preparation.scaling.high[4] < data["level"].iloc[slice(*FAULT)].min()


def test_quiet_time_leaves_out_all_that_is_in_doubt():
    healthy, _, result, _ = reviewed("1min")
    review = Review().judging(result.data, 10, 20, "planned").judging(result.data, 30, 40, "unsure")
    rows = normal_rows(result, review, quiet=True)
    assert rows[50:100].all() and not rows[np.r_[10:20, 30:40, 205:260, 505:540]].any()
    with pytest.raises(tsad.TsadError, match="nothing new"):
        retrain(healthy, result, review)


def test_an_untuned_model_stays_untuned_and_a_tuned_threshold_is_carried_over():
    healthy, new, result, review = reviewed("1min")
    plain = retrain(healthy, result, review)
    assert plain.policy == plain.default_policy
    halfway = [(np.median(one.healthy_scores) + one.policy.threshold) / 2 for one in (result.monitor, plain)]
    at_halfway = result.monitor.tuned(threshold=halfway[0]).score(new)
    carried = refit(at_halfway.monitor, training_data(healthy, result, review))
    assert carried.policy.threshold == pytest.approx(halfway[1])


def test_old_against_new_counts_the_files_own_labels():
    _, new, result, _ = reviewed("1min")
    labels = pd.Series(np.isin(np.arange(800), range(*FAULT)).astype(float), new.index)
    old = result.monitor.score(tsad.Dataset(new, labels))
    table = before_and_after(old, old.tuned(threshold=1e9), Review())
    assert table.loc["faults caught"].tolist() == [1, 0] and table.loc["confirmed faults"].tolist() == [1, 1]
    assert table.loc["recall", "old"] > 0.9 and table.loc["recall", "new"] == 0


@pytest.mark.parametrize("step", ["1min", None])
def test_a_retrained_model_knows_what_it_has_learnt(step):
    healthy, new, result, review = reviewed(step)
    data = training_data(healthy, result, review)
    after = refit(result.monitor, data).score(new)
    learnt = normal_rows(result, review)
    assert (rows_in(after, data) == learnt).all()
    assert not Lesson.of(data, after, review, quiet=False).added.any()
    assert fit_baseline(after.monitor, data).provenance.rows == after.monitor.provenance.rows
    if step:
        assert (after.monitor.preparation.plan.healthy_rows(after.data, after.monitor.step) == learnt).all()


def test_drivers_limits_and_an_accepted_offset_carry_over():
    healthy, new = plant(), plant(1500, 1, "2025-02-01")
    new.loc["2025-02-01 05:00":, "heat"] += 20
    old = tsad.fit(healthy, "pca", drivers=["flow"]).limiting({"heat": 3}).accepting("heat", 20, "2025-02-01 05:00")
    monitor = retrain(healthy, old.score(new), Review(), quiet=True)
    assert (monitor.drivers, monitor.given_limits, monitor.accepted) == (["flow"], {"heat": 3}, old.accepted)
    assert monitor.provenance.rows > 2500 and monitor.preparation.scaling.mean[3] == pytest.approx(70, abs=0.5)
    assert monitor.score(new).conditions.empty


def test_a_model_without_conditions_gains_them_with_no_verdict():
    healthy, new, result, _ = reviewed("1min")
    old = replace(result.monitor, behaviour=None, adapts=False)
    assert not old.has_conditions and retrain(healthy, old.score(new), Review()).has_conditions
