"""Formulas give the right numbers, find awkward names, and can do nothing but arithmetic."""

import numpy as np
import pytest

import tsad_core as tsad
from tsad_core.ingest.cells.values import state_number
from tsad_core.prepare import formulas
from tsad_core.prepare.off_rule import Limit, OffRule, spelled_rule

NAN = np.nan
READINGS = {
    "a": np.array([1.0, 4, NAN, 0]),
    "b": np.array([2.0, 0, 3, NAN]),
    "mode": np.array([state_number(word) for word in ("Idle", "Run", "Idle", "Stopped")]),
}
AWKWARD = ["TI-204 (°C)", "flow and return", "a-b", "1st stage", "x < y", "tick`s", "min", "and", "51", "p#1", "ﬁ"]


def worked_out(text, readings=READINGS):
    return formulas.parse(formulas.spelled(text, list(readings), "a test"))(readings)


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("a - b", [-1, 4, NAN, NAN]),
        ("-A^2 + 2 * (a + 007)", [15, 6, NAN, 14]),
        ("a / b", [0.5, NAN, NAN, NAN]),
        ("1 / (1 / b)", [2, NAN, 3, NAN]),
        ("a ^ 0", [1, 1, NAN, 1]),
        ("sqrt(a - 2)", [NAN, 2**0.5, NAN, NAN]),
        ("MAX(a, b, 3) + mean(a, 1)", [4, 6.5, NAN, NAN]),
        ("wrap(a - 359)", [2, 5, NAN, 1]),
        ("a < 2 and b < 3", [1, 0, 0, NAN]),
        ("a < 2 OR b > 2", [1, 0, 1, 1]),
        ("not (a >= 4)", [1, 0, NAN, 1]),
        ("0 < a <= 1", [1, 0, NAN, 0]),
        ("mode = 'idle' or mode == \"Stopped\"", [1, 0, 1, 1]),
        ("a * 9^9^9^9", [NAN] * 4),
    ],
)
def test_worked_examples(text, values):
    np.testing.assert_allclose(worked_out(text), values)


@pytest.mark.parametrize("name", AWKWARD)
def test_any_name_can_be_used(name):
    readings = {other: np.array([float(at)]) for at, other in enumerate(["a", "b", *AWKWARD])}
    assert worked_out(f"{formulas.quoted(name)} * 2 + b", readings) == 2 * readings[name] + 1
    rule = OffRule.parse(spelled_rule(f"{name} < 5 for 3", list(readings)))
    assert (rule.limit, rule.hold) == (Limit(name, True, 5), "3")
    assert spelled_rule(f"{name} < 5 for 3", None) == spelled_rule(f"{name} < 5 for 3", list(readings))


def test_an_awkward_name_may_be_typed_bare_in_any_case():
    spelled = formulas.spelled("ti-204  (°c) - 1st stage > 2 and FLOW AND RETURN < min(min, 3)", AWKWARD, "")
    assert spelled == "`TI-204 (°C)` - `1st stage` > 2 and `flow and return` < min(min, 3)"
    assert formulas.spelled(spelled, AWKWARD, "") == spelled


@pytest.mark.parametrize(
    "text",
    [
        "open('x')",
        "a.real",
        "a[0]",
        "(lambda: a)()",
        "[a for a in b]",
        "a if b else 1",
        "(b := a)",
        "a @ b",
        "a << 99",
        "abs(a, b)",
        "min(*a)",
        "a # - b",
        "a; b",
        "a +",
        "a \0",
        "1 + 2",
        "",
        "-" * 3000 + "a",
        "(" * 1000 + "a" + ")" * 1000,
        "+".join("a" * 1900),
        "a" + " " * 5000,
        "0 < (" * 25 + "a" + ") < 1" * 25,
    ],
    ids=lambda text: repr(text[:20]),
)
def test_what_is_not_arithmetic_of_a_fair_size_is_refused(text):
    with pytest.raises(tsad.TsadError):
        formulas.parse(text)
    with pytest.raises(tsad.TsadError):
        worked_out(text)
