"""Lining up the tags of a long table, whose times need not agree."""

import numpy as np
import pandas as pd
import polars as pl

from tsad_core.errors import TsadError
from tsad_core.ingest import words
from tsad_core.ingest.cells.values import mixed_units
from tsad_core.ingest.limits import check_shape
from tsad_core.ingest.options import Choices
from tsad_core.ingest.table import Table, codes_of, distinct, is_text

_SECOND = 10**6
_ROUND_STEPS = np.array(
    [factor * 10**power for power in range(6) for factor in (1, 2, 5)]
    + [_SECOND * unit * factor for unit in (1, 60) for factor in (1, 2, 5, 10, 15, 20, 30)]
    + [_SECOND * 3600 * hours for hours in (1, 2, 3, 4, 6, 8, 12, 24)]
)
_MOST_CELLS_A_READING = 50


def tag_codes(cells: pl.Series) -> tuple[np.ndarray, list[str]]:
    """As `codes_of`, but a no-break space doesn't make another tag."""
    codes, names = codes_of(cells)
    merged, names = codes_of(pl.Series(names).str.replace_all("\xa0", " ", literal=True))
    return merged[codes], names


def rows_by_code(codes: np.ndarray) -> list[np.ndarray]:
    return np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes))[:-1])


def lined_up(times: np.ndarray, tags: list[np.ndarray], choices: Choices) -> np.ndarray:
    """Each reading's time in microseconds; moved to the nearest usual step if the tags have times of their own."""
    own = [_ascending(times[rows]) for rows in tags]
    paces = [np.quantile(np.diff(series), 0.25, method="lower") for series in own if len(series) > 1]
    if not paces or len(pd.unique(times)) <= 1.2 * max(map(len, own)):
        return times
    pace = np.quantile(paces, 0.25, method="lower")
    step = int(_ROUND_STEPS[np.argmin(np.abs(np.log(_ROUND_STEPS / pace)))])
    snapped = (times + step // 2) // step * step
    moved = int((snapped != times).sum())
    choices.count(
        moved, "reading", f"The tags have times of their own: moved {{}} to the nearest {step / _SECOND:g} s."
    )
    return snapped


def _ascending(times: np.ndarray) -> np.ndarray:
    return times if (np.diff(times) > 0).all() else np.sort(pd.unique(times))


def check_grid(rows: int, tags: int, readings: int) -> None:
    check_shape(rows, tags)
    if rows * tags > max(10**7, _MOST_CELLS_A_READING * readings):
        raise TsadError(
            f"The {tags:,} tags hardly share any times: {readings:,} readings would make a table of {rows:,} rows that "
            "is nearly empty. Check the tag column, or export all tags at one step."
        )


def hold_slow_tag(values: np.ndarray, times: np.ndarray, read: np.ndarray, runs: np.ndarray | None) -> int:
    """Carry a slow tag's readings on until the next is due, and count the cells filled.

    `read` flags the rows at which the tag reported, be it only a status word. A tag that keeps pace keeps its gaps.
    """
    rows = np.flatnonzero(read)
    if len(rows) < 3 or np.median(np.diff(rows)) < 2:
        return 0
    last = np.maximum.accumulate(np.where(read, np.arange(len(read)), -1))
    due = 1.5 * np.median(np.abs(np.diff(times[rows])))
    held = ~read & (last >= 0) & (times - times[last] < due) & ~np.isnan(values[last])
    if runs is not None:
        held &= runs == runs[last]
    values[held] = values[last[held]]
    return int(held.sum())


def describe_tags(table: Table, columns: list[str], rows_of: dict[str, np.ndarray], choices: Choices) -> None:
    """Take units and descriptions from these further columns into the table's own."""
    unused = []
    for column in columns:
        cells = table.columns[column]
        if not (is_text(cells) and (words.names_unit(column) or words.names_description(column))):
            unused += [column] if cells.count() else []
            continue
        said = {name: distinct(cells.gather(rows)) for name, rows in rows_of.items()}
        firsts = {name: texts[0] for name, texts in said.items() if texts}
        if words.names_description(column):
            table.descriptions = table.descriptions | firsts
            continue
        table.units = table.units | firsts
        if mixed := next((name for name, texts in said.items() if len(texts) > 1), None):
            raise mixed_units(mixed, said[mixed])
    choices.dropped(unused, "beside the tags and their values")
