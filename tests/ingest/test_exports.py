"""Small exports as their makers write them, each beside the table it must give."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tsad_core.errors import TsadError
from tsad_core.ingest import carry_over, read

FILES = Path(__file__).parent / "files"
CASES = json.loads((FILES / "cases.json").read_text())
READABLE = [name for name, case in CASES.items() if "expected" in case]


@pytest.mark.parametrize("name", READABLE)
def test_gives_the_expected_table(name, saved):
    data = read(saved((FILES / name).read_bytes()))
    expected = pd.read_csv(FILES / CASES[name]["expected"])
    if "time" in expected:
        assert list(pd.to_datetime(data.frame.index, utc=True)) == list(pd.to_datetime(expected.pop("time"), utc=True))
    if "label" in expected:
        np.testing.assert_array_equal(data.labels, expected.pop("label"))
    if not CASES[name].get("any_names"):
        assert data.sensors == list(expected)
    np.testing.assert_array_equal(data.frame, expected)


@pytest.mark.parametrize("name", READABLE)
def test_options_repeat_the_reading(name):
    data = read(FILES / name)
    options = json.loads(json.dumps(data.options))
    assert read(FILES / name, **options).frame.equals(data.frame)


@pytest.mark.parametrize("name", READABLE)
def test_hints_from_another_export_do_no_harm(name):
    for other in ("german_excel.csv", "influx.csv", "epoch_seconds.csv", "date_and_time_columns.csv"):
        remembered = carry_over(read(FILES / other).options)
        assert read(FILES / name, remembered).frame.equals(read(FILES / name).frame)


@pytest.mark.parametrize("name", sorted(set(CASES) - set(READABLE)))
def test_refusal_names_the_cause(name):
    with pytest.raises(TsadError) as caught:
        read(FILES / name)
    assert all(word in str(caught.value).lower() for word in CASES[name]["message_names"])


@pytest.mark.parametrize(
    ("lines", "options"),
    [
        (["time;a;b", "2025-03-11 00:00;1.350;0,5", "2025-03-11 00:01;1.351;0,6"], {"decimal": "."}),
        (["time,a", "04/03/2025 23:00,1.5", "05/03/2025 00:00,2.5", "05/03/2025 01:00,2"], {"day_first": False}),
        (["time,a", "1741651200,1.5", "1741651260,2.5"], {"date_format": "ms"}),
        (["time,a,b", "when,c,d", "2025-03-11,1.5,2"], {"header_row": 2}),
        (["a,b;c", "1,5;2", "3,5;4"], {"separator": ","}),
        (["time,Ø", "2025-03-11,1.5"], {"encoding": "cp1250"}),
        (["time,a,fault", "2025-03-11,1.5,0"], {"label": "none", "time": "none"}),
    ],
)
def test_a_correction_beats_next_weeks_guess(read_text, lines, options):
    corrected = read_text(*lines, **options)
    next_week = read_text(*lines, remembered=json.loads(json.dumps(carry_over(corrected.options))))
    assert next_week.frame.equals(corrected.frame)
    assert next_week.options == corrected.options
    assert not read_text(*lines).frame.equals(corrected.frame)


def test_units_and_descriptions():
    data = read(FILES / "historian_wide.csv")
    assert data.units == {"TI204": "degC", "FI101": "m3/h", "PI310": "bar"}
    assert data.descriptions["FI101"] == "Feed flow"
    assert read(FILES / "units_in_cells.csv").units["TI204"] == "°C"
    assert "Read 3 cells as missing" in data.notes[0]


def test_a_historian_export_with_status_words_and_both_clock_changes(saved):
    true = pd.date_range("2025-03-28", "2025-10-28", freq="15min", tz="Europe/Berlin", unit="us")
    values = np.random.default_rng(0).normal(900, 300, (len(true), 3)).round(3)
    values[5000:5200] = np.nan
    table = pd.DataFrame(values, true.strftime("%d/%m/%Y %H:%M"), ["a", "b", "c"])
    path = saved(table.to_csv(sep=";", decimal=",", na_rep="Shutdown"))
    np.testing.assert_array_equal(read(path).frame, values)
    assert read(path, time_zone="Europe/Berlin").frame.index.equals(true)
