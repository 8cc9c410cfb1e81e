"""A database as a Source: windows of time, one after another, through the same assembler as a file's rows."""

import re
from datetime import UTC, date, datetime, time
from itertools import repeat

import numpy as np
import pandas as pd
import polars as pl

from tsad_core.databases.backend import TAG, TIME, VALUE, Backend, Selection, microseconds
from tsad_core.dataset import Dataset
from tsad_core.errors import TsadError
from tsad_core.ingest.assembly.summer_time import may_come_twice
from tsad_core.ingest.options import NONE, Remembered
from tsad_core.ingest.sources.pieces import PieceReader
from tsad_core.ingest.sources.source import Cursor
from tsad_core.ingest.table import Table

type Moment = str | date | datetime

_HOUR = 3600 * 10**6
_FIRST_WIDTH = 6 * _HOUR
_WINDOW_CELLS = 1_000_000  # about a second's work and 200 MB
_GROWTH = 16
_LONG_SILENCE = 1000  # windows: what comes after it may be far denser
_AHEAD = 24 * _HOUR  # more than any two time zones' clocks differ in one plant
_RECHECKED_ROWS = 10
_REMEMBERED = ("states", "on_change", "tag_step", "time_zone")  # a model's other choices are about its file's layout
_NEVER = 2**62


class DatabaseSource(PieceReader):
    """Rows that are held back stay in the database and are asked for again, so the cursor is small."""

    def __init__(
        self,
        backend: Backend,
        selection: Selection,
        since: Moment | None = None,
        until: Moment | None = None,
        cursor: Cursor | None = None,
        remembered: Remembered = None,
    ) -> None:
        settings, cursor = backend.settings, cursor or {}
        hints = {name: remembered[name] for name in _REMEMBERED if remembered and remembered.get(name) is not None}
        hints["on_change"] = sorted({*hints.get("on_change", ()), *settings.on_change}) if backend.long else None
        hints |= {"time": TIME, "id": NONE} | ({"tag": TAG, "value": VALUE} if backend.long else {"tag": NONE})
        super().__init__(hints, cursor=cursor, time_zone=settings.time_zone or None)
        self._backend, self._selection = backend, selection
        self._since, self._until = since if since == "now" else _timestamp(since), _timestamp(until, end=True)
        self._start: int | None = cursor.get("start")  # the first time that has not been given
        self._recent: list[int] | None = cursor.get("recent")  # a time shortly before that, and the readings since
        self._ahead: int | None = cursor.get("ahead")  # the reading from the future that has been reported
        self._was_empty: bool = cursor.get("was_empty", False)  # so all that it holds has come since "now"
        self._frontier, self._width = -_NEVER, _FIRST_WIDTH  # where the next window's new part begins, and its length
        self._columns: list[str] = []
        self.finished = False
        self.behind = False  # whether more rows are known to be waiting

    @property
    def cursor(self) -> Cursor:
        self.arrivals.waiting = Table({})
        return super().cursor | {
            "start": self._start,
            "recent": self._recent,
            "ahead": self._ahead,
            "was_empty": self._was_empty,
        }

    def read(self) -> Dataset | None:
        if self.finished:
            return None
        self.behind = False
        if self._start is None:
            self._start = self._beginning()
        if self._start is None or self._backend.has_zone() is None:
            self.finished = self._until is not None
            return None
        rows, behind = self._window(self._start)
        last, times = self._until is not None and not behind, microseconds(rows[TIME])
        given = int(times.searchsorted(self._start))
        self._count_late(rows[:given])
        wait = 0 if last else self._backend.settings.microseconds("wait")
        fresh = rows[given : int(times.searchsorted(times[-1] - wait, "right"))] if len(rows) else rows
        data = self._assembled(fresh, rows, last) if len(fresh) else Dataset(pd.DataFrame())
        self.finished, self.behind = last, behind
        return data if len(data) or behind else None

    def share_done(self, first: pd.Timestamp) -> float:
        """Of the time from `first` until `until` or now."""
        began, end = self._moment(first), min(self._moment(self._until) if self._until else _NEVER, self._now())
        return 1.0 if self.finished else min(1.0, max(0.0, (self._frontier - began) / max(1, end - began)))

    def _beginning(self) -> int | None:
        """None while the table is empty. "Now" is just after the newest reading, whatever the database's clock."""
        backend, selection = self._backend, self._selection
        if backend.has_zone() is not None and isinstance(self._since, pd.Timestamp):
            return self._moment(self._since)
        if self._since == "now" and not self._was_empty and (last := backend.last(selection, self._now())) is not None:
            return last + 1
        first, self._was_empty = backend.first(selection, None), True
        return None if first is None else min(first, self._now())

    def _window(self, start: int) -> tuple[pl.DataFrame, bool]:
        """The readings up to the next window's end, in time order, and whether more follow."""
        backend, frontier, width, now = self._backend, max(self._frontier, start), self._width, self._now()
        until = _NEVER if self._until is None else self._moment(self._until) + 1
        stop = min(frontier + width, max(frontier, now) + _AHEAD, until)
        self._frontier, self._width = start, _FIRST_WIDTH  # should the query be too large to succeed
        rows = backend.rows(self._selection, self._recent[0] if self._recent else start, stop)
        rows = rows if rows[TIME].is_sorted() else rows.sort(TIME)
        newest = max(frontier, int(microseconds(rows[TIME])[-1])) if len(rows) else frontier
        if stop == until or stop - newest < width / 10:
            following: int | None = stop
        elif until == _NEVER and stop > now and len(rows) and microseconds(rows[TIME])[-1] >= start:
            following = None  # a feed that is up to date needs only one query
        else:
            following = backend.first(self._selection, stop)
        if following is None or following >= until:
            self._frontier = max(newest, min(stop, now))
        elif following > max(newest, now) + _AHEAD:  # it would hide every true reading until then
            if following != self._ahead:
                far = pd.Timestamp(following, unit="us")
                self.choices.losses.append(f"Left out the readings dated far ahead of the rest, from {far}.")
            self._frontier, self._ahead = newest, following
        else:
            self._frontier = following
            if following - stop < _LONG_SILENCE * width:
                cells = len(rows) * (1 if backend.long else rows.width)
                self._width = max(1000, int(width * min(_GROWTH, _WINDOW_CELLS / max(1, cells))))
            return rows, True
        return rows, False

    def _count_late(self, given: pl.DataFrame) -> None:
        """More readings at the latest times given than were there before have come too late."""
        if self._recent and len(given) > self._recent[1] and (late := self._distinct(given) - self._recent[1]) > 0:
            advice = "Set the source's wait to allow for that."
            self.choices.lose(late, "reading", f"Skipped {{}} that came after later ones. {advice}")
            self._recent = [self._recent[0], self._recent[1] + late]

    def _assembled(self, fresh: pl.DataFrame, rows: pl.DataFrame, last: bool) -> Dataset:
        self._refuse_mixed(rows)
        if self.latest is None and self._since is not None:
            fresh = pl.concat([*self._standing(fresh), fresh], how="vertical_relaxed")
        self._assembler.learnt &= fresh.columns == self._columns  # a wide table may gain a sensor
        self._columns = fresh.columns
        self.arrivals.waiting, self.arrivals.overlapping = Table({}), True
        data = self._rows(Table(fresh.to_dict()), last)
        if len(data):
            self._start, times = self._moment(data.frame.index[-1]) + 1, microseconds(rows[TIME])
            given = int(times.searchsorted(self._start))
            since = int(times[max(0, given - _RECHECKED_ROWS * (data.frame.shape[1] if self._backend.long else 1))])
            self._recent = [min(since, self._start), self._distinct(rows[int(times.searchsorted(since)) : given])]
        return data

    def _standing(self, fresh: pl.DataFrame) -> list[pl.DataFrame]:
        """For each tag that is logged on change, the reading that still held at the first time."""
        first, found = fresh[TIME][:1], []
        for tag in self.choices.preferred("on_change") or ():
            own, wanted = Selection((tag,), self._selection.machine), tag in (self._selection.tags or [tag])
            if wanted and (changed := self._backend.last(own, int(microseconds(first)[0]) + 1)) is not None:
                found.append(self._backend.rows(own, changed, changed + 1).with_columns(pl.lit(first).first()))
        return found

    def _refuse_mixed(self, rows: pl.DataFrame) -> None:
        """Averaging several machines would give a wrong result in silence. A correction or summer time is not that."""
        own = (rows.filter(rows[TAG] == rows[TAG][-1]) if self._backend.long else rows).tail(10_000)
        if np.diff(microseconds(own[TIME])).all():
            return
        times, counts = np.unique(own.unique()[TIME].to_numpy(), return_counts=True)
        clashes = sum(not may_come_twice(hour) for hour in times[counts > 1].astype("datetime64[h]").tolist())
        if clashes > max(2, len(times) / 2):
            raise TsadError(
                f"The source '{self._backend.settings.name}' has several readings of one tag at the same times, so "
                "it seems to hold several machines. Give it an id that tells them apart."
            )

    def _distinct(self, rows: pl.DataFrame) -> int:
        return len(
            set(zip(microseconds(rows[TIME]).tolist(), rows[TAG] if self._backend.long else repeat(0), strict=False))
        )

    def _moment(self, time: pd.Timestamp) -> int:
        """In the backend's terms. Where only one of the two has a zone, the other is in `time_zone`, or else UTC."""
        zone, zoned = self.choices.preferred("time_zone") or "UTC", self._backend.has_zone()
        if zoned and time.tz is None:
            time = time.tz_localize(zone, ambiguous=True, nonexistent="shift_forward")
        elif not zoned and time.tz is not None:
            time = time.tz_convert(zone).tz_localize(None)
        return int(time.as_unit("us").asm8.view("i8"))

    def _now(self) -> int:
        """A database that names no zone may keep UTC or this computer's time: the later of the two."""
        now = self._moment(pd.Timestamp.now(UTC))
        unknown = not (self._backend.has_zone() or self.choices.preferred("time_zone"))
        return max(now, self._moment(pd.Timestamp.now())) if unknown else now


def _timestamp(moment: Moment | None, end: bool = False) -> pd.Timestamp | None:
    """A bare date as an end covers its whole day. Text must be ISO, which can't be read in two ways."""
    if isinstance(moment, str):
        try:
            moment = (date if re.fullmatch(r"\d{4}-\d\d-\d\d", moment) else datetime).fromisoformat(moment)
        except ValueError:
            raise TsadError(f"Write the time '{moment}' as 2025-03-11 or 2025-03-11 08:00.") from None
    if moment is None or isinstance(moment, datetime):
        return moment and pd.Timestamp(moment)
    if not isinstance(moment, date):
        raise TsadError(f"A period's start and end must be times, not {moment!r}.")
    return pd.Timestamp(datetime.combine(moment, time.max if end else time.min))
