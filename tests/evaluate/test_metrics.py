import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import average_precision_score

import tsad_core as tsad
from tests.plants import plant, with_offset
from tsad_core.compute.streaks import streak_bounds
from tsad_core.evaluate.metrics import alarm_metrics, judge_alarm, judge_score, percent, score_metrics
from tsad_core.evaluate.ranking import PRCurve, vus_pr
from tsad_core.evaluate.truth import Truth

LABELS = np.array([0, 0, 0, 1, 1, 0, 0, 0, 0, 1, 0, 0], float)
SCORES = np.array([0.1, 0.2, 0.7, 0.9, 0.4, 0.3, 0.05, 0.8, 0.15, 0.35, 0.6, 0])


def judged(labels, scores=SCORES, **truth):
    alarm = scores > 0.5
    return judge_alarm(alarm, streak_bounds(alarm), ~np.isnan(scores), Truth.from_labels(labels, **truth), None)


def slow_vus_pr(score, labels, buffer):
    rows, faults = len(score), streak_bounds(labels == 1)
    thresholds = np.sort(score)[::-1][np.linspace(0, rows - 1, 250).astype(int)]
    areas = []
    for length in range(buffer + 1):
        reach, weight, zones = length // 2, np.zeros(rows), []
        for start, stop in faults:
            for away in range(1, reach + 1):
                for row in (start - away, stop - 1 + away):
                    if 0 <= row < rows:
                        weight[row] += np.sqrt(1 - away / length)
            zone = set(range(max(0, start - reach), min(rows, stop + reach)))
            zones.append(zone | zones.pop() if zones and zones[-1] & zone else zone)
        alarm = score >= thresholds[:, None]
        credit = alarm @ (np.minimum(weight, 1) * (labels == 0))
        true = alarm @ labels + credit
        held = np.mean([alarm[:, list(zone)].any(axis=1) for zone in zones], axis=0)
        recall = np.minimum(true / (labels.sum() + credit / 2), 1) * held
        areas.append(np.sum(np.diff(recall, prepend=0) * true / alarm.sum(axis=1)))
    return np.mean(areas)


def test_the_worked_example():
    metrics = judged(LABELS) | judge_score(SCORES, Truth.from_labels(LABELS))
    wanted = {"f1": 2 / 7, "far": 1 / 3, "recall": 1 / 3, "precision": 1 / 4, "caught": 1 / 2, "ap": 0.633333}
    wanted |= {"false_events": 2, "delay": 0, "warning": 1, "best_f1": 2 / 3}
    assert {name: metrics[name].value for name in wanted} == pytest.approx(wanted, abs=1e-6)
    assert metrics["caught"].text == "1 of 2"


@pytest.mark.parametrize(
    ("buffer", "wanted"), [(0, 0.5666666667), (2, 0.6105859806), (4, 0.6901881588), (6, 0.7638655492)]
)
def test_vus_pr_matches_tsb_ad(buffer, wanted):
    assert vus_pr(SCORES, Truth.from_labels(LABELS), buffer) == pytest.approx(wanted, abs=1e-9)


@pytest.mark.parametrize("seed", range(8))
def test_the_ranking_metrics_match_their_slow_twins(seed):
    rng = np.random.default_rng(seed)
    labels = np.repeat(rng.random(150) < 0.15, rng.integers(1, 6, 150)).astype(float)
    score = (rng.normal(size=len(labels)) + labels).round(seed % 3)
    truth = Truth.from_labels(labels)
    assert vus_pr(score, truth, 21) == pytest.approx(slow_vus_pr(score, labels, 21))
    assert PRCurve.of(score, truth).average_precision == pytest.approx(average_precision_score(labels, score))


def test_a_constant_score_gets_the_share_of_faulty_rows():
    assert PRCurve.of(np.ones(12), Truth.from_labels(LABELS)).average_precision == 0.25


def test_unknown_rows_count_for_nothing():
    labels, scores = np.r_[LABELS, np.nan, np.nan], np.r_[SCORES, 9, 9]
    for name, metric in (judged(labels, scores) | judge_score(scores, Truth.from_labels(labels))).items():
        plain = (judged(LABELS) | judge_score(SCORES, Truth.from_labels(LABELS)))[name]
        assert metric.value == pytest.approx(plain.value + (name == "unlabelled_events"))


def test_unscored_faults_are_missed_and_unscored_health_earns_nothing():
    scores = np.where(np.isin(np.arange(12), [0, 1, 3]), np.nan, SCORES)
    metrics = judged(LABELS, scores)
    assert (metrics["caught"].value, metrics["far"].value) == (0, 3 / 7)
    assert metrics["delay"].why == "No fault was caught."
    assert PRCurve.of(scores, Truth.from_labels(LABELS)).precision[-1] == 0.25


def test_labels_that_mark_only_faults_claim_nothing_about_the_rest():
    labels = np.where(LABELS == 1, 1, np.nan)
    metrics = judged(labels) | judge_score(SCORES, Truth.from_labels(labels))
    defined = {name: metric.value for name, metric in metrics.items() if metric.defined}
    assert defined == {"caught": 0.5, "delay": 0, "warning": 1, "recall": 1 / 3, "unlabelled_events": 2}
    assert metrics["precision"].text == "undefined"
    assert "labels no row as healthy" in metrics["precision"].help


def test_healthy_labels_alone_give_false_alarms_only():
    metrics = judged(np.zeros(12))
    assert {name for name, metric in metrics.items() if metric.defined} == {"far", "false_events", "unlabelled_events"}


def test_a_fault_ends_with_its_run_and_delay_counts_skipped_time():
    labels, scores = np.array([0, 1, 1, 1, 1.0]), np.array([0, 0, 1, 0, 0.0])
    metrics = judged(labels, scores, clock=np.array([0, 1, 7, 0, 1.0]), run_starts=np.arange(5) % 3 == 0)
    assert (metrics["caught"].text, metrics["delay"].text) == ("1 of 2", "6 rows")


def test_verdicts_count_events_but_give_no_rates():
    new = with_offset(with_offset(plant(seed=1), "heat", slice(300, 360), 8), "power", slice(900, 960), 8)
    result = tsad.fit(plant(), model="pca").score(new)
    labels = pd.Series(np.nan, new.index)
    labels.iloc[300:360], labels.iloc[900:960] = 1, 0
    metrics = alarm_metrics(result, labels) | score_metrics(result, labels)
    assert (metrics["caught"].text, metrics["false_events"].value) == ("1 of 1", 1)
    assert not any(metrics[name].defined for name in ("far", "precision", "f1", "ap", "vus_pr"))
    with pytest.raises(tsad.TsadError, match="one label for each"):
        alarm_metrics(result, labels[:5])


def test_a_share_is_never_rounded_to_none_or_all():
    assert [percent(share) for share in (0, 1e-5, 0.1234, 0.9999, 1)] == ["0%", "<0.1%", "12.3%", ">99.9%", "100%"]
