"""Half a year from a plant historian goes from the file to events without being edited."""

import numpy as np
import pandas as pd
import polars as pl
from scipy.signal import lfilter

import tsad_core as tsad

TIMES = pd.date_range("2025-06-01", "2025-12-01", freq="min", tz="Europe/Berlin", inclusive="left")  # clocks go back
SHUTDOWNS = np.isin(TIMES.day_of_year, [170, 171, 230, 310])
FAULT = (TIMES >= "2025-11-20 03:00") & (TIMES < "2025-11-20 06:00")


def export(path):
    rng = np.random.default_rng(0)
    drivers = lfilter([0.3], [1, -0.95], rng.normal(size=(len(TIMES), 6)), axis=0)
    readings = 50 + drivers @ rng.normal(size=(6, 78)) + rng.normal(0, 0.2, (len(TIMES), 78))
    readings[FAULT, 7] += 8
    readings[SHUTDOWNS] /= 10
    table = pl.DataFrame(readings.round(2), [f"TI{number}" for number in range(100, 178)])
    words = {"TI100": "Bad Input", "TI120": "I/O Timeout", "TI140": "Comm Fail"}
    table = table.with_columns(
        *(
            table[tag]
            .cast(pl.String)
            .str.replace(".", ",", literal=True)
            .set(pl.Series(rng.random(len(TIMES)) < 0.002), word)
            for tag, word in words.items()
        ),
        speed=np.where(SHUTDOWNS, 0, 1480 + 5 * drivers[:, 0]).round(1),
        pump=np.where(SHUTDOWNS, "Stopped", "Running"),
    ).insert_column(0, pl.Series("Timestamp", TIMES.tz_localize(None)))
    table.write_csv(path, separator=";", decimal_comma=True, datetime_format="%d.%m.%Y %H:%M")


def test_six_months_of_80_tags_with_status_words_shutdowns_and_a_clock_change(tmp_path):
    export(tmp_path / "export.csv")
    data = tsad.read(tmp_path / "export.csv")
    assert data.frame.shape == (len(TIMES), 80)

    result = tsad.fit(data, "pca", ranges=[("2025-06-01", "2025-09-30")], off="speed < 200 for 30min").score(data)
    strongest = result.events.nlargest(1, "peak").iloc[0]
    assert (f"{strongest['onset']:%F %H}", strongest["sensors"][0]) == ("2025-11-20 03", "TI107")
    assert len(result.events) < 26 and not result.alarm["2025-10-26"].any()
    assert (result.state[result.data.frame["speed"] == 0] == "off").all()
    assert result.notices.empty
