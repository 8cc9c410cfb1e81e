from itertools import pairwise
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from tsad_core.engine.tables import event_table
from tsad_core.findings.blame import most_blamed
from tsad_core.findings.events import EVENT, EventBuilder, Trace
from tsad_core.findings.policy import Policy


def trace(score, blame, follows=None):
    rows = np.arange(len(score))
    score, follows = np.array(score, float), rows >= 0 if follows is None else follows
    return Trace(rows, rows, score, follows, np.array(blame, float), score)


def told(builder, whole, cuts=()):
    pieces = (Trace(*(part[a:b] for part in whole)) for a, b in pairwise([0, *cuts, len(whole.score)]) if a < b)
    pushes = [builder.push(piece) for piece in pieces]
    changes = [change for _, changes in pushes for change in changes] + builder.finish()
    return np.concatenate([alarm for alarm, _ in pushes]), changes


def test_events_give_their_times_their_peak_and_their_sensors():
    index = pd.date_range("2025-01-01", periods=7, freq="min")
    whole = trace([1, 6, 8, 1, 1, 7, 7], [[0, 0], [1, 3], [1, 3], [0, 0], [0, 0], [9, 1], [9, 1]])
    found = EventBuilder(Policy(threshold=5, on_delay=2), None, splits=False).find(whole)
    events = event_table(found.events, index.take, SimpleNamespace(sensors=["a", "b"], step=60 * 10**9))
    first, last = events.loc[1], events.loc[2]
    assert [first.onset, first.raised, first.end, first.cleared, first.peak_at] == list(index[[1, 2, 2, 3, 2]])
    assert (first.duration, first.peak, first.sensors) == (pd.Timedelta("2min"), 8, ("b", "a"))
    assert first.id == "event-2025-01-01T00:01:00"
    assert pd.isna(last.cleared) and last.sensors == ("a",)


def test_sensors_with_only_the_blame_that_all_get_are_not_named():
    blame = np.array([[7, 6, 25, 8, 7, 6], [7, 6, 25, 18, 7, 6]], float)
    assert most_blamed(blame).tolist() == [[2, -1, -1], [2, 3, -1]]


def test_a_fault_in_another_sensor_opens_its_own_event():
    blame = np.tile([20.0, 1.0], (200, 1))
    blame[10:, 1], blame[100:, 1] = 2, 90
    found = EventBuilder(Policy(threshold=5), None, splits=True).find(trace([9] * 200, blame))
    assert found.spans.tolist() == [[0, 0, 100], [100, 100, 200]]
    assert found.events["sensors"][:, 0].tolist() == [0, 1]


def test_a_fault_that_spreads_at_once_or_slowly_stays_one_event():
    for follower in (np.where(np.arange(200) < 10, 1, 90), np.linspace(1, 90, 200)):
        whole = trace([9] * 200, np.column_stack([np.full(200, 20), follower]))
        assert len(EventBuilder(Policy(threshold=5), None, splits=True).find(whole).spans) == 1


def test_an_event_is_told_again_each_time_it_grows_far_worse():
    blame = np.repeat([1.0, 10, 20, 50, 400], 30)[:, None]
    _, changes = told(EventBuilder(Policy(threshold=5), None, splits=True), trace([9] * 150, blame))
    assert [(kind, event["last_row"]) for kind, event in changes] == [
        ("raised", 0),
        ("worsened", 60),
        ("worsened", 120),
        ("ended", 149),
    ]


@pytest.mark.parametrize("seed", range(150))
def test_any_cuts_give_the_same_events_and_tell_the_same(seed):
    rng = np.random.default_rng(seed)
    score = rng.choice([1, 4.5, 6, 6, 7, 30, np.nan], 60, p=[0.1, 0.1, 0.2, 0.3, 0.2, 0.08, 0.02]).repeat(1 + seed % 6)
    score += rng.random(len(score)) / 10
    blame = np.exp(rng.normal(0, 3, (len(score) // 20, 4))).repeat(20, axis=0) * (1 + rng.random((len(score), 4)))
    whole = trace(score, np.where(np.isnan(score)[:, None], np.nan, blame), rng.random(len(score)) > 0.01)
    on, off, merge = map(int, rng.integers([1, 1, 0], [5, 8, 12]))
    policy = Policy(threshold=5, deadband=rng.choice([0, 0.2]), on_delay=on, off_delay=off, merge=merge)
    found = EventBuilder(policy, None, splits=True).find(whole)
    _, at_once = told(EventBuilder(policy, None, splits=True), whole)
    cuts = np.sort(rng.integers(len(score), size=rng.choice([3, 30, 200])))
    alarm, changes = told(EventBuilder(policy, None, splits=True), whole, cuts)

    assert alarm.tolist() == found.alarm.tolist()
    assert np.array_equal(np.array([event for kind, event in changes if kind == "ended"], EVENT), found.events)
    assert [(kind, event.tobytes()) for kind, event in changes] == [(kind, event.tobytes()) for kind, event in at_once]
