"""Tables that must be turned round, or stacked, before their columns can be given roles."""

import numpy as np
import polars as pl

from tsad_core.ingest import words
from tsad_core.ingest.cells.numbers import parse_number
from tsad_core.ingest.cells.times import is_stamp
from tsad_core.ingest.columns.time import holds_clock, holds_dates
from tsad_core.ingest.options import Choices, Question
from tsad_core.ingest.table import Table, as_text, end_to_end, is_text, is_unnamed, sample, unique_names

_FEWEST_TIMES = 20  # fewer columns than this are taken for sensors without asking


def transposed(table: Table, choices: Choices) -> Table | None:
    """Where each sensor has a row, the table with a column for each."""
    names, first = list(table.columns), next(iter(table.columns.values()))
    is_named = is_text(first) and not any(parse_number(cell) or is_stamp(cell) for cell in sample(first))
    is_dated = len(names) > 5 and all(map(is_stamp, names[-5:]))
    asked = choices.preferred("transpose")
    is_flat = len(names) >= max(_FEWEST_TIMES, 2 * len(table)) and not holds_dates(names[0], first)
    if is_flat and asked is None and not is_dated:
        is_listed = is_named and first.n_unique() == len(first) > 1
        if is_listed or all(is_unnamed(name) or parse_number(name) for name in names[1:]):
            raise Question(
                f"The table has {len(names):,} columns but only {len(table):,} rows, so each row may be a sensor. "
                "Set transpose to true or false.",
                "transpose",
                {"Each row is a sensor": {"transpose": True}, "Each column is a sensor": {"transpose": False}},
            )
    if asked is False or not (choices.given.get("transpose") or is_dated or (asked and is_flat)):
        return None
    choices.made["transpose"] = True
    choices.notes.append("Turned the table round, since each row is a sensor.")
    cells = list(table.columns.values())[is_named:]
    turned = pl.DataFrame(
        {str(n): as_text(one) if any(map(is_text, cells[:50])) else one for n, one in enumerate(cells)}
    )
    sensors = first.fill_null("").to_list() if is_named else [""] * len(table)
    times = {"time": pl.Series(names[is_named:])} if is_dated else {}
    return Table(dict(zip(unique_names([*times, *sensors]), [*times.values(), *turned.transpose()], strict=True)))


def unpaired(table: Table) -> Table | None:
    """Where each sensor has a time column of its own, and perhaps one of quality, the readings as a long table."""
    names, columns = (
        [name for name, cells in table.columns.items() if cells.count() or not is_unnamed(name)],
        table.columns,
    )
    width = next((n for n in (2, 3) if len(names) > n + 1 and holds_dates(names[n], columns[names[n]])), 0)
    if not width or any(columns[name].count() for name in names[len(names) // width * width :]):
        return None
    clocks, sensors, *qualities = (names[at : len(names) // width * width : width] for at in range(width))
    if not all(holds_dates(name, columns[name]) for name in clocks):
        return None
    if any(holds_dates(name, columns[name]) or holds_clock(columns[name]) for name in sensors):
        return None
    if not all(words.names_quality(name) for group in qualities for name in group):
        return None
    groups = zip(("time", "value", "quality"), (clocks, sensors, *qualities), strict=False)
    stacked = {role: end_to_end([columns[name] for name in group]) for role, group in groups}
    tags = pl.Series(sensors).gather(np.repeat(np.arange(len(sensors)), len(table)))
    long = Table(stacked | {"tag": tags}, table.units, table.descriptions)
    long.keep(stacked["time"].is_not_null().to_numpy())
    return long
