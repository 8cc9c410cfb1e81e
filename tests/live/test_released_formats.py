"""Streams and watches that were saved in each released format, in the middle of an event."""

import json
from pathlib import Path

import pandas as pd
import pytest

import tsad_core as tsad
from tests.test_model_file import rewritten
from tsad_app.cli import main

FIXTURES = Path(__file__).parents[1] / "fixtures" / "streams-v1"


@pytest.mark.parametrize("name", ["auto", "binned", "learning"])
def test_a_stream_of_format_1_goes_on_as_it_did(name):
    stream = tsad.load(FIXTURES / f"{name}.tsad").stream(resume=FIXTURES / f"{name}.stream")
    updates = [stream.push(tsad.read(FIXTURES / "rows.csv").to_frame()[200:]), stream.finish()]

    rows, then = (
        pd.concat([one.to_frame() for one in updates if len(one)]),
        pd.read_csv(FIXTURES / f"{name}.scores.csv"),
    )
    assert rows["score"].tolist() == pytest.approx(then["score"].tolist(), rel=2e-3)
    assert rows["state"].tolist() == then["state"].tolist()

    events = pd.concat([one.events for one in updates]).reset_index()
    then = pd.read_csv(FIXTURES / f"{name}.events.csv")
    exact = ["event", "onset", "raised", "end", "cleared", "peak_at", "sensors", "first_row", "last_row"]
    assert events[exact].map(str).to_numpy().tolist() == then[exact].map(str).to_numpy().tolist()


def test_a_watch_of_format_1_goes_on_as_it_did(tmp_path, capsys):
    rows = FIXTURES / "rows.csv"
    state = rewritten(FIXTURES / "auto.watch", tmp_path / "state", lambda saved: saved["state"].update(file=str(rows)))
    assert main(["watch", str(FIXTURES / "auto.tsad"), str(rows), "--once", "--state", str(state)]) == 0
    (line,) = map(json.loads, capsys.readouterr().out.splitlines())
    then = json.loads((FIXTURES / "auto.watch.jsonl").read_text())
    assert {name: line[name] for name in then} == then | {"peak": pytest.approx(then["peak"], rel=2e-3)}


def test_a_model_and_a_stream_of_format_2_go_on_with_their_event_and_their_condition():
    folder = FIXTURES.with_name("streams-v2")
    stream = tsad.load(folder / "auto.tsad").stream(resume=folder / "auto.stream")
    update = stream.push(tsad.read(folder / "rows.csv").to_frame()[800:])
    then = pd.read_csv(folder / "auto.scores.csv")
    assert update.score.tolist() == pytest.approx(then["score"].tolist(), rel=2e-3)
    assert update.state.tolist() == then["state"].tolist()
    assert (update.events["sensors"].item()[0], stream.conditions["sensor"].item()) == ("heat", "level")
