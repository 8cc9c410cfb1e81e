"""Fetching a period and then newer rows: by the command, and as a job in the workspace."""

import pandas as pd
import pytest

import tsad_core as tsad
from tests.plants import plant
from tests.servers import wait_for
from tsad_app.cli import main
from tsad_core.workspace import Workspace, start_fetching, start_fetching_newer

ROWS = plant(200).round(3)[["flow", "heat"]]


def same(data, frame):
    pd.testing.assert_frame_equal(data.frame, frame, check_freq=False, check_index_type=False, check_names=False)


@pytest.mark.parametrize("name", ["rows.parquet", "rows.csv"])
def test_the_command_lists_tags_and_adds_newer_rows_to_an_unfinished_step(sqlite, tmp_path, capsys, name):
    sqlite.add_long(ROWS[:95])
    sqlite.long(time_zone="Europe/Berlin")
    fetch = ["fetch", str(tmp_path / "plant.toml"), "plant"]
    assert main([*fetch, "--list", "HE"]) == 0
    assert capsys.readouterr().out == "heat\n"
    fetch += ["-o", str(tmp_path / name), "--since", "2025-01-01 00:30", "--step", "10min", "--newer"]
    assert main(fetch) == 0
    sqlite.add_long(ROWS[95:])
    assert main(fetch) == main(fetch) == 0
    expected = ROWS[30:].resample("10min").mean().tz_localize("Europe/Berlin")
    same(tsad.read(tmp_path / name, time_zone="Europe/Berlin"), expected)
    assert main([*fetch[:2], "mill", "--list"]) == 1
    assert "no source 'mill'. It has 'plant'" in capsys.readouterr().err


def test_fetched_data_grows_in_place_keeps_its_words_and_plan_and_holds_no_secret(postgresql, postgres, tmp_path):
    def ended(job):
        wait_for(lambda: not workspace.jobs.live())
        return workspace.jobs.find(job.id)

    rows = ROWS.assign(mode=(["Heating"] * 25 + ["Cooling"] * 25) * 4).reset_index()
    postgresql.add(rows)
    postgresql.wide()
    workspace, sources = Workspace(tmp_path / "workspace"), str(tmp_path / "plant.toml")
    dataset = ended(start_fetching(workspace, sources, "plant", until="2025-01-01 01:39")).outcome["dataset"]
    assert len(workspace.datasets.load(dataset)) == 100
    workspace.datasets.update_plan(dataset, off="flow < 1")
    workspace.models.add(tsad.fit(ROWS, "pca"), "Trained on it", dataset=dataset)

    assert ended(start_fetching_newer(workspace, sources, dataset)).outcome == {"added": 100}
    data = workspace.datasets.load(dataset)
    same(data, postgresql.wide().read().frame)
    assert set(data.states["mode"]) == {"Heating", "Cooling"}
    assert workspace.datasets.plan(dataset) == {"off": "flow < 1", "ranges": [[str(t) for t in ROWS.index[[0, 99]]]]}
    assert len(list(workspace.root.glob("uploads/*"))) == 1

    postgres.stop()
    assert "could not be read" in ended(start_fetching_newer(workspace, sources, dataset)).error
    assert len(workspace.datasets.load(dataset)) == 200
    kept = b"".join(path.read_bytes() for path in workspace.root.rglob("*") if path.is_file())
    assert postgres.password.encode() not in kept
