import numpy as np
import pandas as pd
import pytest

import tsad_core as tsad
from tests.plants import plant, with_offset
from tsad_core.explain.embeddings import Alignment, Embedded, period_table, periods_of, set_apart
from tsad_core.explain.layers import Layers, sensors_behind
from tsad_core.explain.projections import METHODS, clusters, project, project_apart
from tsad_core.explain.sampling import nearest_scored, view_at
from tsad_core.figures.layers import layers_figure
from tsad_core.models.contract import HasEmbeddings


@pytest.fixture(scope="module")
def monitor():
    return tsad.fit(plant(), model="rapp", epochs=5)


@pytest.fixture(scope="module")
def result(monitor):
    """A fault, a one-row spike and a stretch with no data."""
    frame = with_offset(with_offset(plant(6000, seed=1), "heat", slice(1000, 1100), 8), "flow", 4321, 30)
    frame.iloc[3000:3500] = np.nan
    return monitor.score(frame)


def blobs():
    kinds = np.repeat([0, 1, 2], [30, 20, 10])
    return 20 * np.eye(8)[kinds] + np.random.default_rng(0).normal(size=(60, 8)), kinds


def test_scattered_views_equal_the_whole(result):
    embed = result.monitor.offering(HasEmbeddings).embed
    every_row, everything = result.view(embed, np.arange(6000))
    rows, codes = view_at(result, embed, np.array([0, 100, 105, 900, 3200, 5999]))
    assert rows.tolist() == [100, 105, 900, 5999]
    assert codes == pytest.approx(everything[np.searchsorted(every_row, rows)], abs=1e-4)


def test_stepping_skips_unscored_rows(result):
    after = nearest_scored(result, 3000, 1)
    assert nearest_scored(result, 3010) == 2999 and 3500 <= after < 3510
    assert nearest_scored(result, 6000, 1) == 5999


def test_the_layer_chart_keeps_a_spike_and_leaves_unscored_time_blank(result):
    layers = Layers.over(result, 0, 6000)
    assert len(layers.rows) <= 500 and abs(layers.rows[layers.ratios[:, 2].argmax()] - 4321) < 6
    heatmap = layers_figure(result).data[0]
    edges = pd.to_datetime(list(heatmap.x))
    assert edges.is_monotonic_increasing and len(edges) == heatmap.z.shape[1] + 1
    assert np.isnan(heatmap.z[:, edges.searchsorted(result.score.index[3250]) - 1]).all()


def test_a_fault_is_beyond_the_healthy_limit_and_health_is_not(result):
    fault, healthy = Layers.during(result, 1010, 1100), Layers.during(result, 2000, 2900)
    assert fault.beyond[2] == 1 and healthy.beyond.max() < 0.2
    assert "stay within" in healthy.finding() and "NAP at" in fault.finding()
    assert not len(Layers.during(result, 3100, 3200).rows)


def test_a_fault_that_only_a_hidden_layer_sees_is_named():
    layers = Layers(np.arange(1), np.array([[0.5, 0.9, 4.2, 0.4, 6, 0.8]]), np.ones((3, 6)))
    assert layers.finding() == (
        "The plain error alone would miss most of this. NAP is at 4.2 times its healthy limit. "
        "By layer, NAP stands out most in layer 1."
    )


def test_the_sensor_behind_a_layer_s_error_is_named(result):
    behind = sensors_behind(result, 1010, 1100)
    assert behind.index[0] == "heat" and behind.loc["heat", "Input"] > 0.6
    assert "heat accounts for most of it" in Layers.during(result, 1010, 1100).suggestion(behind)
    healthy = sensors_behind(result, 2000, 2900)
    assert healthy.isna().all(axis=None)
    assert "looks like healthy" in Layers.during(result, 2000, 2900).suggestion(healthy)
    assert sensors_behind(result, 3100, 3200).empty


def test_a_change_in_many_sensors_is_not_laid_on_one(monitor):
    frame = plant(400, seed=1)
    for sensor, sigmas in {"pressure": 4, "heat": -4, "power": 4, "level": 8, "noise": 8}.items():
        frame = with_offset(frame, sensor, slice(200, None), sigmas)
    result = monitor.score(frame)
    assert "No one sensor" in Layers.during(result, 220, 400).suggestion(sensors_behind(result, 220, 400))


def test_lassoed_windows_join_into_periods_that_never_span_a_gap_or_another_window(result):
    windows = Embedded(np.array([[row, row + 1] for row in (10, 20, 30, 40, 2990, 3600, 3601)]), np.empty((7, 0)))
    periods = periods_of(result, windows, np.array([0, 1, 3, 4, 5, 6]))
    assert periods.tolist() == [[10, 21], [40, 2991], [3600, 3602]]
    first = period_table(result, periods).iloc[0]
    assert first.tolist() == [result.score.index[10], result.score.index[20], 11, result.score.iloc[10:21].max()]


def test_a_lasso_round_a_fault_names_its_sensor_in_real_units(result):
    windows = Embedded.windows(result)
    assert len(windows.rows) < 2000 and 4321 in windows.rows
    table = set_apart(result, windows, np.flatnonzero((windows.rows >= 1000) & (windows.rows < 1100)))
    assert table.index[0] == "heat"
    assert table["inside"].iloc[0][1] == pytest.approx(result.data.frame["heat"].iloc[1000:1100].median(), abs=0.5)
    assert table["outside"].iloc[0][1] == pytest.approx(70, abs=0.5)


def test_one_point_a_run_sets_the_odd_run_apart(monitor):
    frames = [plant(120, seed=seed) for seed in range(5)]
    frames[1][:], frames[3] = np.nan, with_offset(frames[3], "heat", slice(None), 8)
    frame = pd.concat(frames)
    result = monitor.score(tsad.Dataset(frame, runs=pd.Series(np.repeat(list("abcde"), 120), frame.index)))
    runs = Embedded.runs(result)
    assert runs.rows.tolist() == [0, 240, 360, 480]
    assert np.linalg.norm(runs.codes - runs.codes.mean(axis=0), axis=1).argmax() == 2
    assert runs.highest(result.scores.score).argmax() == 2
    assert set_apart(result, runs, np.array([2])).index[0] == "heat"


def test_the_kernel_and_the_codes_agree():
    alignment = Alignment.of(tsad.fit(plant(500), model="tkae", epochs=2).score(plant(300, seed=1)))
    assert np.diag(alignment.kernel) == pytest.approx(1, abs=1e-4) and alignment.correlation > 0.2


def test_pca_keeps_the_distances_of_a_plane():
    flat = np.random.default_rng(0).normal(size=(20, 2)) * [3, 1]
    points = flat @ np.linalg.qr(np.random.default_rng(1).normal(size=(6, 2)))[0].T + 5
    projection = project(points)
    assert np.linalg.norm(np.diff(projection.places, axis=0), axis=1) == pytest.approx(
        np.linalg.norm(np.diff(flat, axis=0), axis=1)
    )
    assert projection.kept.sum() == pytest.approx(1)
    assert projection.place(points) == pytest.approx(projection.places)


@pytest.mark.parametrize("method", METHODS)
def test_every_projection_keeps_clusters_together(method, monkeypatch):
    points, kinds = (part[24:36] for part in blobs())
    if method == "UMAP":  # compiling it takes far longer than interpreting so few points
        monkeypatch.setenv("NUMBA_DISABLE_JIT", "1")
        projection = project_apart(points, method)
    else:
        projection = project(points, method)
    distances = np.linalg.norm(projection.places[:, None] - projection.places, axis=2) + 1e9 * np.eye(12)
    assert (kinds[distances.argmin(axis=1)] == kinds).all()
    assert projection.place(points[:5] + 1e-6) == pytest.approx(projection.places[:5], abs=1e-4)


def test_clusters_are_counted_and_numbered_from_the_largest():
    points, kinds = blobs()
    assert clusters(points).tolist() == kinds.tolist()


@pytest.mark.parametrize("points", [np.ones((9, 3)), np.ones((1, 1)), np.arange(3.0)[:, None]])
def test_too_few_different_points(points):
    assert np.isfinite(project(points).places).all() and len(clusters(points)) == len(points)
    with pytest.raises(tsad.TsadError, match="Use PCA"):
        project(points, "t-SNE")


def test_a_refusal_comes_back_from_the_other_process():
    with pytest.raises(tsad.TsadError, match="Use PCA"):
        project_apart(np.ones((9, 3)), "UMAP")
