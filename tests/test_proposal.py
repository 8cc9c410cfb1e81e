"""One long file is enough to set a machine up."""

import shlex
from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

import tsad_core as tsad
from tests.plants import plant
from tsad_app.cli import main

ROWS = 8000
AT = np.arange(ROWS)


@cache
def year(first=2000, stop=4500):
    """A pump that stops now and then, and warms up after. Its bearing runs hot for a while, and one flow is a blip."""
    rng = np.random.default_rng(0)

    def wandering(memory):
        return lfilter([np.sqrt(1 - memory**2)], [1, -memory], rng.normal(size=ROWS))

    speed, air = (1500 + 100 * wandering(0.98)) * (AT % 1000 < 940), 15 + 4 * wandering(0.995)
    warmth = lfilter([0.1], [1, -0.9], speed / 40, zi=[33])[0]
    sensors = {
        "Pump speed": speed,
        "Ambient temp": air,
        "flow": speed / 10 + 150 * (abs(AT - 6500) < 15),
        "pressure": speed / 300,
        "bearing": air + warmth + 4 * ((first <= AT) & (stop > AT)),
        "casing": air + warmth / 2,
    }
    frame = pd.DataFrame(sensors, pd.date_range("2025-01-01", periods=ROWS, freq="10min", name="time"))
    noisy = frame + rng.normal(0, [2, 0.1, 0.5, 0.02, 0.3, 0.3], frame.shape)
    return noisy.assign(total=np.cumsum(speed / 10 + 1))


def rows_of(period):
    return [year().index.get_loc(pd.Timestamp(end)) for end in period]


def test_each_part_is_proposed_and_the_fault_is_then_reported():
    proposal = tsad.propose(year())
    rule, wait = proposal.keywords["off"].split(" for ")
    assert rule == "`Pump speed` < 500" and pd.Timedelta("3h") < pd.Timedelta(wait) < pd.Timedelta("12h")
    assert proposal.keywords["drivers"] == ["Pump speed", "Ambient temp"]
    (first, last), blip = map(rows_of, proposal.keywords["exclude"])
    assert 1600 < first <= 2000 and 4499 <= last < 4900 and blip[0] < 6486 < 6514 < blip[1] < 6540
    assert "total is a counter" in str(proposal) and "bearing read about 4 more" in str(proposal)
    assert {"Off", "Excluded", "bearing"} <= {trace.name for trace in proposal.figure().data}
    result = proposal.fit("pca").score(year())
    assert list(result.conditions["sensor"]) == ["bearing"] and result.standing["bearing"][2400:4500].all()


@pytest.mark.parametrize("fault", [(0, 3200), (5000, ROWS)])
def test_the_larger_part_of_the_file_is_taken_as_healthy(fault):
    found = tsad.propose(year(*fault)).reasons.query("sensor == 'bearing'")["value"].item()
    np.testing.assert_allclose(rows_of(found), fault, atol=400)


def test_a_healthy_file_needs_nothing_and_a_short_one_says_what_was_not_tried():
    assert tsad.propose(plant(4000).rename(columns={"power": "drive"})).keywords == {"screen": False}
    assert "too few rows to look for long faults" in str(tsad.propose(plant(200)))


def test_what_the_user_has_set_stands():
    keywords = tsad.propose(year(), off="pressure < 1", drivers=[], exclude=[]).keywords
    assert keywords == {"off": "pressure < 1", "screen": False}
    assert tsad.propose(year()).fit("pca", drivers=["flow"]).drivers == ["flow"]
    with pytest.raises(tsad.TsadError, match="no 'of'"):
        tsad.propose(year(), of="speed < 1")


def test_the_command_accepts_it_or_prints_one_that_does_the_same(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    year().to_csv("pump.csv")
    words = [
        "setup",
        "pump.csv",
        "--model",
        "pca",
        "--without",
        "drivers",
        "--calculated",
        "rise=casing - Ambient temp",
    ]
    assert main([*words, "--picture", "p.html"]) == 0 and (tmp_path / "p.html").stat().st_size
    printed = shlex.split(capsys.readouterr().out.partition("run:\ntsad")[2].replace("\\\n", ""))
    assert main(printed) == main([*words, "-o", "accepted.tsad"]) == 0
    plan = tsad.load("accepted.tsad").preparation.plan
    assert plan == tsad.load("model.tsad").preparation.plan
    assert plan.off and plan.exclude and not plan.drivers and plan.calculated == {"rise": "casing - `Ambient temp`"}
