import numpy as np
import pandas as pd
import pytest

import tsad_core as tsad
from tests.plants import plant, with_offset
from tsad_app.cli import main


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    plant().to_csv("healthy.csv")
    with_offset(plant(500, seed=1), "heat", slice(200, 260), 6).to_csv("new.csv")


def run(line):
    return main(line.split())


def test_the_command_line_gives_the_librarys_numbers(capsys):
    assert run("train healthy.csv --model gdn --set top_k=2 --seed 3 --on-delay 2min -o m.tsad") == 0
    assert run("score m.tsad new.csv -o scores.csv --events events.csv") == 0
    monitor = tsad.fit(tsad.read("healthy.csv"), model="gdn", top_k=2, seed=3).tuned(on_delay="2min")
    result, written = monitor.score(tsad.read("new.csv")), pd.read_csv("scores.csv")
    np.testing.assert_allclose(written["score"], result.score, rtol=1e-6)
    assert written["alarm"].astype(bool).tolist() == result.alarm.tolist()
    assert len(pd.read_csv("events.csv")) == len(result.events) > 0
    assert "100%" in capsys.readouterr().err


def test_what_healthy_means_is_saved_with_the_model(tmp_path):
    (tmp_path / "edges.csv").write_text("source;target\nlevel;heat\n")
    options = "--exclude 2025-01-01T02:00 2025-01-01T02:59 --off flow<100 --action noise=ignore --prior edges.csv"
    assert run(f"train healthy.csv --model gdn {options} -o m.tsad") == 0
    monitor = tsad.load("m.tsad")
    assert (monitor.provenance.rows, monitor.preparation.plan.off) == (1440, "flow<100")
    assert "noise" not in monitor.sensors
    assert set(monitor.graph().predecessors("heat")) <= {"level"}


@pytest.mark.parametrize(
    ("line", "named"),
    [
        ("train absent.csv -o m", "absent.csv"),
        ("train healthy.csv --model magic -o m", "no model 'magic'"),
        ("train healthy.csv --model pca --set variance=7 -o m", "variance must be"),
        ("train healthy.csv --model pca --set colour=red -o m", "no setting 'colour'"),
        ("train healthy.csv --model pca --off nonsense -o m", "off rule"),
        ("train healthy.csv --model pca --seed -1 -o m", "seed"),
        ("train healthy.csv -o healthy.csv", "already in use"),
        ("train healthy.csv -o nowhere/m", "folder that exists"),
        ("score healthy.csv new.csv -o m", "not a tsad model"),
    ],
)
def test_bad_input_is_named_and_writes_nothing(line, named, capsys, tmp_path):
    assert run(line) == 1
    assert named in capsys.readouterr().err
    assert sorted(path.name for path in tmp_path.iterdir()) == ["healthy.csv", "new.csv"]
