import pickle

import numpy as np
import pytest

from tsad_core.ingest import Question, carry_over

NAN = np.nan


@pytest.fixture
def column(read_text):
    def read_cells(cells, name="x", separator="\t", **options):
        rows = (f"2025-03-11 00:{minute:02}{separator}{cell}{separator}7" for minute, cell in enumerate(cells))
        return read_text(separator.join(["time", name, "other"]), *rows, **options)

    return read_cells


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1.234,5", "1.234", "12"], [1234.5, 1234, 12]),
        (["1,234.5", "1,234", "12"], [1234.5, 1234, 12]),
        (["1 234,5", "1\xa0234,5", "1'234,5"], [1234.5] * 3),
        (["1,23,456.5", "1"], [123456.5, 1]),
        (["−1.5", "(2.5)", "3.5-", "+4.5"], [-1.5, -2.5, -3.5, 4.5]),
        (["1,5E+03", "1,5"], [1500, 1.5]),
        (["1.5D+03", "1.5"], [1500, 1.5]),
        (["5%", "6.5 %", "0"], [5, 6.5, 0]),
        (["1.5", "Off", "Bad Input", "-", "1.#QNAN", "1e999", "2.5", "3.5"], [1.5, *[NAN] * 5, 2.5, 3.5]),
        (["Shutdown", "Shutdown", "Shutdown", "1.5"], [NAN, NAN, NAN, 1.5]),
        (["Bad Input", "Bad Input"], [NAN, NAN]),
        (["1000000000.000001", "1000000000.000002"], [1000000000.000001, 1000000000.000002]),
        (["1000000000,000001", "1000000000,000002"], [1000000000.000001, 1000000000.000002]),
        (["Running", "STOPPED", "I/O Timeout", "running"], [1, 0, NAN, 1]),
        (["TRUE", "false", "1"], [1, 0, 1]),
    ],
)
def test_values(column, cells, values):
    np.testing.assert_array_equal(column(cells).frame["x"], values)


@pytest.mark.parametrize("cells", [["1,234", "987"], ["1.234", "987"]])
def test_asks_for_the_decimal_mark(column, cells):
    with pytest.raises(Question) as caught:
        column(cells, separator=";")
    question = pickle.loads(pickle.dumps(caught.value))
    assert question.option == "decimal"
    assert cells[0] in str(question)
    firsts = {column(cells, separator=";", **answer).frame["x"].iloc[0] for answer in question.answers.values()}
    assert firsts == {1.234, 1234}


def test_another_column_settles_the_mark(read_text):
    assert read_text("a;b", "1.234;0,5", "987;1,5").frame["a"].tolist() == [1234, 987]


@pytest.mark.parametrize("cells", [["1.5 GiB", "900 MiB"], ["950", "1.2 K"]])
def test_mixed_units_can_be_left_out(column, cells):
    with pytest.raises(Question, match="'x'") as caught:
        column(cells)
    (answer,) = caught.value.answers.values()
    assert column(cells, **answer).sensors == ["other"]


def test_states_keep_their_numbers_from_file_to_file(column):
    first = column(["Heating", "Cooling", "Idle"] * 2 + ["Idle"] * 3)
    heating, cooling, idle = first.frame["x"].iloc[:3]
    assert len({heating, cooling, idle}) == 3
    assert column(["Idle", "Idle", "Cooling", "Cooling"]).frame["x"].tolist() == [idle, idle, cooling, cooling]
    assert column(["Heating"] * 3, remembered=carry_over(first.options)).frame["x"].tolist() == [heating] * 3
    assert column(["Stopped"] * 3).frame["x"].tolist() == [0] * 3


@pytest.mark.parametrize("cells", [["Plant A"] * 4, ["oiled", "", "", "", "", "new seal"]])
def test_text_is_no_sensor(column, cells):
    data = column(cells)
    assert data.sensors == ["other"]
    assert data.notes == ("Left out 1 column of text: 'x'.",)


@pytest.mark.parametrize(
    ("name", "cells", "labels"),
    [
        ("Label", ["0", "1", "-999", ""], [0, 1, NAN, NAN]),
        ("is_anomaly", ["False", "True"], [0, 1]),
        ("Normal/Attack", ["Normal", "A ttack"], [0, 1]),
        ("faultNumber", ["0", "4"], [0, 1]),
        ("anomaly", ["1", "-1"], [0, 1]),
        ("Attack LABLE (1:No Attack, -1:Attack)", ["1", "1"], [0, 0]),
        ("machine_status", ["NORMAL", "BROKEN", "RECOVERING"], [0, 1, 1]),
        ("machine_status", ["NORMAL", "NORMAL"], [0, 0]),
        ("fault", ["", "leak", ""], [0, 1, 0]),
        ("label", ["walking", "sitting"], [NAN, NAN]),
        ("class", ["0", "1"] * 5, [0, 1] * 5),
    ],
)
def test_labels_are_never_sensors(column, name, cells, labels):
    data = column(cells, name)
    assert data.sensors == ["other"]
    np.testing.assert_array_equal(data.labels, labels)


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("status", ["0", "1"] * 5),
        ("status", ["Running", "Stopped", "Fault"]),
        ("target", ["3.5", "2", "5"] * 4),
        ("fault_current", ["0", "1"]),
        ("anomaly", ["0.25", "-0.5"]),
        ("cycles", ["1", "2", "3", "4"]),
        ("index", ["3", "9", "4", "4"]),
        ("T", ["20.5", "20.7", "21.4", "21.5"]),
        ("pump", ["0", "0", "1", "1"]),
        ("pump", ["Auto", "Auto", "Manual", "Auto"]),
        ("motor", ["1450", "1450", "1450", "1450"]),
    ],
)
def test_a_name_alone_takes_no_sensor_away(column, name, cells):
    data = column(cells, name)
    assert data.sensors == [name, "other"]
    assert data.labels is None


def test_a_class_of_codes_is_a_question(column):
    with pytest.raises(Question, match="102") as caught:
        column(codes := ["0", "2", "102"] * 4, "class")
    label, sensor, dropped = (column(codes, "class", **answer) for answer in caught.value.answers.values())
    assert (label.labels.tolist(), sensor.sensors, dropped.sensors) == ([0, 1, 1] * 4, ["class", "other"], ["other"])
    assert column(codes, "class", remembered=carry_over(sensor.options)).sensors == ["class", "other"]


@pytest.mark.parametrize("name", ["Lube", "Lube status"])
@pytest.mark.parametrize(("usual", "new"), [("Normal", "Fault"), ("OK", "Error"), ("Auto", "Tripped")])
def test_a_state_that_never_changed_is_kept_and_a_new_one_is_named(column, name, usual, new):
    healthy, later = column([usual] * 6, name), column([usual] * 4 + [new] * 2, name)
    assert healthy.states == {name: {usual: healthy.frame[name].iloc[0]}}
    assert later.states[name] == healthy.states[name] | {new: later.frame[name].iloc[-1]}
    assert column([usual] * 6, name, states="none").sensors == ["other"]


@pytest.mark.parametrize("numbers", [[1.5, 2.5], [1400, 1400]])
def test_many_words_among_few_numbers_are_missing(column, numbers):
    data = column(["Störung", "Ungültig", "Fehler", "Wartung", "Aus"] * 3 + numbers)
    np.testing.assert_array_equal(data.frame["x"], [NAN] * 15 + numbers)


def test_a_reading_beyond_the_range_is_evidence(column):
    data = column(["12.5", ">150", "< 0.1", "Over Range", "-OVER", "Under range", "Bad", "≥ 150"])
    np.testing.assert_array_equal(data.frame["x"], [12.5, 150, 0.1, NAN, NAN, NAN, NAN, 150])
    assert data.out_of_range.to_dict("list") == {"x": [0, 1, -1, 1, -1, -1, 0, 1]}
    assert data.take(slice(2, 4)).out_of_range["x"].tolist() == [-1, 1]
    assert column(["Over Range"] * 3).out_of_range["x"].all()


def test_label_overrides(column):
    assert column(["0", "1"], "fault", label="none").sensors == ["fault", "other"]
    assert column(["0", "1"], "trip", label="TRIP").labels.tolist() == [0, 1]


def test_changepoint_and_second_labels_are_left_out(read_text):
    assert read_text("a,anomaly,attack,changepoint", "1.5,0,0,0", "2.5,1,1,1").sensors == ["a"]


@pytest.mark.parametrize(("good", "bad"), [("Good", "Bad"), ("192", "24")])
def test_bad_quality_is_missing(read_text, good, bad):
    data = read_text("a,a quality", f"1.5,{good}", f"0,{bad}", f"2.5,{good}")
    np.testing.assert_array_equal(data.frame, [[1.5], [NAN], [2.5]])


def test_answers_keep_what_was_left_out_before(read_text):
    with pytest.raises(Question) as caught:
        read_text("a,b,c", "1 kW,1 GiB,1.5", "9 W,9 MiB,2.5", drop="a")
    assert list(caught.value.answers.values()) == [{"drop": ["a", "b"]}]


def test_unfitting_hints_take_no_sensor_away(read_text):
    assert read_text("value,b", "1.5,2", "2.5,3", remembered={"tag": "tag", "value": "value"}).sensors == ["value", "b"]
