"""From a Dataset to the scaled, unbroken rows that a detector sees."""

lazy from tsad_core.prepare.health import ACTIONS, FLAGS, check_sensors
lazy from tsad_core.prepare.learning import LEAST_ROWS
lazy from tsad_core.prepare.names import listed, positions, require
lazy from tsad_core.prepare.plan import OffRule, Plan
lazy from tsad_core.prepare.prior import read_edges
lazy from tsad_core.prepare.timeline import clock, describe_rows, nanoseconds, run_starts, span_rows, typical_step

__all__ = [
    "ACTIONS",
    "FLAGS",
    "LEAST_ROWS",
    "OffRule",
    "Plan",
    "check_sensors",
    "clock",
    "describe_rows",
    "listed",
    "nanoseconds",
    "positions",
    "read_edges",
    "require",
    "run_starts",
    "span_rows",
    "typical_step",
]
