"""What a person can change without retraining, and that a stream agrees with a batch."""

from functools import cache

import numpy as np
import pandas as pd
import pytest

import tsad_core as tsad
from tests.conditions.machines import loaded, plus

NEW = loaded(4000, 2, start="2025-02-01")


@cache
def trained():
    return tsad.fit(loaded(3000, 1), "pca", drivers=["S5"])


def test_a_limit_decides_what_is_a_condition(tmp_path):
    rows, monitor = plus(NEW, "S1", 3, 500), trained()
    result = monitor.score(rows)
    assert len(result.conditions) == 1 and result.limiting({"S1": 4}).conditions.empty
    monitor.limiting({"S1": 2}).save(tmp_path / "model.tsad")
    limited = tsad.load(tmp_path / "model.tsad")
    assert limited.limits == monitor.limits | {"S1": 2} and limited.limiting({"S1": None}).limits == monitor.limits
    pd.testing.assert_frame_equal(result.limiting({"S1": 2}).conditions, limited.score(rows).conditions, atol=1e-4)


def test_the_outlook_says_when_a_trend_reaches_a_given_limit():
    monitor = trained().limiting({"S1": 6, "S2": 6})
    outlook = monitor.score(NEW.assign(S1=NEW["S1"] + np.arange(4000) / 1000, S2=NEW["S2"] + 2)).outlook
    assert list(outlook.index) == ["S1"]
    assert outlook["earliest"].item() < NEW.index[0] + pd.Timedelta("6000min") < outlook["latest"].item()
    assert outlook["latest"].item() - outlook["earliest"].item() < pd.Timedelta("1000min")


def test_an_accepted_offset_is_the_new_normal_until_it_is_revoked(tmp_path):
    rows = plus(NEW, "S1", 8, 1000)
    trained().accepting("s1", 8, since=NEW.index[1000]).save(tmp_path / "model.tsad")
    monitor = tsad.load(tmp_path / "model.tsad")
    result = monitor.score(rows)
    assert result.conditions.empty and result.events.empty and abs((result.expected - rows)["S1"].mean()) < 0.1
    assert monitor.score(NEW).conditions["offset"].item() == pytest.approx(-8, abs=0.3)
    assert len(monitor.revoking("S1").score(rows).conditions) == 1


def test_accepting_ends_a_stream_s_condition_without_an_event(tmp_path):
    rows, stream = plus(NEW, "S1", 8, 100), trained().stream()
    stream.push(rows[:2000])
    stream.save(tmp_path / "stream")
    update = trained().accepting("S1", 8).stream(resume=tmp_path / "stream").push(rows[2000:])
    assert [(change["type"], change["status"]) for change in update.changes] == [("condition", "ended")]


def test_a_condition_is_told_again_when_it_has_doubled():
    changes = trained().stream().push(plus(plus(NEW, "S1", 3, 100, 3000), "S1", 6, 1500, 3000)).changes
    told = [change for change in changes if change["type"] == "condition"]
    assert [change["status"] for change in told] == ["open", "worsened", "ended"]
    assert len({change["id"] for change in told}) == 1 and told[1]["offset"] > 6


@pytest.mark.parametrize("seed", range(3))
def test_a_stream_agrees_with_a_batch_however_it_is_cut_and_restarted(seed, tmp_path):
    rng, monitor = np.random.default_rng(seed), trained()
    rows = plus(plus(plus(NEW, "S1", 8, 300, 2500), "S3", np.repeat([-3, 4], 1400), 1200), "S5", 30, 3300, 3500)
    rows = rows.mask(rng.random(rows.shape) < 0.02).drop(rows.index[1700:1750])
    rows.iloc[2000:2300, 2] = np.nan
    whole, stream, updates = monitor.score(rows), monitor.stream(), []
    cuts = sorted({*rng.integers(1, len(rows), 15), *range(400, 430)})
    for part in np.split(np.arange(len(rows)), cuts):
        updates.append(stream.push(rows.iloc[part]))
        stream.save(tmp_path / "stream")
        stream = monitor.stream(resume=tmp_path / "stream")
    for name in ("standing", "state", "outside"):
        assert pd.concat([getattr(update, name) for update in updates]).equals(getattr(whole, name))
    for name in ("score", "offsets"):
        streamed = np.concatenate([getattr(update, name) for update in updates])
        np.testing.assert_allclose(streamed, getattr(whole, name), rtol=2e-3, atol=1e-3)
    streamed = pd.concat([*(update.conditions.dropna(subset="cleared") for update in updates), stream.conditions])
    pd.testing.assert_frame_equal(streamed.sort_index(), whole.conditions, atol=1e-3)


def test_a_stream_s_state_stops_growing(tmp_path):
    stream, sizes = trained().stream(), []
    for seed in range(3):
        stream.push(plus(loaded(9000, seed, start=f"2025-0{seed + 2}-01"), "S1", 8))
        stream.save(tmp_path / "stream")
        sizes.append((tmp_path / "stream").stat().st_size)
    assert sizes[2] < sizes[1] + 100 + 8 * 400 and sizes[2] < 60_000  # up to 400 scores wait for their block
