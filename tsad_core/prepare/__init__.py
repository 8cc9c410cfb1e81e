"""From a Dataset to the scaled, unbroken rows that a detector sees."""

lazy from tsad_core.prepare.completion import Completed, complete
lazy from tsad_core.prepare.formulas import FUNCTIONS, quoted
lazy from tsad_core.prepare.health import ACTIONS, FLAGS, check_sensors
lazy from tsad_core.prepare.kinds.tag import KINDS
lazy from tsad_core.prepare.learning import LEAST_ROWS
lazy from tsad_core.prepare.names import listed, positions, require
lazy from tsad_core.prepare.off_rule import Limit, OffRule
lazy from tsad_core.prepare.plan import Plan
lazy from tsad_core.prepare.prior import read_edges
lazy from tsad_core.prepare.timeline import (
    clock,
    describe_rows,
    nanoseconds,
    read_period,
    run_starts,
    span_rows,
    typical_step,
)

__all__ = [
    "ACTIONS",
    "FLAGS",
    "FUNCTIONS",
    "KINDS",
    "LEAST_ROWS",
    "Completed",
    "Limit",
    "OffRule",
    "Plan",
    "check_sensors",
    "clock",
    "complete",
    "describe_rows",
    "listed",
    "nanoseconds",
    "positions",
    "quoted",
    "read_edges",
    "read_period",
    "require",
    "run_starts",
    "span_rows",
    "typical_step",
]
