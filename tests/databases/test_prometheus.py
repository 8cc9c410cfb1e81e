"""Range queries against a real Prometheus."""

import numpy as np
import pandas as pd
import pytest
import requests

import tsad_core as tsad
from tests.database_servers import Prometheus
from tests.plants import plant
from tsad_core.databases.prometheus import MOST_POINTS

ROWS = plant(MOST_POINTS + 500, step="1s").tz_localize("UTC")[["flow", "heat"]]
MINUTES = plant(60).tz_localize("UTC")
SCRAPED = MINUTES.shift(-7, "s")
ODD = 'a.b|"c" (°C)'


@pytest.fixture(scope="module")
def server():
    series = {f'fast{{sensor="{name}"}}': ROWS[name] for name in ROWS}
    for pump, factor in (("p1", 1), ("p2", 2)):
        series[f'flow{{job="plant",pump="{pump}"}}'] = SCRAPED["flow"] * factor
        series[f'heat{{job="plant",pump="{pump}",end="drive"}}'] = SCRAPED["heat"][: 60 // factor]
    series['odd{sensor="a.b|\\"c\\" (°C)"}'] = SCRAPED["level"].mask(np.arange(60) == 9)
    series['odd{sensor="aXb"}'] = SCRAPED["noise"]
    with Prometheus(series, "--query.max-samples=22100") as server:
        yield server


def test_a_period_beyond_the_limit_on_points_is_paged_without_a_seam(server, named):
    start = ROWS.index[0].timestamp()
    whole = {"query": "fast", "start": start, "end": start + len(ROWS), "step": 1}
    assert "11,000 points" in requests.get(f"{server.url}/api/v1/query_range", whole, timeout=60).json()["error"]
    data = named(url=server.url, metric="fast", tag="sensor", step="1s").read(since=ROWS.index[0], until=ROWS.index[-1])
    pd.testing.assert_frame_equal(data.frame, ROWS, check_freq=False, check_index_type=False)


def test_series_are_named_without_their_machine_and_a_dead_one_is_missing_at_once(server, named):
    database = named(url=server.url, id="pump", where={"job": "plant"})
    assert (database.machines(), database.tags("p2")) == (["p1", "p2"], ["flow", 'heat{end="drive"}'])
    frame = database.read(machine="p2", since="2025-01-01", until="2025-01-01").frame
    assert list(frame.index) == list(MINUTES.index)
    np.testing.assert_allclose(frame["flow"], 2 * MINUTES["flow"])
    np.testing.assert_allclose(frame['heat{end="drive"}'], MINUTES["heat"].where(np.arange(60) < 30))


def test_a_tag_is_never_a_pattern_and_nan_is_missing(server, named):
    frame = named(url=server.url, metric="odd", tag="sensor").read([ODD], since="2025-01-01", until="2025-01-02").frame
    assert list(frame) == [ODD]
    np.testing.assert_allclose(frame[ODD], MINUTES["level"].mask(np.arange(60) == 9))


def test_following_reaches_the_present_and_then_has_nothing(server, named):
    source = named(url=server.url, metric="odd", tag="sensor", step="1h").open()
    assert sum(len(data) for data in iter(source.read, None)) == 2
    assert (source.behind, source.finished, source.read()) == (False, False, None)


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"step": "1s"}, "too many samples"),
        ({"where": {'"no label"': "x"}}, "parse error"),
    ],
)
def test_the_server_s_refusal_is_passed_on(server, named, keys, cause):
    with pytest.raises(tsad.TsadError, match=cause):
        named(url=server.url, **keys).read(since="2025-01-01", until="2025-01-02")


def test_a_wrong_path_a_hung_server_and_a_stopped_one_are_named_without_secrets(server, named):
    url = server.url.replace("//", "//reader:hunter2222@")
    with pytest.raises(tsad.TsadError, match="404 Not Found"):
        named(url=url + "/elsewhere").tags()
    server.freeze()
    with pytest.raises(tsad.TsadError, match="did not answer within 200ms"):
        named(url=url, timeout="200ms").tags()
    server.stop()
    with pytest.raises(
        tsad.TsadError, match=r"^The source 'plant' could not be read: nothing answers at its address.$"
    ):
        named(url=url).tags()
    server.start()
