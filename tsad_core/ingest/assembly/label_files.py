"""Labels from a file of their own: start and end times, times with a verdict, or one label for each row."""

import numpy as np
import pandas as pd
import polars as pl

from tsad_core.compute.streaks import cover
from tsad_core.errors import TsadError
from tsad_core.ingest import words
from tsad_core.ingest.cells.times import parse_times
from tsad_core.ingest.columns.labels import label_columns, label_values
from tsad_core.ingest.columns.time import find_time, holds_dates, is_date_only
from tsad_core.ingest.formats.opening import files_in, whole_table
from tsad_core.ingest.options import Choices, Question
from tsad_core.ingest.table import as_text, end_to_end, is_unnamed


class LabelsFile:
    def __init__(self, path: str) -> None:
        try:
            self.table = whole_table(files_in(path)[0], Choices({}))
        except TsadError as error:
            raise TsadError(f"In the labels file: {error}") from error
        self.table.keep(np.any([cells.is_not_null().to_numpy() for cells in self.table.columns.values()], axis=0))
        starts = [name for name in self.table.columns if words.names_start(name)]
        ends = [name for name in self.table.columns if words.names_end(name)]
        dated = [name for name, cells in self.table.columns.items() if holds_dates(name, cells)]
        self.spans = bool(starts and ends) or len(dated) > 1
        self.times = [starts[0], ends[0]] if starts and ends else dated[:2]
        if dated and not self.spans:
            self.times = find_time(self.table, Choices({}))

    @property
    def by_row(self) -> bool:
        return not self.times

    def for_rows(self, count: int) -> np.ndarray:
        """Labels in the order of the data file's own rows."""
        name = self._verdicts() or ""
        cells = self.table.columns.get(name, pl.Series(dtype=pl.Float64))
        if len(cells) == count - 1 and (words.says_healthy(name) or words.says_faulty(name)):
            cells = end_to_end([pl.Series([name]), cells])  # the first word was taken for a header
        if len(cells) != count:
            raise TsadError(
                f"The labels file has {len(cells):,} labels, but the data has {count:,} rows. "
                "Give one label for each row, or the start and end time of each fault."
            )
        return label_values(name, cells)

    def for_index(self, index: pd.Index, choices: Choices) -> np.ndarray:
        at, edges = self._aligned(index, choices)
        if not self.spans:
            name = self._verdicts()
            if name is None:
                return _marked(at, edges, choices)
            labels = pd.Series(label_values(name, self.table.columns[name])).groupby(edges).max().reindex(at)
            choices.count(int(labels.isna().sum()), "row", "The labels file says nothing of {}.")
            return labels.to_numpy()
        starts, ends = np.split(edges, 2)
        if (ends < starts).any():
            raise TsadError(f"In the labels file, fault {np.argmax(ends < starts) + 1} ends before it starts.")
        if at.dtype.kind == "M" and all(is_date_only(self.table.columns[name]) for name in self.times):
            ends = ends + np.timedelta64(1, "D") - np.timedelta64(1, "us")
        order = np.argsort(at, kind="stable")
        bounds = np.column_stack([at[order].searchsorted(starts), at[order].searchsorted(ends, "right")])
        choices.count(int((bounds[:, 0] == bounds[:, 1]).sum()), "labelled fault", "Found no rows for {}.")
        labels = np.empty(len(at))
        labels[order] = cover(bounds, len(at))
        return labels

    def _verdicts(self) -> str | None:
        others = [name for name in self.table.columns if name not in self.times and self.table.columns[name].count()]
        unnamed_or_alone = others[-1:] if len(others) == 1 or all(map(is_unnamed, others[:-1])) else []
        return next(iter(label_columns(self.table) + unnamed_or_alone), None)

    def _aligned(self, index: pd.Index, choices: Choices) -> tuple[np.ndarray, np.ndarray]:
        """The data's times and the file's, on one clock. Data without times is labelled by row number, from 0."""
        columns = {name: self.table.columns[name] for name in self.times}
        cells = end_to_end(list(columns.values())) if self.spans else columns[self.times[0]]
        if not isinstance(index, pd.DatetimeIndex):
            rows = as_text(cells).cast(pl.Int64, strict=False)
            if rows.has_nulls():
                raise TsadError("The data has no times, so the labels file must give row numbers, counted from 0.")
            return np.arange(len(index)), rows.to_numpy()
        try:
            hints = Choices({}, {"day_first": choices.made.get("day_first")})
            times = parse_times({"time": cells} if self.spans else columns, hints)
        except Question as question:
            raise Question(f"In the labels file: {question}", question.option, question.answers) from question
        if times.hasnans:
            stray = as_text(cells)[int(times.isna().argmax())] or ""
            raise TsadError(f"In the labels file, '{stray}' is not a time. Give each fault a start and an end time.")
        if index.tz is None or times.tz is None:
            return index.tz_localize(None).to_numpy(), times.tz_localize(None).to_numpy()
        return index.tz_convert(None).to_numpy(), times.tz_convert(None).to_numpy()


def _marked(at: np.ndarray, times: np.ndarray, choices: Choices) -> np.ndarray:
    """Labels from a bare list of times. One between two rows marks the earlier."""
    ordered = np.sort(at)
    inside = times[(times >= ordered[0]) & (times <= ordered[-1])]
    choices.count(len(times) - len(inside), "labelled time", "Found no rows for {}.")
    choices.count(int((~np.isin(inside, at)).sum()), "labelled time", "Took the row just before for {} between rows.")
    return np.isin(at, ordered[ordered.searchsorted(inside, "right") - 1]).astype(float)
