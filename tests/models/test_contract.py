"""What every model in the registry must do."""

import zipfile
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import tsad_core as tsad
from tests.plants import QUICK, plant, with_offset
from tsad_core.errors import Cancelled
from tsad_core.models.registry import MODELS

HEALTHY = plant(800)
NEW = with_offset(plant(400, seed=1, start="2025-02-01"), "pressure", slice(250, 300), 8)


def fit(model, frame=HEALTHY, **settings):
    return tsad.fit(frame, model=model, **QUICK.get(model, {}) | settings)


def assert_close(got, want):
    np.testing.assert_allclose(got, want, rtol=2e-3, atol=2e-4)


@pytest.fixture(scope="module", params=MODELS)
def monitor(request):
    return fit(request.param)


def test_the_result_is_indexed_like_the_data(monitor):
    result = monitor.score(NEW)
    warmup = monitor.detector.warmup
    assert result.score.index.equals(NEW.index)
    assert result.score.iloc[:warmup].isna().all()
    assert np.isfinite(result.score.iloc[warmup:]).all()
    assert (result.state.iloc[:warmup] == "warming up").all()
    assert result.alarm.dtype == bool
    for table in (result.contributions, result.expected):
        assert table is None or (table.index.equals(NEW.index) and list(table) == list(NEW))


def test_a_plain_fault_is_caught_and_blamed(monitor):
    result = monitor.score(NEW)
    assert result.alarm.iloc[250:300].any()
    assert result.alarm.iloc[:250].mean() < 0.05
    if result.contributions is not None:
        assert result.contributions.iloc[250:300].mean().idxmax() == "pressure"


def test_later_rows_never_change_earlier_results(monitor):
    whole, early = monitor.score(NEW), monitor.score(NEW.iloc[:260])
    assert_close(early.score, whole.score.iloc[:260])
    assert early.alarm.equals(whole.alarm.iloc[:260])


def test_a_chunk_with_its_context_scores_like_the_whole(monitor):
    context, monitor = monitor.detector.context, replace(monitor, adapts=False)  # conditions remember far longer
    whole, chunk = monitor.score(NEW), monitor.score(NEW.iloc[270 - context : 290])
    assert_close(chunk.score.iloc[context:], whole.score.iloc[270:290])
    if whole.contributions is not None:
        assert_close(chunk.contributions.iloc[context:], whole.contributions.iloc[270:290])


def test_the_same_seed_gives_the_same_result(monitor):
    pd.testing.assert_series_equal(fit(monitor.model).score(NEW).score, monitor.score(NEW).score, check_exact=True)


def test_columns_are_matched_by_name(monitor):
    shuffled = NEW[NEW.columns[::-1]].rename(columns=lambda name: f" {name.upper()} ").assign(extra=1.0)
    pd.testing.assert_series_equal(monitor.score(shuffled).score, monitor.score(NEW).score)


def test_a_saved_model_gives_the_same_result(monitor, tmp_path):
    monitor.save(tmp_path / "model.tsad")
    before, after = monitor.score(NEW), tsad.load(tmp_path / "model.tsad").score(NEW)
    pd.testing.assert_frame_equal(after.to_frame(), before.to_frame(), check_exact=True)
    pd.testing.assert_frame_equal(after.events, before.events)
    np.testing.assert_array_equal(after.expected, before.expected)
    assert {name.split(".")[-1] for name in zipfile.ZipFile(tmp_path / "model.tsad").namelist()} == {"json", "npy"}


def test_a_missing_sensor_gives_one_notice_and_no_alarm(monitor):
    result = monitor.score(NEW.iloc[:250].drop(columns="flow"))
    assert result.notices[["sensor", "kind"]].to_numpy().tolist() == [["flow", "missing"]]
    assert result.alarm.mean() < 0.05


def test_a_huge_reading_alarms_and_is_forgotten(monitor):
    spiked = NEW.copy()
    spiked.iloc[100, 0] = 1e30
    result, after = monitor.score(spiked), 101 + monitor.detector.context
    assert np.isfinite(result.score.iloc[100:]).all()
    assert result.alarm.iloc[100:after].any()
    assert_close(result.score.iloc[after:], monitor.score(NEW).score.iloc[after:])


@pytest.mark.parametrize("model", MODELS)
def test_constant_sensors_and_missing_values_are_fine(model):
    holes = np.random.default_rng(0).random(HEALTHY.shape) < 0.05
    monitor = fit(model, HEALTHY.mask(holes).assign(setpoint=3.0, closed=0.0))
    result = monitor.score(NEW.mask(holes[: len(NEW)]).assign(setpoint=3.0, closed=0.0))
    assert np.isfinite(result.score.iloc[monitor.detector.warmup :]).all()
    assert result.alarm.iloc[250:300].any()
    assert result.alarm.iloc[:250].mean() < 0.1


@pytest.mark.parametrize("model", MODELS)
def test_one_sensor_is_enough(model):
    result = fit(model, HEALTHY[["pressure"]].iloc[:300]).score(NEW)
    assert result.score.iloc[250:300].max() > result.score.iloc[:250].max()


@pytest.mark.parametrize("model", MODELS)
def test_too_few_rows_are_refused(model):
    with pytest.raises(tsad.TsadError, match="Too few healthy rows"):
        fit(model, HEALTHY.iloc[:8])


@pytest.mark.parametrize("model", MODELS)
def test_training_reports_progress_and_can_be_cancelled(model):
    seen = []
    with pytest.raises(Cancelled):
        fit(model, progress=seen.append, cancel=lambda: len(seen) > 1)
    assert 0 <= seen[0].done <= seen[1].done <= 1
