"""Whole periods from SQLite and a real PostgreSQL."""

import sys
import traceback

import numpy as np
import pandas as pd
import pytest

import tsad_core as tsad
from tests.plants import plant
from tsad_core.databases import postgres as postgres_backend
from tsad_core.databases import read_sources

DAYS = plant(700, step="10min")


def same(data, frame):
    pd.testing.assert_frame_equal(data.frame, frame, check_freq=False, check_index_type=False, check_names=False)


def test_a_long_table_in_any_order_gives_the_frame_that_went_in(table):
    table.add_long(DAYS.sample(frac=1, random_state=0))
    database, steps = table.long(), []
    assert database.tags() == sorted(DAYS)
    same(database.read(DAYS, progress=steps.append), DAYS)
    assert len(steps) > 1
    same(
        database.read(["power", "flow"], since="2025-01-02 08:10", until="2025-01-03"),
        DAYS.loc["2025-01-02 08:10":"2025-01-03", ["power", "flow"]],
    )
    same(database.read(DAYS, step="7h"), DAYS.resample("7h", origin="epoch").mean())
    assert "no readings of 'speed'" in database.read(["flow", "speed"]).notes[-1]
    with pytest.raises(tsad.TsadError, match="no readings of those tags in that period"):
        database.read(since="2025-03-01", until="2025-03-02")


def test_names_are_only_names_however_much_they_look_like_sql(table):
    odd = ["x'); DROP TABLE readings; --", 'a "b" $1', "50% :c ?", "order"]
    frame = DAYS.iloc[:50, :4].set_axis(odd, axis=1)
    frame.rename_axis("Time Stamp").rename(columns={odd[2]: "C"}).to_sql("Plant data", table.engine)
    wide = table.wide(table="Plant data", time="time stamp")
    assert wide.tags() == [*odd[:2], "C", "order"]
    same(wide.read([odd[1], odd[0], "order", "1; SELECT 1"]), frame[[odd[1], odd[0], "order"]])
    table.add_long(frame)
    same(table.long().read(odd), frame)


@pytest.mark.parametrize(
    ("written", "zone"),
    [
        (lambda times: times.strftime("%Y-%m-%dT%H:%M:%SZ"), "UTC"),
        (lambda times: times.tz_localize("UTC").tz_convert("Europe/Berlin").map(str), "UTC"),
        (lambda times: [time.isoformat(" T"[at % 2], "minutes") for at, time in enumerate(times)], None),
        (lambda times: times.as_unit("s").asi8, "UTC"),
        (lambda times: times.as_unit("s").asi8.astype(float), "UTC"),
        (lambda times: times.as_unit("ms").asi8, "UTC"),
        (lambda times: times.as_unit("ns").asi8, "UTC"),
    ],
)
def test_times_as_text_or_numbers_across_a_clock_change(table, written, zone):
    frame = plant(400, start="2025-10-25 12:00", step="10min")
    table.add(frame.reset_index(), time=written(frame.index))
    same(table.wide().read(), frame.tz_localize(zone))
    same(table.wide().read(since="2025-10-26 00:30", until="2025-10-26 01:30"), frame.tz_localize(zone)[75:82])


def test_times_that_cannot_be_ordered_are_refused(sqlite):
    sqlite.add(DAYS.reset_index(), time=DAYS.index.strftime("%d.%m.%Y %H:%M"))
    with pytest.raises(tsad.TsadError, match="can't put in order"):
        sqlite.wide().read()


def test_a_time_zone_places_the_period_and_the_rows(postgresql):
    postgresql.add_long(DAYS.tz_localize("UTC"))
    data = postgresql.long(time_zone="Asia/Tokyo").read(DAYS, since="2025-01-02", until="2025-01-02")
    same(data, DAYS.tz_localize("UTC").tz_convert("Asia/Tokyo").loc["2025-01-02"])


def test_postgresql_s_own_types(postgresql):
    with postgresql.engine.begin() as connection:
        connection.exec_driver_sql(
            "CREATE TYPE kind AS ENUM ('a', 'b'); "
            "CREATE TABLE readings AS SELECT date '2025-01-01' + i AS time, tag::kind, (i + 0.125)::numeric AS value, "
            "md5('')::uuid AS asset, 7::smallint AS line FROM generate_series(0, 29) i, unnest(ARRAY['a', 'b']) tag"
        )
    database = postgresql.long(id="asset", where={"line": 7})
    (machine,) = database.machines()
    assert database.read(["b"], machine=machine).frame["b"].tolist() == list(np.arange(30) + 0.125)


def test_words_and_bad_quality_are_read_as_in_a_file(sqlite):
    times = DAYS.index[:4].repeat(2)
    values = ["1.5", "Running", "Bad Input", "Stopped", "3", "Running", "4", "Running"]
    sqlite.add(
        pd.DataFrame({"time": times, "tag": ["flow", "pump"] * 4, "value": values, "q": ["Good"] * 6 + ["Bad", "Good"]})
    )
    frame = sqlite.long(quality="q").read().frame
    np.testing.assert_array_equal(frame[["flow", "pump"]].T, [[1.5, np.nan, 3, np.nan], [1, 0, 1, 1]])


def test_a_shared_table_gives_one_machine_and_never_a_mean_of_several(table):
    for number in (1, 2):
        table.add_long(DAYS[:50] * number, unit=number)
    shared = table.long(id="unit")
    assert shared.machines() == ["1", "2"]
    same(shared.read(DAYS, machine="2"), DAYS[:50] * 2)
    same(table.long(where={"unit": 1}).read(DAYS), DAYS[:50])
    for database in (shared, table.long()):
        with pytest.raises(tsad.TsadError, match="several machines"):
            database.read()


def test_a_tag_logged_on_change_starts_with_the_value_that_it_had(table):
    valve = pd.Series({DAYS.index[0]: 30.0, DAYS.index[150]: 60.0})
    table.add_long(DAYS[:200].assign(valve=valve))
    data = table.long(on_change=["valve"]).read(since=DAYS.index[100])
    assert data.frame["valve"].tolist() == [30] * 50 + [60] * 50


def test_even_a_view_that_writes_cannot(postgresql):
    postgresql.add_long(DAYS[:5])
    with postgresql.engine.begin() as connection:
        connection.exec_driver_sql("CREATE SEQUENCE s; CREATE VIEW counting AS SELECT *, nextval('s') FROM readings")
    with pytest.raises(tsad.TsadError, match="read-only transaction"):
        postgresql.long(table="counting").read()


def test_sqlite_is_opened_read_only_and_never_made(sqlite, tmp_path):
    with pytest.raises(tsad.TsadError, match="there is no file"):
        sqlite.long().read()
    assert not (tmp_path / "plant.db").exists()
    sqlite.add_long(DAYS[:5])
    with sqlite.long()._backend._engine.connect() as connection, pytest.raises(Exception, match="readonly"):
        connection.exec_driver_sql("DELETE FROM readings")


def test_a_password_comes_from_the_environment_whatever_its_signs(postgresql, postgres, monkeypatch):
    postgresql.add_long(DAYS[:5])
    with postgresql.engine.begin() as connection:
        connection.exec_driver_sql("CREATE USER reader SUPERUSER PASSWORD 'p@ss/w:rd #+?'")
    database = postgresql.long(url=f"postgresql+psycopg://reader:${{SECRET}}@127.0.0.1:{postgres.port}/postgres")
    with pytest.raises(tsad.TsadError, match="SECRET is not set"):
        database.read()
    monkeypatch.setenv("SECRET", "p@ss/w:rd #+?")
    assert len(database.read()) == 5


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("postgresql://plant:{secret}@127.0.0.1:{port}/postgres", "password authentication failed"),
        ("postgresql://plant@127.0.0.1:{port}/postgres?password={secret}", "password authentication failed"),
        ("postgresql://plant:x@127.0.0.1:{port}/postgres?sslmode={secret}", "sslmode"),
        ("postgresql://plant:{secret}", "could not be read"),
        ("plant:{secret}", "could not be read"),
        ("mysql+pymysql://plant:{secret}@127.0.0.1:{port}/plant", "driver is missing.*pymysql"),
    ],
)
def test_a_failure_names_its_cause_and_no_secret(postgresql, postgres, url, cause, caplog, monkeypatch):
    monkeypatch.setitem(sys.modules, "pymysql", None)
    secret = "hunter" + "2222"
    database = postgresql.long(url=url.format(secret=secret, port=postgres.port))
    with caplog.at_level("DEBUG"), pytest.raises(tsad.TsadError, match=cause) as refusal:
        database.read()
    assert secret not in "".join([*traceback.format_exception(refusal.value), caplog.text, repr(vars(database))])


def test_a_missing_postgresql_driver_is_named(postgresql, monkeypatch):
    class Missing:
        def __getattr__(self, name):
            raise ModuleNotFoundError

    monkeypatch.setitem(vars(postgres_backend), "adbc", Missing())
    with pytest.raises(tsad.TsadError, match=r"tsad\[postgresql\]"):
        postgresql.long().read()


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"tabel": "x"}, "no key 'tabel'"),
        ({"timeout": 5}, "text in quotes"),
        ({"wait": "soon"}, "length of time"),
        ({"time_zone": "Mars"}, "time_zone"),
        ({"table": "absent"}, "no such table"),
        ({"value": "reading"}, "no column 'reading'. It has 'time', 'tag', 'value'"),
        ({"value": ""}, "both a tag and a value"),
    ],
)
def test_a_slip_in_the_settings_is_named(sqlite, keys, cause):
    sqlite.add_long(DAYS[:5])
    with pytest.raises(tsad.TsadError, match=cause):
        sqlite.long(**keys).read()


def test_a_file_that_is_not_toml_is_named(tmp_path):
    (tmp_path / "plant.toml").write_text("[sources.plant]\nurl = sqlite")
    with pytest.raises(tsad.TsadError, match=r"plant.toml: .*line 2"):
        read_sources(tmp_path / "plant.toml")
