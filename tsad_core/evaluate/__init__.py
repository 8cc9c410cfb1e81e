"""Metrics, and models side by side."""

from tsad_core.evaluate.tradeoff import distributions, tradeoff  # not lazy: the module would take the function's place
lazy from tsad_core.evaluate.comparison import BASELINE, Comparison, check_rows, compare, fit_baseline
lazy from tsad_core.evaluate.metrics import METRICS, alarm_metrics, alarm_totals, event_spans
lazy from tsad_core.evaluate.truth import Truth

__all__ = [
    "BASELINE",
    "METRICS",
    "Comparison",
    "Truth",
    "alarm_metrics",
    "alarm_totals",
    "check_rows",
    "compare",
    "distributions",
    "event_spans",
    "fit_baseline",
    "tradeoff",
]
