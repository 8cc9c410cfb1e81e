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

__all__ = [
    "FORMULA_START",
    "conditions_table",
    "events_table",
    "expected_table",
    "filled_table",
    "row_table",
    "table_bytes",
    "write_table",
]
