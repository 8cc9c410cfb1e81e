"""Metrics against labels, a back-test against a maintenance log, and models side by side."""

from tsad_core.evaluate.tradeoff import distributions, tradeoff  # not lazy: the module would take the function's place
lazy from tsad_core.evaluate.backtest import back_test
lazy from tsad_core.evaluate.comparison import BASELINE, Comparison, check_rows, compare, fit_baseline
lazy from tsad_core.evaluate.failures import Failure, read_failures
lazy from tsad_core.evaluate.metrics import METRICS, alarm_metrics, alarm_totals, event_spans
lazy from tsad_core.evaluate.truth import Truth
lazy from tsad_core.evaluate.warning_times import BackTest

__all__ = [
    "BASELINE",
    "METRICS",
    "BackTest",
    "Comparison",
    "Failure",
    "Truth",
    "alarm_metrics",
    "alarm_totals",
    "back_test",
    "check_rows",
    "compare",
    "distributions",
    "event_spans",
    "fit_baseline",
    "read_failures",
    "tradeoff",
]
