import io
import json
import shutil
import subprocess
import sys
from types import SimpleNamespace

import pandas as pd
import pytest

import tsad_core as tsad
from tests.plants import plant, with_offset
from tsad_app.cli import main
from tsad_app.commands import score
from tsad_core.ingest import FileTail
from tsad_core.ingest.sources import chunks
from tsad_core.live import Board, Runner, runner


@pytest.fixture
def site(tmp_path, monkeypatch):
    """A saved model, a recording's header and lines, and the onsets of its events."""
    monkeypatch.chdir(tmp_path)
    monitor, new = tsad.fit(plant(), "pca").tuned(threshold=8), plant(2600, 1)
    for start in (100, 300, 990):
        new = with_offset(new, "level", slice(start, start + 40), 9)
    monitor.save("m.tsad")
    new.to_csv("new.csv")
    header, *lines = (tmp_path / "new.csv").read_bytes().splitlines(keepends=True)
    events = monitor.score(new).events
    assert len(events) == 3
    return header, lines, [(kind, onset.isoformat()) for onset in events["onset"] for kind in ("raised", "ended")]


def told(text):
    return [(line["type"], line["onset"]) for line in map(json.loads, text.splitlines())]


def append(path, *parts):
    with path.open("ab") as file:
        file.write(b"".join(parts))


@pytest.mark.parametrize("rotation", ["rename", "copy and truncate", "overwrite"])
def test_restarts_half_lines_and_a_rotation_lose_and_repeat_nothing(site, tmp_path, capsys, rotation):
    (header, lines, expected), live = site, tmp_path / "live.csv"

    def watch():
        assert main(["watch", "m.tsad", "live.csv", "--once"]) == 0

    append(live, header)
    watch()
    append(live, *lines[:120], lines[120][:30])
    watch()
    watch()
    append(live, lines[120][30:], *lines[121:200])
    watch()
    append(live, *lines[200:320])  # written, but not yet read when the file is rotated
    if rotation != "overwrite":
        (shutil.move if rotation == "rename" else shutil.copy)(live, "live.csv.1")
    live.write_bytes(header + b"".join(lines[90 if rotation == "overwrite" else 320 :]))
    watch()
    assert told(capsys.readouterr().out) == expected


def test_standard_input_gives_the_batch_events(site, monkeypatch, capsys):
    header, lines, expected = site
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(header + b"".join(lines[:1010])))))
    assert main(["watch", "m.tsad", "-"]) == 0
    printed = capsys.readouterr().out
    last = json.loads(printed.splitlines()[-1])
    assert told(printed) == expected and last["cleared"] is None and last["sensors"][0] == "level"


def test_a_running_watch_sees_new_lines_and_keeps_its_place_when_stopped(site, tmp_path, capsys):
    (header, lines, expected), live = site, tmp_path / "live.csv"
    append(live, header, *lines[:120])
    command = [sys.executable, "-m", "tsad_app.cli", "watch", "m.tsad", "live.csv"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            printed = process.stdout.readline()
            assert main(["watch", "m.tsad", "live.csv", "--once"]) == 1
            append(live, *lines[120:200])
            printed += process.stdout.readline()
        finally:
            process.terminate()
    append(live, *lines[200:])
    main(["watch", "m.tsad", "live.csv", "--once"])
    captured = capsys.readouterr()
    assert told(printed + captured.out) == expected and "Another `tsad watch`" in captured.err


def test_a_place_kept_for_another_model_is_refused(site, capsys):
    main(["watch", "m.tsad", "new.csv", "--once"])
    tsad.fit(plant(seed=5), "pca").save("m.tsad")
    assert main(["watch", "m.tsad", "new.csv", "--once"]) == 1
    assert "another model. Delete it" in capsys.readouterr().err


def test_scoring_in_chunks_writes_the_same_files(site, monkeypatch, capsys):
    monkeypatch.setattr(chunks, "_CELLS_A_CHUNK", 1)
    for way in ("--chunks", "--no-chunks"):
        assert main(["score", "m.tsad", "new.csv", way, "-o", f"s{way}.csv", "--events", f"e{way}.csv"]) == 0
    for table in "se":
        pd.testing.assert_frame_equal(pd.read_csv(f"{table}--chunks.csv"), pd.read_csv(f"{table}--no-chunks.csv"))
    chunked, _, whole, _ = capsys.readouterr().out.splitlines()
    assert chunked == whole


def test_a_large_file_that_is_newest_first_is_read_whole(site, tmp_path, monkeypatch):
    header, lines, _ = site
    append(tmp_path / "reversed.csv", header, *lines[::-1])
    monkeypatch.setattr(score, "WHOLE_FILE_BYTES", 1)
    for name in ("new", "reversed"):
        assert main(["score", "m.tsad", f"{name}.csv", "-o", f"{name}-scores.csv"]) == 0
    pd.testing.assert_frame_equal(pd.read_csv("new-scores.csv"), pd.read_csv("reversed-scores.csv"))


def test_a_file_that_stops_growing_is_told_once_and_so_is_its_return(site, tmp_path, capsys, monkeypatch):
    (header, lines, _), live, now = site, tmp_path / "live.csv", [1.7e9]
    monkeypatch.setattr(runner, "time", SimpleNamespace(time=lambda: now[0]))

    def watch(minutes_later):
        now[0] += 60 * minutes_later
        main(["watch", "m.tsad", "live.csv", "--once"])
        return [(line["kind"], line["status"]) for line in map(json.loads, capsys.readouterr().out.splitlines())]

    append(live, header, *lines[:50])
    assert [watch(0), watch(29), watch(2), watch(600)] == [[], [], [("silent", "open")], []]
    append(live, *lines[50:60])
    assert [watch(1), watch(1)] == [[("silent", "ended")], []]


def test_a_torn_line_is_told_and_the_watch_goes_on(site, tmp_path, capsys):
    (header, lines, expected), live = site, tmp_path / "live.csv"
    append(live, header, *lines[:50])
    main(["watch", "m.tsad", "live.csv", "--once"])
    append(live, lines[50][:20] + b'"12,3\n', *lines[51:])
    main(["watch", "m.tsad", "live.csv", "--once"])
    notice, rest = capsys.readouterr().out.split("\n", 1)
    assert json.loads(notice)["kind"] == "lost rows" and told(rest) == expected


def test_a_board_whose_source_fails_is_stale_until_it_reads_again(site):
    source = FileTail("new.csv")
    board, read = Board(Runner(tsad.load("m.tsad").stream(), source)), source.read

    def refuse():
        raise tsad.TsadError("Could not read new.csv.")

    stale = []
    for source.read in (read, refuse, read):
        board.advance(1)
        stale.append(board.is_stale)
    assert stale == [False, True, False] and board.rows == 2600
