"""However a file is written, `tsad watch` finds the events of the whole."""

import gzip
import json
import random

import pytest

import tsad_core as tsad
from tests.plants import plant, with_offset
from tsad_app.cli import main


@pytest.mark.parametrize("long", [False, True])
@pytest.mark.parametrize("seed", range(2))
def test_cuts_repeats_rotations_and_restarts_give_the_batch_events(tmp_path, monkeypatch, capsys, seed, long):
    monkeypatch.chdir(tmp_path)
    rng, live, new = random.Random(seed), tmp_path / "live.csv", plant(600, 1).rename_axis("time")
    for start in (60, 220, 380):
        new = with_offset(new, "level", slice(start, start + 50), 9)
    (monitor := tsad.fit(plant(), "pca").tuned(threshold=8)).save("m.tsad")
    table = new.stack().rename_axis(["time", "tag"]).rename("value") if long else new
    header, *lines = table.to_csv().encode().splitlines(keepends=True)

    def write(content, watched=True):
        with live.open("ab") as file:
            file.write(content)
        assert not watched or main(["watch", "m.tsad", "live.csv", "--once"]) == 0

    write(header)
    done = 0
    while done < len(lines):
        first, done = max(0, done - rng.choice([0, 15])), done + rng.randint(len(lines) // 12, len(lines) // 5)
        content = b"".join(lines[first:done])
        cut = rng.randrange(len(content) // 2, len(content))
        write(content[:cut], watched=not first or rng.random() < 0.7)
        write(content[cut:], watched=False)
        if rng.random() < 0.5:
            (tmp_path / f"live.csv.{done}.gz").write_bytes(gzip.compress(live.read_bytes()))
            live.write_bytes(header)
    write(b"")
    said = [line for line in map(json.loads, capsys.readouterr().out.splitlines()) if line["type"] == "ended"]
    events = monitor.score(new).events
    assert len(events) == 3
    assert [(line["onset"], line["end"]) for line in said] == [
        (event.onset.isoformat(), event.end.isoformat()) for event in events.itertuples()
    ]
    assert [line["peak"] for line in said] == pytest.approx(events["peak"].tolist(), rel=1e-4)
