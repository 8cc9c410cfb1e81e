"""Each kind of tag is told from its readings, and then resampled, judged and explained as that kind."""

from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import tsad_core as tsad
from tests.live.test_stream import assert_same, streamed
from tests.plants import plant, with_offset
from tsad_core.ingest.cells.values import state_number
from tsad_core.prepare import Plan, complete
from tsad_core.retraining import retrain
from tsad_core.review import Review

ROWS = 3000
AT = np.arange(ROWS)
FAULT = (AT >= 1000) & (AT < 1200)
PRODUCTS = {word: state_number(word) for word in ("Red", "Green", "Blue", "White", "Purple")}
RNG = np.random.default_rng(0)


def steps(values, seed=0, stay=(20, 120)):
    rng = np.random.default_rng(seed)
    return np.repeat(rng.choice(values, ROWS), rng.integers(*stay, ROWS))[:ROWS].astype(float)


def changes(readings):
    return np.where(np.diff(readings, prepend=np.nan) != 0, readings, np.nan)


def every(rows, readings):
    return np.where(AT % rows == 0, readings, np.nan)


def wind(seed=0, swing=60):
    return swing * np.sin(AT / 70 + seed) + np.random.default_rng(seed).normal(0, 4, ROWS)


def fit(healthy, **plan):
    return tsad.fit(healthy, "pca", **plan)


def told(result):
    return (result.alarm | result.standing.any(axis=1)).to_numpy()


def leaders(result):
    return {sensors[0] for sensors in result.events["sensors"]} | set(result.conditions["sensor"])


@pytest.mark.parametrize(
    ("name", "readings", "kind"),
    [
        ("x", every(5, RNG.normal(size=ROWS)), "slow"),
        ("x", np.repeat(RNG.normal(size=ROWS // 15), 15), "slow"),
        ("x", np.where(RNG.random(ROWS) < 0.05, RNG.normal(size=ROWS), np.nan), "slow"),
        ("x", np.where(AT < 1000, RNG.normal(size=ROWS), np.nan), "measurement"),
        ("x", changes(steps([40, 45, 50, 55, 60])), "on change"),
        ("x", steps([40, 45, 50, 55, 60]), "measurement"),
        ("x", wind() % 360, "angle"),
        ("x", (wind() + 360) % 360 - 180, "angle"),
        ("x", np.radians(wind(swing=400) % 360), "angle"),
        ("WindDir_avg", wind() + 200, "angle"),
        ("Yaw motor temp", wind() + 200, "measurement"),
        ("x", np.clip(steps([0, 352]) + RNG.normal(0, 2, ROWS), 0, None), "measurement"),
        ("x", RNG.uniform(0, 360, ROWS), "measurement"),
        ("x", np.cumsum(RNG.uniform(1, 2, ROWS)), "counter"),
        ("x", np.cumsum(RNG.random(ROWS) < 0.02) * 1.0, "counter"),
        ("Run hours", (AT / 60).round(1), "counter"),
        ("x", np.linspace(0.2, 0.7, ROWS).round(3), "measurement"),
        ("Filter dP", np.linspace(200, 260, ROWS).round(), "measurement"),
        ("x", steps([0, 1]), "state"),
        ("x", steps([1, 2, 3, 4]), "state"),
        ("Recipe", steps([110, 120, 350]), "state"),
        ("x", RNG.poisson(0.3, ROWS) * 1.0, "measurement"),
        ("x", (wind() / 30 + 8).round(), "measurement"),
        ("x", (AT // 10 == 50) * 1.0, "measurement"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_kind_is_told_from_the_readings(name, readings, kind):
    tags = complete(tsad.Dataset(plant(ROWS).assign(**{name: readings})), Plan()).tags.by_name
    assert tags.pop(name).kind == kind
    assert {tag.kind for tag in tags.values()} == {"measurement"}


def test_a_flag_that_repeats_a_flow_checks_it():
    running = steps([0, 1])
    frame = plant(ROWS).assign(running=running, pumped=running * RNG.normal(90, 2, ROWS))
    assert fit(frame).kinds["running"] == "measurement"


def test_a_kind_can_be_corrected_and_is_saved(tmp_path):
    frame = plant(ROWS).assign(vane=wind() + 200, total=np.cumsum(RNG.uniform(1, 2, ROWS)), valve=steps([40, 60]))
    fit(frame, kinds={"VANE": "angle", "total": "measurement", "valve": "state"}).save(tmp_path / "m")
    assert list(tsad.load(tmp_path / "m").kinds.values())[-3:] == ["angle", "measurement", "state"]
    for kinds, cause in [
        ({"vane": "dial"}, "no kind 'dial'"),
        ({"vane": "state"}, "3,000 values"),
        ({"x": "slow"}, "'x'"),
    ]:
        with pytest.raises(tsad.TsadError, match=cause):
            fit(frame, kinds=kinds)


@pytest.mark.parametrize("period", [2, 30])
def test_a_slow_sensor_is_monitored_and_its_silence_is_noticed(period):
    def logged(frame):
        return frame.assign(level=every(period, frame["level"]))

    monitor = fit(logged(plant(ROWS)))
    result = monitor.score(logged(with_offset(plant(ROWS, 1), "level", FAULT, 10)))
    assert told(result)[1030:1200].all() and leaders(result) == {"level"} and result.notices.empty
    silent = logged(plant(ROWS, 1))
    silent.iloc[1000:, 4] = np.nan
    assert monitor.score(silent).notices[["sensor", "kind"]].to_numpy().tolist() == [["level", "dropout"]]


def test_a_valve_logged_on_change_stays_shut_but_keeps_no_dead_feed_alive():
    monitor = fit(plant(ROWS).assign(valve=changes(steps([40, 45, 50, 55, 60]))))
    new = plant(ROWS, 1).assign(valve=changes(steps([40, 45, 50, 55, 60], 1) * ~FAULT))
    new.iloc[2500:] = np.nan
    result = monitor.score(new)
    assert told(result)[1005:1200].all() and leaders(result) == {"valve"}
    assert set(result.state[2500:]) == {"no data"}


@pytest.mark.parametrize("swing", [60, 400])
def test_a_yaw_error_shows_in_any_wind(swing):
    def turbine(seed, error):
        vane = wind(seed, swing)
        return plant(ROWS, seed).assign(vane=vane % 360, nacelle=(vane + error + RNG.normal(0, 3, ROWS)) % 360)

    result = fit(turbine(0, 0)).score(turbine(1, 30 * FAULT))
    assert told(result)[1005:1200].all() and not told(result)[:1000].any() and leaders(result) == {"nacelle"}
    apart = (result.data.frame["nacelle"] - result.expected["nacelle"] + 180) % 360 - 180
    assert apart[20:1000].abs().max() < 15 and result.expected["nacelle"].dropna().between(0, 360).all()
    assert "nacelle pointed the wrong way" in result.explain(1).sentence


def test_each_kind_is_resampled_in_its_own_way():
    frame = plant(ROWS).assign(vane=np.tile([358.0, 4], ROWS // 2), total=AT * 1.0, mode=AT // 25 % 3 * 1.0)
    plan = Plan(step="10min", kinds={"vane": "angle", "mode": "state"})
    binned = complete(tsad.Dataset(frame), plan).data.frame
    np.testing.assert_allclose(binned.iloc[:3, -3:], [[1, 9, 0], [1, 19, 0], [1, 29, 1]])


@pytest.mark.parametrize("rounded", [lambda total: total.astype("float32"), lambda total: total.round(-1)])
def test_a_total_that_loses_digits_says_so_and_is_still_seen_to_stop(rounded):
    monitor = fit(plant(ROWS).pipe(lambda frame: frame.assign(total=frame["flow"].cumsum() / 60)))
    new = plant(ROWS, 1)
    result = monitor.score(new.assign(total=rounded(2e7 + (new["flow"] * (AT < 2500)).cumsum() / 60)))
    assert told(result)[:2500].mean() < 0.005 and told(result)[2650:].all()
    assert result.notices[["sensor", "kind"]].to_numpy().tolist() == [["total", "rounded"]]


def test_a_meter_that_is_read_now_and_then_has_a_rate():
    def metered(seed, factor=1.0):
        frame = plant(ROWS, seed)
        return frame.assign(total=every(15, (frame["flow"] * factor).cumsum()))

    result = fit(metered(0)).score(metered(1, 1 + FAULT))
    assert told(result)[1030:1200].all() and not told(result)[:1000].any() and leaders(result) == {"total"}


def making(seed, lag=1):
    """The level depends on the product, and takes about `lag` rows to get there."""
    product = steps(range(4), seed, (60, 150)).astype(int)
    frame, shift = plant(ROWS, seed), pd.Series(np.array([0, 20, -20, 10])[product]).ewm(span=lag).mean().to_numpy()
    frame = frame.assign(level=frame["level"] + shift, product=np.array([*PRODUCTS.values()])[product])
    return tsad.Dataset(frame, states={"product": PRODUCTS})


@pytest.mark.parametrize("lag", [1, 12])
def test_a_mode_sets_what_is_normal_and_is_never_blamed(lag):
    new = making(1, lag)
    faulty = new.frame.assign(level=new.frame["level"] + 8 * FAULT)
    result = fit(making(0, lag)).score(replace(new, frame=faulty))
    assert told(result)[1005:1200].mean() > 0.95 and told(result)[:1000].mean() < 0.01 and leaders(result) == {"level"}
    assert (result.normal["level"] - new.frame["level"])[100:1000].abs().median() < 1.5


def test_a_new_state_is_a_finding_and_what_depends_on_it_is_not_guessed():
    new = making(1)
    new.frame.loc[FAULT, "product"] = PRODUCTS["Purple"]
    result = fit(making(0)).score(new)
    assert result.alarm[FAULT].all() and leaders(result) == {"product"}
    assert "product was in a state never seen before: “Purple”" in result.explain(1).sentence
    assert result.notices[["sensor", "kind"]].to_numpy().tolist() == [["level", "unreferenced"]]


def beyond(frame, rows, bound):
    sides = pd.DataFrame({"heat": rows.astype(np.int8)}, frame.index)
    return tsad.Dataset(frame.assign(heat=frame["heat"].mask(rows, bound)), out_of_range=sides)


@pytest.mark.parametrize("bound", [np.nan, 76.0])
def test_out_of_range_is_a_finding_unless_it_was_usual(bound):
    result = fit(plant(ROWS)).score(beyond(plant(ROWS, 1), FAULT, bound))
    assert result.alarm[FAULT].all() and leaders(result) == {"heat"} and result.notices.empty
    assert "heat was above its instrument's range" in result.explain(1).sentence
    healthy, new = (beyond(frame, frame["heat"].to_numpy() > 73, 73.0) for frame in (plant(ROWS), plant(ROWS, 1)))
    assert fit(healthy).score(new).events.empty


def test_error_words_in_a_numeric_sensor_are_missing():
    new = tsad.Dataset(
        plant(100, 1).assign(heat=state_number("Fault")), states={"heat": {"Fault": state_number("Fault")}}
    )
    result = fit(plant()).score(new)
    assert result.events.empty and list(result.notices["kind"]) == ["empty"]


def test_a_calculated_tag_is_monitored_saved_and_of_use_to_the_off_rule(tmp_path):
    calculated = {"ratio": "POWER / flow", "head (m)": "pressure * 10 + noise / 100"}
    off = "head (m) < 5 and flow < 50 for 5min"
    fit(plant(), calculated=calculated, off=off, actions={"pressure": "ignore"}).save(tmp_path / "m")
    monitor, new = tsad.load(tmp_path / "m"), plant(seed=1)
    new.iloc[300:320, :2], new.iloc[600:620, 1], new.iloc[900, 0] = 0, 0, -999
    result = monitor.score(new)
    assert monitor.preparation.plan.off == "`head (m)` < 5 and flow < 50 for 5min"
    assert np.flatnonzero(result.state == "off").tolist() == list(range(300, 325))
    assert leaders(result) == {"head (m)"} and np.isnan(result.data.frame["ratio"].iloc[900])
    assert set(monitor.score(new.drop(columns="power")).notices["sensor"]) == {"power", "ratio"}
    with pytest.raises(tsad.TsadError, match="no other sensor"):
        fit(plant(), calculated={"Flow": "flow * 2"})


def of_every_kind(seed, step):
    data, vane = making(seed, 5), wind(seed, 400)
    frame = data.frame.assign(
        heat=every(7, data.frame["heat"]),
        total=every(9, data.frame["flow"].cumsum() + 3e7 * seed).astype("float32").astype(float),
        valve=changes(steps([40, 45, 50, 55, 60], seed)),
        vane=vane % 360,
        nacelle=(vane + wind(seed + 9, 0)) % 360,
        product=changes(data.frame["product"].to_numpy()),
    )
    return replace(data, frame=frame.set_axis(pd.date_range("2025", periods=ROWS, freq=step)))


@cache
def knowing_every_kind(step):
    plan = {"calculated": {"excess": "heat - valve"}, "off": "product == 'White' and excess > 20 for 3"}
    return fit(of_every_kind(0, "1min"), step=step, **plan)


def test_retraining_keeps_the_kinds_and_learns_a_state_judged_normal():
    monitor, new = knowing_every_kind(None), of_every_kind(0, "1min")
    new.frame.index += pd.Timedelta(days=9)
    new.frame.iloc[400:460, new.sensors.index("product")] = PRODUCTS["Purple"]
    result = monitor.score(new)
    retrained = retrain(of_every_kind(0, "1min"), result, Review().judging(result.data, 400, 460, "false alarm"))
    assert retrained.kinds == monitor.kinds and "product" not in leaders(retrained.score(new))


@pytest.mark.parametrize("seed", range(1, 5))
def test_any_chunking_gives_the_batch_result(seed, tmp_path):
    rng, monitor = np.random.default_rng(seed), knowing_every_kind([None, "3min"][seed % 2])
    data = of_every_kind(seed, "1min")
    data.frame.iloc[400:403, data.sensors.index("product")] = PRODUCTS["Purple"]
    sides = pd.DataFrame({"valve": (AT == 700), "flow": (AT // 4 == 200)}, data.frame.index, dtype=np.int8)
    frame = with_offset(data.frame, "power", slice(1000, 1050), 8).mask(rng.random(data.frame.shape) < 0.01)
    data = replace(data, frame=frame, out_of_range=sides).take(np.r_[:500, 530:1300])

    def restart(stream):
        if rng.random() > 0.1:
            return stream
        stream.save(tmp_path / "stream")
        return monitor.stream(resume=tmp_path / "stream")

    result = monitor.score(data)
    assert len(result.events) > 2
    assert_same(result, *streamed(monitor.stream(), data, np.sort(rng.integers(len(data), size=60)), restart))


def test_a_flag_that_only_follows_the_day_shifts_no_sensor():
    sample = tsad.read(Path(__file__).parents[2] / "sample_data" / "plant_healthy.csv")
    monitor = tsad.fit(sample, "pca", off="SI100 < 200 for 2h")
    assert monitor.kinds["XS207"] == "state" and monitor.preparation.shifts.tags == []
