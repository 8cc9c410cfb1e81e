import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import tsad_core as tsad
from tests.plants import plant, with_offset
from tsad_app import locations
from tsad_app.cli import main
from tsad_core.api import tuning


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    plant().to_csv("healthy.csv")
    with_offset(plant(500, seed=1), "heat", slice(200, 260), 6).to_csv("new.csv")


def run(line):
    return main(line.split())


def launch(*arguments, **options):
    return subprocess.run([sys.executable, *arguments], stderr=subprocess.PIPE, text=True, **options)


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
        ("score healthy.csv new.csv -o m", "healthy.csv: This is not a tsad model"),
        ("train healthy.csv --read labels_file=new.csv -o new.csv", "already in use"),
        ("train healthy.csv --prior new.csv -o new.csv", "already in use"),
        ("train healthy.csv --read remembered=yes -o m", "no reading option 'remembered'"),
        ("fleet train . --read source=x -o m", "no reading option 'source'"),
        ("--workspace healthy.csv", "is a file"),
    ],
)
def test_bad_input_is_named_and_writes_nothing(line, named, capsys, tmp_path):
    assert run(line) == 1
    assert named in capsys.readouterr().err
    assert sorted(path.name for path in tmp_path.iterdir()) == ["healthy.csv", "new.csv"]


@pytest.mark.parametrize(
    ("option", "named"), [("--deadband 7", "deadband"), ("--mute nothing", "'nothing'"), ("--budget -1", "budget")]
)
def test_a_slip_in_the_tuning_does_not_wait_for_training(option, named, monkeypatch, capsys):
    monkeypatch.setattr(tuning, "fit", lambda *_, **__: pytest.fail("it trained first"))
    assert run(f"train healthy.csv {option} -o m") == 1
    assert named in capsys.readouterr().err


def test_a_budget_is_met_under_the_delays_that_come_with_it():
    assert run("train healthy.csv --model pca --budget 200 --on-delay 6 -o m") == 0
    default = tsad.fit(tsad.read("healthy.csv"), "pca")
    assert tsad.load("m").policy.threshold == default.tuned(on_delay=6).budget(200).threshold
    assert tsad.load("m").policy.threshold < default.budget(200).threshold


def test_csv_is_not_written_under_another_formats_name(capsys):
    with pytest.raises(SystemExit):
        run("score m new.csv -o scores.parquet")
    assert "not as .parquet" in capsys.readouterr().err


def test_help_and_version_do_not_load_the_library(monkeypatch):
    monkeypatch.setenv("COLUMNS", "200")
    for option, said in {"--help": locations.DEFAULT_WORKSPACE, "--version": "tsad 0."}.items():
        done = launch("-X", "importtime", "-m", "tsad_app.cli", option, stdout=subprocess.PIPE)
        assert said in done.stdout and "tsad_core" not in done.stderr


def test_torchs_threads_are_calmed_before_it_loads():
    script = "import os, sys, tsad_core; print(os.environ['GOMP_SPINCOUNT'], 'torch' in sys.modules, file=sys.stderr)"
    environment = {name: value for name, value in os.environ.items() if name != "GOMP_SPINCOUNT"}
    assert launch("-c", script, env=environment).stderr.split() == ["1000", "False"]


def test_a_closed_pipe_ends_quietly():
    reader, writer = os.pipe()
    os.close(reader)
    done = launch("-m", "tsad_app.cli", "models", stdout=writer)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, "")


def test_a_console_without_a_letter_still_gets_the_text():
    done = launch(
        "-m", "tsad_app.cli", "models", stdout=subprocess.PIPE, env=os.environ | {"PYTHONIOENCODING": "ascii"}
    )
    assert done.returncode == 0 and "and residual" in done.stdout


def test_a_model_in_the_place_of_data_is_named(capsys):
    assert (run("train healthy.csv --model pca -o m"), run("score m m -o s")) == (0, 1)
    assert "This is a tsad model file" in capsys.readouterr().err


def test_a_full_disk_behind_standard_output_is_named(monkeypatch, capsys):
    def full(text):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(sys.stdout, "write", full)
    assert run("models") == 1
    assert "No space left" in capsys.readouterr().err


def test_score_writes_conditions_and_expected_values(capsys):
    new = plant(2500, 1)
    new.assign(pressure=new["pressure"] + np.repeat([0, 0.5, 0, 0, -0.4], 500)).to_csv("worn.csv")
    tsad.fit(plant(4000), "pca", drivers=["flow"]).save("m.tsad")
    assert run("score m.tsad worn.csv -o s.csv --conditions whole.csv --expected expected.csv") == 0
    assert "pressure has read 0.40 below what load and weather explain" in capsys.readouterr().out
    assert run("score m.tsad worn.csv -o s.csv --conditions chunks.csv --chunks") == 0
    whole, expected = pd.read_csv("whole.csv"), pd.read_csv("expected.csv")
    pd.testing.assert_frame_equal(whole, pd.read_csv("chunks.csv"))
    assert list(whole["sensor"]) == ["pressure"] * 2 and list(whole["cleared"].isna()) == [False, True]
    assert "flow" not in expected and np.abs(expected["pressure"] - new["pressure"].to_numpy()).median() < 0.05
