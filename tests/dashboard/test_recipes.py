"""The code that the dashboard shows is run, and must give the same model and events."""

import shlex
from pathlib import Path

import pandas as pd
import pytest

import tsad_core as tsad
from tests.plants import plant, with_offset
from tsad_app import cli, recipes

OPTIONS = {"drop": ["noise", "level"], "time_zone": "Europe/Berlin"}
KEYWORDS = {
    "model": "pca",
    "seed": 4,
    "budget": 30.0,
    "calibration": "maximum",
    "off": "flow < 108 for 5min",
    "ranges": [["2025-01-01 01:00:00", "2025-01-01 23:00:00"]],
    "exclude": [["2025-01-01 05:00:00", "2025-01-01 06:00:00"]],
    "step": "2min",
    "drivers": ["flow"],
    "limits": {"-it's $hot": 2.5},
    "groups": [["flow", "power"]],
    "prior": [["power", "-it's $hot"]],
}


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    healthy = plant().rename(columns={"heat": "-it's $hot"})
    healthy[:700].to_csv("-week 1.csv")
    healthy[700:].to_csv("week 2.csv")
    with_offset(plant(600, seed=1), "power", slice(300, 340), 8).to_csv("new.csv")
    (tmp_path / recipes.EDGES_FILE).write_text("source,target\npower,-it's $hot\n")
    return recipes.Files(["-week 1.csv", "week 2.csv"], OPTIONS)


def run(command):
    program, *arguments = shlex.split(command.replace("\\\n", ""))
    assert (program, cli.main(arguments)) == ("tsad", 0)


def test_both_recipes_train_the_same_model(files):
    wanted, recipe = tsad.fit(tsad.read(files.names, **OPTIONS), **KEYWORDS), recipes.training(files, KEYWORDS)
    for repeat in (lambda: exec(recipe.python), lambda: run(recipe.command)):
        wanted.tuned(threshold=-1).save(recipes.MODEL_FILE)
        repeat()
        got = tsad.load(recipes.MODEL_FILE)
        assert (got.policy, got.settings, got.sensors) == (wanted.policy, wanted.settings, wanted.sensors)
        assert (got.preparation.plan, got.provenance.seed) == (wanted.preparation.plan, 4)


def test_both_recipes_raise_the_tuned_events(files):
    monitor = tsad.fit(tsad.read(files.names), "pca")
    monitor.save(recipes.MODEL_FILE)
    tuned = monitor.tuned(threshold=1.7, on_delay="2min", merge=0).muting(["noise"]).renaming({"heat": "-it's $hot"})
    wanted, recipe = tuned.score(tsad.read("new.csv")), recipes.scoring(recipes.Files(["new.csv"]), tuned)
    assert len(wanted.events) > 1
    exec(recipe.python, names := {})
    pd.testing.assert_frame_equal(names["result"].events, wanted.events)
    run(recipe.command)
    assert pd.read_csv("scores.csv")["alarm"].tolist() == wanted.alarm.tolist()


def test_names_with_equals_signs_commas_and_quotes_get_through_the_command_line():
    names = {"heat": "ns=2;s=TI204", "flow": 'Flow, 6" pipe', "noise": "a,b", "level": "ns=2;s=L,1"}
    plant().rename(columns=names).to_csv("opc.csv")
    files = recipes.Files(["opc.csv"], {"drop": ["a,b", "ns=2;s=L,1"]})
    keywords = {"actions": {"ns=2;s=TI204": "use"}, "groups": [['Flow, 6" pipe', "ns=2;s=TI204"]]}
    run(recipes.training(files, keywords | {"model": "pca"}).command)
    monitor = tsad.load(recipes.MODEL_FILE)
    assert {name: getattr(monitor.preparation.plan, name) for name in keywords} == keywords
    assert not {"a,b", "ns=2;s=L,1"} & set(monitor.sensors)

    faulty = with_offset(plant(600, seed=1), "heat", slice(300, 340), 8)
    faulty.rename(columns=names | {"heat": "ns=3;s=TI204"}).to_csv("new.csv")
    recipe = recipes.scoring(recipes.Files(["new.csv"]), monitor.renaming({"ns=3;s=TI204": "ns=2;s=TI204"}))
    typed = "tsad score model.tsad new.csv -o s.csv --events events.csv --rename ns=3;s=TI204=ns=2;s=TI204"
    for command in (recipe.command, typed):
        run(command)
        assert pd.read_csv("events.csv").nlargest(1, "peak")["sensors"].item().startswith("ns=2;s=TI204")
        Path("events.csv").unlink()
