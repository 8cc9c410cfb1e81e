import numpy as np
import pandas as pd
import pytest

from tsad_core.errors import TsadError
from tsad_core.ingest import Question, carry_over, read, split_machines

TIMES = pd.date_range("2025-03-11", periods=12, freq="min")
SECOND = pd.Timedelta(seconds=1)


@pytest.mark.parametrize(
    "header", ["time,tag,value", "Zeit,Messstelle,Wert", "time,label,value", "time,what,how much", "t,sensor_id,v"]
)
def test_long_table(read_text, header):
    data = read_text(header, *(f"{time},{tag},{row}.5" for row, time in enumerate(TIMES) for tag in "ab"))
    assert data.sensors == ["a", "b"]
    assert data.frame["b"].tolist() == [row + 0.5 for row in range(12)]


def test_each_tag_has_its_own_kind_unit_and_quality(read_text):
    data = read_text(
        "Time,Tag,Value,Unit,Quality",
        f"{TIMES[0]},heat,1.5,degC,Good",
        f"{TIMES[0]},pump,Running,,Good",
        f"{TIMES[1]},heat,0,degC,Bad",
        f"{TIMES[1]},pump,Stopped,,Good",
    )
    np.testing.assert_array_equal(data.frame, [[1.5, 1], [np.nan, 0]])
    assert data.units == {"heat": "degC"}


def test_stray_times_make_no_huge_grid(read_text):
    jitter = np.random.default_rng(0).uniform(-3, 3, (12, 40)).round(3)
    rows = (f"{time + jitter[row, tag] * SECOND},s{tag},{row}" for row, time in enumerate(TIMES) for tag in range(40))
    data = read_text("time,tag,value", *rows)
    assert list(data.frame.index) == list(TIMES)
    assert (np.arange(12) == data.frame.to_numpy().T).all()


def test_tags_that_never_meet_are_refused(read_text):
    times = pd.date_range("2025-01-01", periods=8000, freq="min")
    with pytest.raises(TsadError, match="hardly share any times"):
        read_text("time,tag,value", *(f"{time},s{row // 2},1" for row, time in enumerate(times)))


def test_slow_tags_are_held_but_gaps_stay(read_text):
    fast = [f"{time},fast,{row}" for row, time in enumerate(TIMES) if row != 4]
    data = read_text("time,tag,value", *fast, *(f"{TIMES[row]},slow,{row}" for row in (0, 4, 8)))
    assert data.frame["slow"].tolist() == [0] * 4 + [4] * 4 + [8] * 4
    assert np.isnan(data.frame["fast"].iloc[4])
    assert "Filled 9 cells of slower tags with their latest reading." in data.notes


def test_a_tag_logged_on_change_holds_and_a_slow_one_that_dies_does_not(read_text):
    times = pd.date_range("2025-03-11", periods=200, freq="min")
    reports = {"fast": range(200), "slow": range(0, 100, 5), "valve": [0, 1, 2, 3, 4, 5, 40, 41, 42, 43, 44, 90, 91]}
    data = read_text("time,tag,value", *(f"{times[row]},{tag},{row}" for tag in reports for row in reports[tag]))
    assert data.on_change == ["valve"]
    assert data.frame["valve"].iloc[[39, 89, 199]].tolist() == [5, 44, 91]
    assert data.frame["slow"].isna().tolist() == [False] * 103 + [True] * 97


@pytest.mark.parametrize("header", ["long_v,dbl_v,str_v", "IntValue,FloatValue,StringValue"])
def test_a_value_column_for_each_type(read_text, header):
    cells = {"count": "7,,", "heat": ",1.5,", "pump": ",,Running"}
    data = read_text(f"time,tag,{header}", *(f"{time},{tag},{cells[tag]}" for time in TIMES for tag in cells))
    assert data.frame.iloc[0].to_dict() == {"count": 7, "heat": 1.5, "pump": 1}


def test_ids_beside_a_single_value_may_be_its_tags(read_text):
    lines = ["time,device,value", *(f"{time},{name},1.5" for time in TIMES for name in ("flow", "heat"))]
    with pytest.raises(Question) as caught:
        read_text(*lines)
    assert read_text(*lines, **caught.value.answers["They are sensors of one machine"]).sensors == ["flow", "heat"]


def test_a_time_column_for_each_sensor(read_text):
    data = read_text("time,a,time,b", *(f"{TIMES[row]},{row},{TIMES[row + 1]},{row + 1}" for row in range(11)))
    np.testing.assert_array_equal(data.frame["b"], [np.nan, *range(1, 12)])
    np.testing.assert_array_equal(data.frame["a"], [*range(11), np.nan])


def test_long_table_on_elapsed_time(read_text):
    data = read_text("time,tag,value", *(f"{row / 2},{tag},{row}" for row in range(5) for tag in "ab"))
    assert data.frame.to_dict("list") == {"a": [0, 1, 2, 3, 4], "b": [0, 1, 2, 3, 4]}


def test_a_tag_can_be_dropped(read_text):
    assert read_text("time,tag,value", *(f"{TIMES[0]},{tag},1" for tag in "abc"), drop="a,C").sensors == ["b"]


def fleet(column="asset", ids=("p1", "p2"), lag=0):
    rows = (
        f"{time + n * lag * SECOND},{name},{n},{row}" for row, time in enumerate(TIMES) for n, name in enumerate(ids)
    )
    return [f"time,{column},x,z", *rows]


@pytest.mark.parametrize(
    "lines",
    [fleet(), fleet("where"), fleet("where", lag=7), fleet("unit", ("7", "8")), fleet("device_id", ("007", "008"), 7)],
)
def test_ids_are_never_mixed_silently(read_text, lines):
    with pytest.raises(Question, match=lines[0].split(",")[1]) as caught:
        read_text(*lines)
    first, second, runs, _ = (read_text(*lines, **answer) for answer in caught.value.answers.values())
    assert first.frame.to_dict("list") == {"x": [0] * 12, "z": list(range(12))}
    assert second.frame["x"].tolist() == [1] * 12
    assert second.runs is None
    assert runs.frame["x"].tolist() == [0] * 12 + [1] * 12
    assert runs.runs.tolist() == [lines[1].split(",")[1]] * 12 + [lines[2].split(",")[1]] * 12


def test_runs_without_times(read_text):
    data = read_text("unit,x", *(f"{unit},{row}.5" for unit in (1, 2) for row in range(3)), runs=True)
    assert data.runs.tolist() == ["1"] * 3 + ["2"] * 3


def test_machine_is_remembered_where_it_fits(read_text):
    remembered = carry_over(read_text(*fleet(), machine="p2").options)
    assert read_text(*fleet(), remembered=remembered).frame["x"].tolist() == [1] * 12
    assert len(read_text(*fleet(ids=["p9"]), remembered=remembered)) == 12
    with pytest.raises(TsadError, match="'p1', 'p2'"):
        read_text(*fleet(), machine="p9")


LONG_FLEET = ["time,host,metric,value", *(f"{t},{h},{m},1" for t in TIMES for h, m in ["pa", "pb", "qb", "qc"])]


@pytest.mark.parametrize("lines", [fleet(), LONG_FLEET])
def test_split_machines_equals_narrowing(saved, lines):
    path = saved("\n".join(lines))
    machines = dict(split_machines(path))
    assert len(machines) == 2
    for name, data in machines.items():
        assert data.frame.equals(read(path, machine=name).frame)
        assert data.frame.equals(read(path, **data.options).frame)
