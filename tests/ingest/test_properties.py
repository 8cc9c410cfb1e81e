"""Any table survives any usual way of writing it, and any bytes give a Dataset or a TsadError."""

import gzip
import io
import os
import random
import tracemalloc
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tsad_core.errors import TsadError
from tsad_core.ingest import OPTIONS, FileTail, LineReader, read, read_cells, read_chunks
from tsad_core.ingest.assembly.row_order import Placing

ROUNDS = int(os.environ.get("TSAD_FUZZ_ROUNDS", "15"))
SAMPLES = {path.name: path.read_bytes() for path in sorted((Path(__file__).parent / "files").glob("*.*"))}
seeded = settings(max_examples=80, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))


@seeded
@given(
    seed=st.integers(0, 999),
    marks=st.sampled_from([(",", ".", ""), (";", ",", ""), (";", ",", "."), ("\t", ".", ","), ("|", ",", " ")]),
    form=st.sampled_from(["%Y-%m-%d %H:%M:%S", "%d.%m.%Y %H:%M", "%m/%d/%Y %I:%M %p", "%d-%b-%y %H:%M"]),
    start=st.dates(pd.Timestamp("1995-01-01").date(), pd.Timestamp("2035-01-01").date()),
    missing=st.sampled_from(["", "NaN", "Bad Input", "#N/A", "Shutdown"]),
    title=st.sampled_from(["", "Weekly export\n\n", "Printed 14 March 2025\n"]),
    ending=st.sampled_from(["\n", "\r\n"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "cp1252", "utf-16"]),
    shuffled=st.booleans(),
    long=st.booleans(),
)
def test_a_table_survives_writing(saved, seed, marks, form, start, missing, title, ending, encoding, shuffled, long):
    rng = np.random.default_rng(seed)
    separator, decimal, grouping = marks
    values = (rng.normal(size=(30, 3)) * 10.0 ** rng.integers(0, 8, 3)).round(2)
    values[rng.random(values.shape) < 0.1] = np.nan
    frame = pd.DataFrame(values, pd.date_range(start, periods=30, freq="2h", unit="us"), ["Süd °C", "b", "c"])
    marked = str.maketrans({".": decimal, ",": grouping})
    cells = frame.map(lambda value: missing if np.isnan(value) else f"{value:,.2f}".translate(marked))
    cells = cells.set_axis(frame.index.strftime(form)).rename_axis("time").reset_index()
    cells = cells.melt("time", var_name="tag") if long else cells
    cells = cells.sample(frac=1, random_state=seed) if shuffled else cells
    text = title + cells.to_csv(sep=separator, index=False, lineterminator="\n")
    data = read(saved(text.replace("\n", ending).encode(encoding)))
    pd.testing.assert_frame_equal(
        data.frame, frame, check_like=True, check_freq=False, check_names=False, rtol=0, atol=0
    )


@seeded
@given(st.lists(st.tuples(st.integers(0, 2), st.integers(0, 5), st.floats(-9, 9) | st.just(np.nan)), min_size=1))
def test_placing_equals_grouping(rows):
    frame = pd.DataFrame(rows, columns=["run", "time", "value"])
    placing = Placing.of(frame["time"].to_numpy(), frame["run"].to_numpy())
    for merge in ("mean", "last", "max"):
        expected = frame.groupby(["run", "time"])["value"].agg(merge)
        np.testing.assert_allclose(placing.values(frame["value"].to_numpy(), merge), expected, atol=1e-12)


def binary_samples():
    frame = pd.read_csv(io.BytesIO(SAMPLES["clean.csv"]), parse_dates=["time"])
    array = io.BytesIO()
    np.save(array, frame.iloc[:, 1:].to_numpy())
    return {
        "JSON Lines": frame.to_json(orient="records", lines=True, date_format="iso").encode(),
        "parquet": frame.to_parquet(),
        "npy": array.getvalue(),
        "gzip": gzip.compress(SAMPLES["clean.csv"], mtime=0),
    }


SAMPLES |= binary_samples()
SPLINTERS = [
    *(bytes([byte]) for byte in b'",;\t \n\r\0\xff-.:#'),
    *(
        b"1e999",
        b"9" * 25,
        b"nan",
        b"label",
        b"tag",
        b"value",
        b"id",
        b"time",
        b"Running",
        b"0001-01-01",
        b"+99:99",
        b">",
        b"odp.",
    ),
]
SETTINGS = ["none", "time", "TI204", "Tag", "1", "0", "true", ",", ";", "space", "s", "excel", "%d", "Europe/Berlin"]


def damaged(content, rng):
    for _ in range(rng.choice([0, 1, 2, 5, 20])):
        at = rng.randrange(min(len(content), rng.choice([60, 300, 10**6])) + 1)
        piece = content[at : at + rng.choice([1, 5, 30])]
        content = rng.choice(
            [
                content[:at] + rng.choice(SPLINTERS) + content[at:],
                content[:at] + rng.randbytes(1) + content[at + 1 :],
                content[:at] + content[at + len(piece) :],
                content[:at] + piece * 3 + content[at:],
                content.replace(piece or b",", rng.choice(SPLINTERS)),
                content[:at] if rng.random() < 0.3 else content,
            ]
        )[:50_000]
    return content


def check_promises(data):
    assert data.frame.columns.is_unique
    assert all(isinstance(name, str) and name for name in data.sensors)
    assert (data.frame.dtypes == np.float64).all()
    assert not np.isinf(data.frame.to_numpy()).any()
    assert data.labels is None or set(data.labels.dropna()) <= {0, 1}
    assert data.runs is not None or (data.frame.index.is_monotonic_increasing and data.frame.index.is_unique)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", SAMPLES)
def test_damaged_files_give_a_dataset_or_a_message(saved, name):
    for round_ in range(ROUNDS):
        rng = random.Random(f"{name} {round_}")
        content = damaged(SAMPLES[name], rng)
        options = {rng.choice(list(OPTIONS)): rng.choice(SETTINGS) for _ in range(rng.choice([0, 0, 1]))}
        path = saved(content)
        with suppress(TsadError):
            check_promises(read(path, **options))
        if round_ % 5 == 0:
            with suppress(TsadError):
                for chunk in read_chunks(path, rows=40, **options):
                    check_promises(chunk)
            with suppress(TsadError):
                read_cells(path)
            with suppress(TsadError):
                FileTail(path, **options).read()
            with suppress(TsadError):
                reader = LineReader([], **options)
                for line in content.split(b"\n")[:8]:
                    check_promises(reader.read(line))


@pytest.mark.parametrize("filler", [b"0", b",", b'"', b"\0"])
def test_a_bomb_is_refused_in_little_memory(saved, filler):
    path = saved(gzip.compress(filler * 10**6) * 2000)
    tracemalloc.start()
    try:
        with pytest.raises(TsadError):
            read(path)
        assert tracemalloc.get_traced_memory()[1] < 100e6
    finally:
        tracemalloc.stop()
