"""Reading choices carry over to next week's file of the same export, and to no other."""

import io

import pandas as pd
import pytest

import tsad_core as tsad
from tests.plants import plant
from tsad_core.ingest import Question
from tsad_core.workspace import Workspace, has_sensors_of, take_on_model_choices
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


def test_data_is_read_as_the_selected_model_has_it_read(workspace, upload, tmp_path):
    plant().tz_localize("UTC").to_csv(tmp_path / "healthy.csv")
    later, elsewhere = upload(plant(90, start="2025-02-01").tz_localize("UTC")), upload(plant(90).add_prefix("other "))
    for options in ({"time_zone": "Europe/Berlin", "drop": ["noise"]}, {}):
        monitor = tsad.fit(tsad.read(tmp_path / "healthy.csv", **options), "pca")
        model = workspace.models.add(monitor, "Uploaded").id
        for id in (later, elsewhere):
            take_on_model_choices(workspace, id, model)
        scored = tsad.read(workspace.datasets.paths(later), remembered=monitor.provenance.reading)
        pd.testing.assert_frame_equal(workspace.datasets.load(later).frame, scored.frame)
        assert scored.frame.index[0].hour == (1 if options else 0)
        assert not workspace.datasets.entry(elsewhere).remembered
        assert (has_sensors_of(workspace, later, model), has_sensors_of(workspace, elsewhere, model)) == (True, False)
