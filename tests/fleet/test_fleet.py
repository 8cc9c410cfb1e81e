"""Training, scoring, reruns and the ranking. Most run their tasks in this process; test_workers.py covers the rest."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import tsad_core as tsad
from tests.plants import plant, with_offset
from tsad_core.fleet import read_ranking, running, score_fleet, train_fleet
from tsad_core.fleet.folder import FleetFolder
from tsad_core.jobs.worker import attempt
from tsad_core.workspace import Workspace, find_fleets, open_machine


@pytest.fixture(autouse=True)
def in_this_process(monkeypatch):
    monkeypatch.setattr(running, "run_tasks", lambda tasks, *_: ((name, attempt(tasks[name])) for name in tasks))


def train(fleet, source="healthy", **keywords):
    return train_fleet(fleet / source, fleet / "models", model="pca", **keywords)


def score(fleet, source="new", **keywords):
    return score_fleet(fleet / "models", fleet / source, fleet / "results", **keywords)


def ranking(fleet):
    return read_ranking(fleet / "results").set_index("machine")


def one_file(path, frames):
    pd.concat(frames, names=["asset"]).swaplevel().to_csv(path)


def test_each_machine_gets_the_scores_that_it_would_get_alone(fleet):
    train(fleet)
    score(fleet, tuning={"on_delay": 5})
    monitor = tsad.fit(tsad.read(fleet / "healthy/recovered.csv"), model="pca").tuned(on_delay=5)
    alone = monitor.score(tsad.read(fleet / "new/recovered.csv"))
    folder = FleetFolder(fleet / "results", "results").of("recovered")
    written = pd.read_csv(folder / "scores.csv")
    np.testing.assert_allclose(written["score"], alone.score, rtol=1e-5)
    assert list(written["alarm"].astype(bool)) == list(alone.alarm)
    assert len(pd.read_csv(folder / "events.csv")) == len(alone.events) == 1


def test_the_ranking_puts_the_unknown_above_the_quiet(fleet):
    new = plant(600, 10, "2025-02-01")
    odd = {"gappy": new.drop(new.index[200:400]), "short": new[:300], "blind": new.drop(columns="noise")}
    odd |= {"idle": new.assign(flow=0.0), "blip": with_offset(new, "level", slice(100, 120), 12)}
    for name, frame in odd.items():
        frame.to_csv(fleet / "new" / f"{name}.csv")
    for name in [*odd, "silent", "garbled"]:
        plant().to_csv(fleet / "healthy" / f"{name}.csv")
    (fleet / "new/garbled.csv").write_text("")
    (fleet / "healthy/untrained.csv").write_text("")
    for name in ("stranger", "untrained"):
        new.to_csv(fleet / "new" / f"{name}.csv")
    assert list(train(fleet, off="flow < 10").failed) == ["untrained"]
    assert sorted(score(fleet).failed) == ["garbled", "silent", "stranger", "untrained"]
    table = ranking(fleet)
    assert list(table["status"].items()) == [
        ("failing", "in alarm"),
        *((name, "not monitored") for name in ("garbled", "idle", "silent", "stranger", "untrained")),
        *((name, "had events") for name in ("recovered", "blip")),
        *((name, "partly monitored") for name in ("short", "gappy", "blind")),
        ("calm", "quiet"),
    ]
    unknown = table[table["status"] == "not monitored"]
    assert unknown[["events", "time_in_alarm", "peak"]].isna().all(axis=None)
    assert unknown["note"].notna().all()
    assert table.loc["gappy", "monitored"] == pytest.approx(2 / 3)
    assert table.loc["failing", "sensors"] == "level"
    assert list(pd.read_csv(fleet / "results/ranking.csv")["machine"]) == list(table.index)


def test_a_machine_in_alarm_shows_that_alarm_s_sensor_not_an_older_and_longer_event_s(fleet):
    old = with_offset(plant(600, 11, "2025-02-01"), "noise", slice(100, 140), 12)
    with_offset(old, "level", slice(570, None), 12).to_csv(fleet / "new/failing.csv")
    with_offset(old, "level", slice(450, 470), 12).to_csv(fleet / "new/recovered.csv")
    train(fleet)
    score(fleet)
    assert ranking(fleet)[["status", "events", "sensors"]][:2].to_numpy().tolist() == [
        ["in alarm", 2, "level"],
        ["had events", 2, "noise"],
    ]


@pytest.mark.parametrize("step", ["1min", None])
@pytest.mark.parametrize("rows", [slice(0, 20), slice(290, 310), slice(580, None)])
@pytest.mark.parametrize("stumps", [["a"], ["a", "b"]])
def test_a_machine_with_a_few_rows_is_not_quiet_wherever_they_lie(tmp_path, step, rows, stumps):
    for folder in ("healthy", "new"):
        (tmp_path / folder).mkdir()
    for name in "abc":
        plant(step=step).to_csv(tmp_path / f"healthy/{name}.csv", index=bool(step))
        new = plant(600, 10, "2025-02-01", step)[rows if name in stumps else slice(None)]
        new.to_csv(tmp_path / f"new/{name}.csv", index=bool(step))
    train(tmp_path)
    score(tmp_path)
    table = ranking(tmp_path)
    assert list(table["status"].items()) == [(n, "partly monitored" if n in stumps else "quiet") for n in "abc"]
    assert table.loc["a", "monitored"] == pytest.approx(20 / 600, abs=0.002)
    assert "covers 3% of the other machines'" in table.loc["a", "note"]


def test_what_windows_and_office_leave_in_folders_is_no_machine_and_fails_none(tmp_path):
    (tmp_path / "site/pump").mkdir(parents=True)
    plant().to_csv(tmp_path / "site/pump/week.csv")
    for folder in ("site", "site/pump"):
        for name in ("desktop.ini", "~$week.xlsx", "Thumbs.db", ".DS_Store", "week.csv.lnk"):
            (tmp_path / folder / name).write_bytes(b"\x00\x01")
    outcome = train(tmp_path, "site")
    assert (outcome.done, outcome.failed) == (["pump"], {})


def test_a_fleet_of_format_1_opens_and_scores_again_with_its_models(tmp_path):
    fleet = shutil.copytree(Path(__file__).parent / "saved/version-1", tmp_path / "fleet")
    statuses = {"hot": "in alarm", "silent": "not monitored", "calm": "quiet"}
    assert ranking(fleet)["status"].to_dict() == statuses
    workspace = Workspace(tmp_path / "workspace", [fleet])
    assert find_fleets(workspace) == [fleet / "results"]
    dataset, model = open_machine(workspace, fleet / "results", "hot")
    assert workspace.results.get(model, dataset).events["first_row"].tolist() == [40]

    assert train(fleet, tuning={"threshold": 8}).skipped == ["calm", "hot", "silent"]
    assert score(fleet).done == ["calm", "hot"]
    assert ranking(fleet)["status"].to_dict() == statuses
    assert ranking(fleet).loc["hot", "peak"] == pytest.approx(11.475, abs=0.01)


def test_a_rerun_redoes_only_what_changed(fleet):
    everyone = ["calm", "failing", "recovered"]
    assert train(fleet).done == score(fleet).done == everyone
    before = ranking(fleet)
    (fleet / "new/calm.csv").touch()
    assert train(fleet).skipped == score(fleet).skipped == everyone
    pd.testing.assert_frame_equal(ranking(fleet), before)

    plant(seed=7).to_csv(fleet / "healthy/failing.csv")
    plant(600, 8, "2025-02-01").to_csv(fleet / "new/recovered.csv")
    assert train(fleet).done == ["failing"]
    assert score(fleet).done == ["failing", "recovered"]
    (FleetFolder(fleet / "results", "results").of("calm") / "scores.csv").unlink()
    assert score(fleet).done == ["calm"]
    assert score(fleet, tuning={"threshold": 9}).done == train(fleet, smoothing=9).done == everyone


def test_a_machine_that_fails_now_does_not_keep_last_week_s_result(fleet):
    train(fleet)
    score(fleet)
    (fleet / "new/calm.csv").write_text("")
    (fleet / "new/recovered.csv").unlink()
    score(fleet)
    assert set(ranking(fleet).loc[["calm", "recovered"], "status"]) == {"not monitored"}
    (folder,) = pd.read_csv(fleet / "results/ranking.csv")["folder"].dropna()
    assert (fleet / "results" / folder / "scores.csv").exists()


def test_interrupted_scoring_shows_what_it_did_not_reach_and_is_taken_up_again(fleet):
    def interrupt(_):
        raise KeyboardInterrupt

    train(fleet)
    with pytest.raises(KeyboardInterrupt):
        score(fleet, progress=interrupt)
    assert ranking(fleet)["status"].value_counts().to_dict() == {"not monitored": 2, "quiet": 1}
    assert score(fleet).skipped == ["calm"]


def test_a_subfolder_s_files_are_one_machine_and_a_pattern_chooses_among_them(tmp_path):
    (tmp_path / "site/pump").mkdir(parents=True)
    for name, part in {"good_1": plant()[:700], "good_2": plant()[700:], "later": plant(start="2026")}.items():
        part.to_csv(tmp_path / "site/pump" / f"{name}.csv")
    assert train(tmp_path, "site", files="good_*").done == ["pump"]
    assert tsad.load(next(tmp_path.rglob("model.tsad"))).provenance.rows == 1500


def test_one_file_with_an_id_column_and_ids_that_would_be_bad_paths(tmp_path):
    ids = ["../../up", "Pump", "pump", "a/b:c", "=1+1", "泵"]
    one_file(tmp_path / "healthy.csv", {name: plant(400, seed) for seed, name in enumerate(ids)})
    new = {name: plant(200, 20 + seed) for seed, name in enumerate(ids)}
    one_file(tmp_path / "new.csv", new)
    assert sorted(train(tmp_path, "healthy.csv").done) == sorted(score(tmp_path, "new.csv").done) == sorted(ids)
    assert len(list(tmp_path.glob("models/machines/*/model.tsad"))) == len(ids)
    assert "=1+1" in ranking(tmp_path).index
    assert "=1+1" not in list(pd.read_csv(tmp_path / "results/ranking.csv")["machine"])

    one_file(tmp_path / "new.csv", new | {"pump": with_offset(new["pump"], "level", slice(150, None), 12)})
    assert score(tmp_path, "new.csv").done == ["pump"]
    assert ranking(tmp_path).index[0] == "pump"


def test_output_inside_the_source_is_not_taken_for_a_machine(fleet):
    for _ in range(2):
        assert not train_fleet(fleet / "healthy", fleet / "healthy/models", model="pca").failed


def test_wrong_folders_are_refused(fleet):
    with pytest.raises(tsad.TsadError, match="already holds other files"):
        train_fleet(fleet / "healthy", fleet / "new")
    with pytest.raises(tsad.TsadError, match="tsad fleet train"):
        score(fleet)
    with pytest.raises(tsad.TsadError, match="no files that match"):
        train(fleet, files="*.xlsx")
    with FleetFolder(fleet / "models", "models").claimed(), pytest.raises(tsad.TsadError, match="Another command"):
        train(fleet)


@pytest.mark.parametrize(("change", "cause"), [({"version": 99}, "Upgrade"), ({"ranking": [{"events": 1}]}, "damaged")])
def test_a_ranking_from_the_future_or_a_damaged_one_is_refused(tmp_path, change, cause):
    (tmp_path / "fleet.json").write_text(json.dumps({"format": "tsad fleet results", "version": 1} | change))
    with pytest.raises(tsad.TsadError, match=cause):
        read_ranking(tmp_path)


def test_machines_with_conditions_rank_after_those_in_alarm_and_by_size(fleet):
    for name, offset in {"worn": 0.2, "more worn": 0.5}.items():
        plant().to_csv(fleet / "healthy" / f"{name}.csv")
        new = plant(600, 10, "2025-02-01")
        new.assign(pressure=new["pressure"] + offset).to_csv(fleet / "new" / f"{name}.csv")
    train(fleet)
    score(fleet)
    ranked = ranking(fleet)
    assert list(ranked.index[:3]) == ["failing", "more worn", "worn"]
    assert list(ranked["status"][:3]) == ["in alarm", "has conditions", "has conditions"]
    assert (
        ranked.loc["more worn", "worst_condition"].startswith("pressure 0.5") and ranked.loc["calm", "conditions"] == 0
    )
