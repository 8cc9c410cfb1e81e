"""A feed gives what its whole file gives, and says what it skips."""

import gzip
import io
import json
import random

import numpy as np
import pandas as pd
import pytest

from tsad_core.ingest import (
    ByteStream,
    FileChunks,
    FileTail,
    FrameReader,
    LineReader,
    Slices,
    as_dataset,
    carry_over,
    read,
)

TIMES = pd.date_range("2025-03-11", periods=90, freq="min", name="time", unit="us")
WIDE = pd.DataFrame({"a": np.arange(90) + 0.5, "b": np.arange(90) * -0.25}, TIMES)
HEADER, *LINES = WIDE.to_csv(lineterminator="\n").splitlines(keepends=True)


def recording(rng, long):
    """A header and lines, with a status word, a state, a slow tag and one that is logged on change."""
    frame = WIDE.astype(object).rename(columns={"b": "Öl °C"})
    frame.iloc[rng.randrange(90), 0] = "Bad Input"
    frame["mode"] = np.repeat(["Heizen", "Kühlen", "Heizen"], 30)
    if long:
        frame["slow"] = pd.Series(range(0, 90, 4), TIMES[::4])
        frame["valve"] = pd.Series([40.5, 45.5, 0.5, 50.5], TIMES[[0, *sorted(rng.sample(range(2, 80), 3))]])
        frame.iloc[rng.randrange(5, 85), 1] = None
        frame = frame.stack().dropna().rename_axis(["time", "tag"]).rename("value")
    return frame.to_csv(lineterminator="\n").splitlines(keepends=True)


def drained(source):
    return [piece.frame for piece in iter(source.read, None) if len(piece)]


def assert_joined(pieces, whole):
    pd.testing.assert_frame_equal(pd.concat(pieces), whole, check_freq=False)


@pytest.mark.parametrize("long", [False, True])
@pytest.mark.parametrize("seed", range(6))
def test_cuts_repeats_rotations_and_restarts_change_nothing(tmp_path, saved, seed, long):
    rng, live = random.Random(seed), tmp_path / "live.csv"
    encoding = rng.choice(["utf-8", "cp1252"])
    header, *lines = (line.encode(encoding) for line in recording(rng, long))
    whole = read(saved(header + b"".join(lines)))
    remembered, rotations, pieces, losses = carry_over(whole.options), 0, [], []
    tail = FileTail(live, remembered)

    def write(content):
        nonlocal tail
        with live.open("ab") as file:
            file.write(content)
        if rng.random() < 0.6 or not rotations:
            pieces.extend(drained(tail))
            losses.extend(tail.take_losses())
        if rng.random() < 0.3:
            tail = FileTail(live, remembered, cursor=json.loads(json.dumps(tail.cursor, allow_nan=False)))

    write(header)
    done = 0
    while done < len(lines):
        first, done = max(0, done - rng.choice([0, 0, 5])), done + rng.randint(7, len(lines) // 6)
        content = b"".join(lines[first:done])
        cut = rng.randrange(len(content))
        write(content[:cut])
        write(content[cut:])
        if rng.random() < 0.4:
            rotations, packed = rotations + 1, rng.random() < 0.5
            old = tmp_path / f"live.csv.{rotations}{'.gz' * packed}"
            old.write_bytes(gzip.compress(live.read_bytes()) if packed else live.read_bytes())
            live.write_bytes(header * rng.choice([0, 1, 1]))
    pieces.extend(drained(tail))
    assert_joined(pieces, whole.frame[: -1 if long else None])
    assert all("read already" in loss for loss in losses + tail.take_losses())


@pytest.mark.parametrize("long", [False, True])
def test_each_source_that_ends_gives_the_whole(saved, long):
    content = "".join(recording(random.Random(0), long)).encode()
    whole = read(path := saved(content))
    remembered, frame = carry_over(whole.options), pd.read_csv(path)

    class Trickle(io.BytesIO):
        def read1(self, size):
            return super().read1(211)

    for source in (FileChunks(path, rows=17), ByteStream(Trickle(content), remembered), Slices(frame, 7)):
        assert_joined(drained(source), whole.frame)
        assert source.finished
        assert source.take_losses() == []
    reader = FrameReader(remembered)
    queries = [reader.read(frame[max(0, row - 9) : row + 23], overlapping=True) for row in range(0, len(frame), 23)]
    assert_joined([piece.frame for piece in [*queries, reader.finish()] if len(piece)], whole.frame)


def test_chunks_hold_a_valve_that_moves_in_bursts(saved):
    times = pd.date_range("2025-03-11", periods=200, freq="min")
    rows = (f"{time},{tag},{n}\n" for n, time in enumerate(times) for tag in "av" if tag == "a" or n % 40 < 8)
    path = saved("time,tag,value\n" + "".join(rows))
    assert_joined(pieces := drained(FileChunks(path, rows=30)), read(path).frame)
    assert pieces[-1]["v"].iloc[-1] == 167


def test_chunks_and_slices_resume(saved):
    path = saved(HEADER + "".join(LINES))
    for make in (lambda at: FileChunks(path, rows=40, cursor=at), lambda at: Slices(WIDE, 40, cursor=at)):
        first = (source := make(None)).read()
        assert_joined([first.frame, *drained(make(source.cursor))], WIDE)


def test_a_long_frame_keeps_its_zone():
    frame = WIDE.tz_localize("Europe/Berlin")
    long = frame.stack().rename_axis(["time", "tag"]).rename("value").reset_index()
    for given in (long, long.set_index("time")):
        assert_joined([as_dataset(given).frame], frame)


def fed(*pieces):
    reader = LineReader(HEADER)
    rows = pd.concat([data.frame for piece in pieces if len(data := reader.read(piece))])
    return rows, reader.take_losses()


@pytest.mark.parametrize("size", [1, 21, 90])
@pytest.mark.parametrize(
    ("damaged", "said"),
    [
        (LINES[20].replace("2025", "2052"), "far ahead"),
        (LINES[20].replace("2025", "2005"), "after later"),
        ('2025-03-11 00:20:00,"20.5,-5\n', "cut short"),
        ("2025-03-11 00:20:00,2\n", "cut short"),
        (LINES[20][:24] + LINES[20], "more cells"),
        ("5-03-1x 00:20:00,20.5,-5\n", "valid time"),
    ],
)
def test_one_bad_line_is_skipped_and_reported(size, damaged, said):
    lines = [*LINES[:20], damaged, *LINES[21:]]
    rows, losses = fed(lines[:10], *(lines[row : row + size] for row in range(10, 90, size)))
    assert_joined([rows], WIDE.drop(TIMES[20]))
    assert [said in loss for loss in losses] == [True]


@pytest.mark.parametrize("year", ["2000", "2052"])
def test_a_clock_that_jumps_and_comes_back_loses_no_row(year):
    lines = [*LINES[:30], *(line.replace("2025", year) for line in LINES[30:60]), *LINES[60:]]
    rows, losses = fed(*lines)
    assert (rows["a"].tolist(), losses) == (WIDE["a"].tolist(), [])


def test_the_hour_that_comes_twice_loses_no_row_without_a_zone():
    times = pd.date_range("2025-10-26 01:00", periods=30, freq="10min", tz="Europe/Berlin")
    rows, losses = fed(*(f"{time:%Y-%m-%d %H:%M},{row},0" for row, time in enumerate(times)))
    assert (rows["a"].tolist(), rows.index.is_monotonic_increasing, losses) == (list(range(30)), True, [])


def test_tags_that_are_written_in_batches_are_waited_for():
    reader, pieces = LineReader("time,tag,value"), []
    for start in range(0, 90, 6):
        batches = [[f"{time},{tag},{value}" for time, value in WIDE[tag][start : start + 6].items()] for tag in "ab"]
        pieces += map(reader.read, batches if start else [batches[0] + batches[1]])
    assert_joined([piece.frame for piece in pieces if len(piece)], WIDE)


def test_a_file_replaced_before_its_end_was_read_says_so(tmp_path):
    (live := tmp_path / "pump.csv").write_text(HEADER + "".join(LINES[:30]))
    (tmp_path / "pump_2.csv").write_text(HEADER + "".join(LINES[40:50]))  # another machine's
    first = drained(tail := FileTail(live))
    live.write_text(HEADER + "".join(LINES[60:]))
    assert_joined(first + drained(tail), WIDE.drop(TIMES[30:60]))
    assert ["may be lost" in loss for loss in tail.take_losses()] == [True]


@pytest.mark.parametrize(
    ("name", "encoding"),
    [("Öl °C", "cp1252"), ("Давление масла", "cp1251"), ("轴承温度", "gbk"), ("ポンプ温度", "cp932"), ("Öl", "utf-16")],
)
def test_text_is_followed_as_it_is_read(saved, name, encoding):
    path = saved((HEADER.replace(",a", f",{name}") + "".join(LINES)).encode(encoding))
    assert read(path).sensors == [name, "b"]
    assert_joined(drained(FileTail(path)), read(path).frame)


def test_a_feed_keeps_to_its_quality_codes():
    reader = LineReader(["time,a,a quality", "2025-03-11 00:00,1.5,192"])
    assert reader.read("2025-03-11 00:01,0,0").frame["a"].isna().all()


def test_json_lines_are_followed(saved):
    path = saved(WIDE.reset_index().to_json(orient="records", lines=True, date_format="iso"))
    assert_joined(drained(FileTail(path)), WIDE)


def test_a_version_1_cursor_resumes(pytestconfig):
    path = pytestconfig.rootpath / "tests/fixtures/streams-v1/rows.csv"
    mark = "06cee9ead596c084f632ab2f3cdd8e6f972febe292534f01e709d59ab1414474"
    cursor = {"place": {"offset": 12203, "mark": mark}, "latest": 1738379940000000000, "catching_up": False}
    assert_joined(drained(FileTail(path, cursor=cursor)), read(path).frame[200:])
