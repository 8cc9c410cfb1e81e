"""Results as CSV and Excel tables."""

from tsad_core.exports.tables import FORMULA_START, events_table, filled_table, row_table, table_bytes, write_table

__all__ = ["FORMULA_START", "events_table", "filled_table", "row_table", "table_bytes", "write_table"]
