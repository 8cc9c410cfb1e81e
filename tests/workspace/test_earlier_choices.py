"""Reading choices carry over to next week's file of the same export, and to no other."""

import io

import pandas as pd
import pytest

from tests.plants import plant
from tsad_core.ingest import Question
from tsad_core.workspace import Workspace
from tsad_core.workspace.earlier_choices import load_with_earlier_choices


@pytest.fixture
def add(tmp_path):
    datasets = Workspace(tmp_path).datasets

    def load(frame, time="time", **options):
        content = io.BytesIO(frame.to_csv(date_format="%d/%m/%Y %H:%M", index_label=time).encode())
        return load_with_earlier_choices(datasets, datasets.add([("week.csv", content)], options=options).id)

    return load


def test_answers_and_overrides_hold_for_the_next_file(add):
    add(plant(60, start="2025-04-03"), day_first=True, drop=["noise"])
    for start in ("2025-04-10", "2025-04-17"):  # the first would raise a question, and the second would not
        data = add(plant(60, start=start))
        assert data.frame.index[0] == pd.Timestamp(start)
        assert "noise" not in data.sensors


@pytest.mark.parametrize(("prefix", "time"), [("other ", "time"), ("", "Timestamp")])
def test_another_export_gets_its_own_question(add, prefix, time):
    add(plant(60, start="2025-04-03"), day_first=True)
    with pytest.raises(Question, match="day"):
        add(plant(60, start="2025-04-10").add_prefix(prefix), time)


def test_the_chosen_machine_is_remembered(add):
    def pumps(start):
        return pd.concat([plant(rows, start=start).assign(asset=f"pump-{rows}") for rows in (60, 80)])

    add(pumps("2025-04-17"), id="asset", machine="pump-80")
    assert len(add(pumps("2025-04-24"))) == 80
