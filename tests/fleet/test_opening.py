"""A fleet's machine, opened in a workspace."""

import numpy as np
import pandas as pd
import pytest

import tsad_core as tsad
from tests.plants import plant
from tsad_core.exports.snapshot import write_snapshot
from tsad_core.fleet import score_fleet, train_fleet
from tsad_core.fleet.folder import FleetFolder
from tsad_core.workspace import Workspace
from tsad_core.workspace.fleets import find_fleets, open_machine


def test_a_machine_opens_with_the_fleet_s_scores_and_only_from_a_named_folder(fleet):
    results = fleet / "shown/week 6"
    train_fleet(fleet / "healthy", fleet / "shown/models", model="pca", workers=1)
    score_fleet(fleet / "shown/models", fleet / "new", results, tuning={"threshold": 9.0}, workers=1)
    workspace = Workspace(fleet / "workspace", [fleet / "shown"])
    assert find_fleets(workspace) == [results]

    dataset, model = open_machine(workspace, results, "failing")
    result = workspace.results.get(model, dataset)
    written = pd.read_csv(FleetFolder(results, "results").of("failing") / "scores.csv")
    np.testing.assert_allclose(result.score, written["score"])
    assert result.monitor.policy.threshold == 9
    assert open_machine(workspace, results, "failing") == (dataset, model)
    with pytest.raises(tsad.TsadError, match="no results for stranger"):
        open_machine(workspace, results, "stranger")

    (fleet / "new/link").symlink_to(results)
    elsewhere = Workspace(fleet / "workspace", [fleet / "new"])
    assert find_fleets(elsewhere) == []
    with pytest.raises(tsad.TsadError, match="outside the folders"):
        open_machine(elsewhere, fleet / "new/link", "failing")


@pytest.mark.parametrize("frame", [plant(60), plant(60, step=None), plant(60).tz_localize("Asia/Tokyo")])
def test_a_snapshot_reads_back_as_it_was(frame, tmp_path):
    frame = frame.rename(columns={"noise": "id"})
    labels, runs = (pd.Series(np.repeat(values, 20), frame.index) for values in ([0, 1, np.nan], list("abc")))
    options = write_snapshot(tsad.Dataset(frame, labels, runs), tmp_path / "data.parquet")
    back = tsad.read(tmp_path / "data.parquet", **options)
    pd.testing.assert_frame_equal(back.frame, frame, check_freq=False, check_index_type=False)
    np.testing.assert_array_equal(back.labels, labels)
    assert list(back.runs) == list(runs)
