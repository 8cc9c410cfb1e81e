"""Results as CSV and Excel tables."""

from tsad_core.exports.tables import (
    FORMULA_START,
    conditions_table,
    events_table,
    expected_table,
    filled_table,
    row_table,
    table_bytes,
    write_table,
)
lazy from tsad_core.exports.snapshot import write_snapshot

__all__ = [
    "FORMULA_START",
    "conditions_table",
    "events_table",
    "expected_table",
    "filled_table",
    "row_table",
    "table_bytes",
    "write_snapshot",
    "write_table",
]
