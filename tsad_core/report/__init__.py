"""One HTML file for the operators, which opens offline and prints."""

lazy from tsad_core.report.cards import lengths, match_line, relation_line, sensor_rows, span, title, verdict_name
lazy from tsad_core.report.conditions import condition_line, condition_status, condition_summary, conditions_table
lazy from tsad_core.report.context import missed_faults, summary
lazy from tsad_core.report.document import MOST_CARDS, chosen_conditions, chosen_explanations, report_html, usual_events

__all__ = [
    "MOST_CARDS",
    "chosen_conditions",
    "chosen_explanations",
    "condition_line",
    "condition_status",
    "condition_summary",
    "conditions_table",
    "lengths",
    "match_line",
    "missed_faults",
    "relation_line",
    "report_html",
    "sensor_rows",
    "span",
    "summary",
    "title",
    "usual_events",
    "verdict_name",
]
