"""A live feed is never blind in silence."""

from functools import cache
from itertools import pairwise

import numpy as np
import pytest

import tsad_core as tsad
from tests.plants import plant


@cache
def monitor():
    return tsad.fit(plant(), "pca", off="flow < 60")


def pieces(trouble):
    """600 rows, of which 200 to 400 have the trouble."""
    new = plant(600, 1)
    middle = new[200:400]
    spoilt = {
        "frozen": middle.assign(level=50.123),
        "dropout": middle.assign(level=np.nan),
        "slowed": middle.assign(level=middle["level"][::5]),
        "missing": middle.drop(columns="level"),
        "no readings": middle * np.nan,
        "sparse rows": middle[::5],
        "off": middle.assign(flow=0.0, level=np.nan),
    }
    return new.index, [new[:200], spoilt[trouble], new[400:]]


def told(parts, size=1000, between=lambda stream: stream):
    stream, lines = monitor().stream(), []
    for part in parts:
        for start, stop in pairwise([*range(0, len(part), size), len(part)]):
            stream = between(stream)
            lines += [line for line in stream.push(part[start:stop]).changes if line["type"] == "notice"]
    return lines


@pytest.mark.parametrize(
    ("trouble", "kind", "sensor"),
    [
        ("frozen", "frozen", "level"),
        ("dropout", "dropout", "level"),
        ("slowed", "dropout", "level"),
        ("missing", "missing", "level"),
        ("no readings", "unscored", None),
        ("sparse rows", "unscored", None),
    ],
)
def test_blindness_is_told_when_it_begins_and_when_it_ends(trouble, kind, sensor, tmp_path):
    def restart(stream):
        stream.save(tmp_path / "stream")
        return monitor().stream(resume=tmp_path / "stream")

    times, parts = pieces(trouble)
    begins, ends = lines = told(parts)
    assert [(line["status"], line["kind"], line["sensor"]) for line in lines] == [
        ("open", kind, sensor),
        ("ended", kind, sensor),
    ]
    assert begins["id"] == ends["id"]
    assert times[200].isoformat() <= begins["start"] <= times[205].isoformat()
    assert times[399].isoformat() <= ends["end"] <= times[400].isoformat()
    assert told(parts, 7, restart) == lines


def test_a_healthy_or_stopped_machine_gets_no_notice():
    assert told([plant(3000, 2)]) == told(pieces("off")[1]) == []


def test_a_shutdown_does_not_end_a_dead_sensor_s_notice():
    new = plant(600, 1).assign(level=np.nan)
    new.iloc[200:400, 0] = 0
    assert [line["status"] for line in told([new], 50)] == ["open"]
