"""A growing table gives each row once, whatever happens to it or to the reader."""

import json
import time
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest

import tsad_core as tsad
from tests.plants import plant
from tests.servers import wait_for

ROWS = plant(300)


def polled(source):
    frames = []
    while (data := source.read()) is not None:
        frames += [data.frame] if len(data) else []
    return frames


def same(frames, expected):
    whole = pd.concat(frames)[expected.columns]
    pd.testing.assert_frame_equal(whole, expected, check_freq=False, check_index_type=False)


@pytest.mark.parametrize("seed", range(3))
def test_readings_cut_anywhere_with_repeats_and_restarts_give_the_whole(table, seed):
    rng, whole = np.random.default_rng(seed), ROWS.drop(ROWS.index[100:160])
    readings = whole.rename_axis(columns="tag").stack().rename("value").reset_index()
    cuts, frames = [0, *np.sort(rng.integers(20, len(readings), 12)), len(readings)], []
    table.add(readings[:0])
    database = table.long()
    source = database.open(ROWS, since="2025-01-01")
    for start, stop in pairwise(cuts):
        frames += polled(source)
        table.add(readings[max(0, start - rng.integers(20)) : stop])
        frames += polled(source)
        assert source.take_losses() == []
        if rng.random() < 0.5:
            source = database.open(ROWS, since="now", cursor=json.loads(json.dumps(source.cursor)))
    same(frames, whole)
    assert source.latest == whole.index[-1]


def test_now_is_after_the_newest_row_or_the_start_of_an_empty_table(sqlite):
    sqlite.add(ROWS[:0].reset_index())
    early = sqlite.wide().open(since="now")
    assert early.read() is None
    early = sqlite.wide().open(since="now", cursor=early.cursor)
    sqlite.add(ROWS[:100].reset_index())
    late = sqlite.wide().open(since="now")
    assert late.read() is None
    sqlite.add(ROWS[100:].reset_index())
    same(polled(sqlite.wide().open(since="now", cursor=late.cursor)), ROWS[100:])
    same(polled(early), ROWS)


@pytest.mark.parametrize(("wait", "lost"), [("0s", 1), ("5min", 0)])
def test_a_late_row_is_waited_for_or_else_reported_once(sqlite, wait, lost):
    sqlite.add(ROWS[:100].drop(ROWS.index[97]).reset_index())
    source = sqlite.wide(wait=wait).open()
    frames = polled(source)
    sqlite.add(ROWS[97:98].reset_index())
    frames += polled(source)
    sqlite.add(ROWS[100:].reset_index())
    frames += polled(source)
    assert [loss[:39] for loss in source.take_losses()] == ["Skipped 1 reading that came after later"] * lost
    same(frames, ROWS.drop(ROWS.index[97]) if lost else ROWS[:-5])


def test_rows_from_the_far_future_or_past_hide_nothing(table):
    strays = pd.concat([plant(1, start="1971"), plant(20, start="2152")])
    table.add_long(pd.concat([ROWS[:100], strays]))
    source = table.long().open()
    frames = polled(source)
    table.add_long(ROWS[100:])
    same(frames + polled(source), pd.concat([strays[:1], ROWS]))
    assert source.take_losses() == ["Left out the readings dated far ahead of the rest, from 2152-01-01 00:00:00."]


def test_a_table_that_mixes_machines_is_refused_even_a_row_at_a_time(sqlite):
    sqlite.add_long(ROWS[:0])
    source = sqlite.long().open(since="now")
    with pytest.raises(tsad.TsadError, match="several machines"):
        for at in range(4):
            sqlite.add_long(pd.concat([ROWS[at : at + 1], 2 * ROWS[at : at + 1]]))
            polled(source)


def test_a_column_that_is_added_later_is_found(sqlite):
    sqlite.add(ROWS[:50][["flow"]].reset_index())
    source = sqlite.wide().open(["flow", "heat"])
    same(polled(source), ROWS[:50][["flow"]])
    with sqlite.engine.begin() as connection:
        connection.exec_driver_sql("ALTER TABLE readings ADD heat REAL")
    sqlite.add(ROWS[50:][["flow", "heat"]].reset_index())
    assert pd.concat(polled(source))["heat"].iloc[-1] == ROWS["heat"].iloc[-1]


def test_a_restarted_server_is_found_again_and_no_row_is_lost(postgresql, postgres):
    postgresql.add_long(ROWS[:100])
    source = postgresql.long().open()
    frames = polled(source)
    postgres.stop()
    with pytest.raises(tsad.TsadError, match="The source 'plant' could not be read"):
        source.read()
    postgres.start()
    postgresql.add_long(ROWS[100:200])
    frames += polled(source)
    postgres.stop()
    postgres.start()
    postgresql.add_long(ROWS[200:])
    same(frames + polled(source), ROWS)
    busy = "SELECT count(*) FROM pg_stat_activity WHERE application_name = 'tsad' AND state <> 'idle'"
    assert pd.read_sql(busy, postgres.engine).iloc[0, 0] == 0


def test_a_hung_server_is_noticed_and_many_machines_do_not_each_wait_for_it(postgresql, postgres, monkeypatch):
    postgresql.add_long(ROWS)
    database = postgresql.long(timeout="1s")
    sources, asked = [database.open() for _ in range(10)], []
    fetch = database._backend._fetch
    monkeypatch.setattr(database._backend, "_fetch", lambda query: asked.append(query) or fetch(query))
    postgres.freeze()
    for source in sources:
        with pytest.raises(tsad.TsadError, match="did not answer within 1s"):
            source.read()
    assert len(asked) == 2
    postgres.thaw()
    monkeypatch.setitem(vars(database._settings), "timeout", "60s")
    time.sleep(1)
    same(wait_for(lambda: polled(sources[0])), ROWS)
