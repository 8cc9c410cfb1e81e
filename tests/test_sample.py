from pathlib import Path

import pandas as pd
import pytest

from sample_data import simulate, simulate_months

FOLDER = Path(simulate.__file__).parent


def running(name):
    plant = pd.read_csv(FOLDER / name, skiprows=[1, 2], index_col="time", parse_dates=True)
    return plant[plant["SI100"] >= 200]


def during(fault):
    return running("plant_faults.csv").query("@fault.start <= time < @fault.end")


def test_the_committed_files_are_what_the_simulator_writes(tmp_path):
    simulate.write(tmp_path)
    simulate_months.write(tmp_path)
    written = {file.name: file.read_text("utf-8").splitlines() for file in tmp_path.iterdir()}
    assert written == {file.name: file.read_text("utf-8").splitlines() for file in FOLDER.glob("*.csv")}


def test_the_sticking_valve_breaks_a_relation_while_every_sensor_stays_in_range():
    healthy = running("plant_healthy.csv")
    fault = during(simulate.fault_table().set_index("kind").loc["sticking valve"])[healthy.columns]
    assert (fault.min() >= healthy.min()).all()
    assert (fault.max() <= healthy.max()).all()

    def unexplained(plant):
        return plant["FI303"] - 1.1 * plant["ZI302"].shift(freq="5min")

    assert unexplained(fault).max() < unexplained(healthy).min()


def test_the_labels_cover_the_listed_faults_and_nothing_else():
    listed = pd.concat([during(fault) for fault in simulate.fault_table().itertuples()])
    assert listed.index.equals(running("plant_faults.csv").query("label == 1").index)


@pytest.mark.parametrize("name", ["plant_healthy.csv", "plant_faults.csv"])
def test_each_file_has_a_shutdown_and_both_kinds_of_gap(name):
    plant = pd.read_csv(FOLDER / name, skiprows=[1, 2], parse_dates=["time"])
    assert (plant["SI100"] < 200).sum() > 50
    assert plant["time"].diff().max() > pd.Timedelta("1h")
    assert plant.isna().sum().max() > 20
