"""A named database, as users hold it."""

import tomllib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from datetime import datetime
from functools import cached_property
from pathlib import Path

from tsad_core.databases.backend import Backend, Selection
from tsad_core.databases.joining import continued, end_to_end, resampled
from tsad_core.databases.settings import Settings, with_environment
from tsad_core.databases.source import DatabaseSource, Moment
from tsad_core.dataset import Dataset
from tsad_core.errors import TsadError
from tsad_core.ingest.limits import check_shape
from tsad_core.ingest.options import Remembered, listed
from tsad_core.ingest.sources.source import Cursor
from tsad_core.prepare import timeline
from tsad_core.progress import Progress, Reporter
from tsad_core.storage.files import expanded
lazy from tsad_core.databases.postgres import PostgresTable
lazy from tsad_core.databases.prometheus import Prometheus
lazy from tsad_core.databases.sql import SqlTable

_REFETCHED_ROWS = 10  # so that a slower tag's reading carries over the seam
_LAYOUT = ("time", "tag", "value", "id")  # the names that a backend gives its columns say nothing of a later file


def read_sources(path: str | Path) -> dict[str, Database]:
    """The databases that a TOML file names in its [sources.NAME] tables. Nothing connects until it is used.

    >>> plant = read_sources("plant.toml")["plant"]  # doctest: +SKIP
    """
    file, found = expanded(path).resolve(), {}
    try:
        sources = tomllib.loads(file.read_text("utf-8-sig")).get("sources", {})
    except (OSError, ValueError) as error:
        raise TsadError(f"Could not read {path}: {getattr(error, 'strerror', error)}.") from None
    for name, keys in sources.items() if isinstance(sources, dict) else [("NAME", None)]:
        try:
            found[name] = Database(Settings.parse(name, file.parent, keys))
        except TsadError as error:
            raise TsadError(f"{path}, [sources.{name}]: {error}") from None
    return found


def named_source(path: str | Path, name: str) -> Database:
    """One of `read_sources(path)`."""
    if name not in (sources := read_sources(path)):
        raise TsadError(f"{Path(path).name} has no source '{name}'. It has {listed(list(sources)) or 'none'}.")
    return sources[name]


class Database:
    """One table, or one Prometheus server, read-only. It is safe to share between threads."""

    def __init__(self, settings: Settings) -> None:
        self.name, self._settings = settings.name, settings
        self.id = settings.id or None  # the column or label that names the machine, if it holds several

    def tags(self, machine: str | None = None) -> list[str]:
        """The names of its sensors, or of one machine's."""
        return self._backend.tags(None if machine is None else self._selection(None, machine).machine)

    def machines(self) -> list[str]:
        """The values of `id`; none if it has no `id`."""
        return self._backend.machines() if self.id else []

    def read(
        self,
        tags: Iterable[str] | None = None,
        *,
        machine: str | None = None,
        since: Moment | None = None,
        until: Moment | None = None,
        step: str | None = None,
        earlier: Dataset | None = None,
        progress: Callable[[Progress], None] | None = None,
        cancel: Callable[[], bool] | None = None,
    ) -> Dataset:
        """A period's readings, with a row for each time and a column for each tag.

        `tags` are by default all. `machine` is needed if the source has an `id`. `since` and `until` are both included,
        and are times, or text such as "2025-03-11" or "2025-03-11 08:00". `step`, such as "10min", gives means
        over that long. `earlier` is what the same call gave before: only newer rows are then fetched, and added to it.
        `progress` and `cancel` are as for `fit`.

        >>> healthy = plant.read(["TI204", "FI101"], since="2025-01-01", until="2025-01-31")  # doctest: +SKIP
        """
        selection, length = self._selection(tags, machine), step and timeline.nanoseconds(step, "step")
        hints = {}
        if earlier is not None:
            since = earlier.frame.index[-_REFETCHED_ROWS:][0]
            hints = {name: earlier.options.get(name) for name in ("states", "on_change")}
        source = DatabaseSource(self._backend, selection, since, until or datetime(2200, 1, 1), None, hints)
        pieces, kept, rows = _pieces(source, Reporter(progress, cancel, f"Reading {self.name}")), [], 0
        for piece in resampled(pieces, length) if length else pieces:
            check_shape(rows := rows + len(piece), len(piece.sensors))
            kept.append(piece)
        notes = source.take_losses()
        if not kept and earlier is not None:
            return earlier
        if not kept:
            raise TsadError(
                " ".join([f"The source '{self.name}' has no readings of those tags in that period.", *notes])
            )
        data = end_to_end(kept) if earlier is None else continued(earlier, end_to_end(kept))
        found = {name.casefold() for name in data.sensors}
        if absent := [tag for tag in selection.tags or () if tag.casefold() not in found]:
            notes.append(f"There are no readings of {listed(absent)} in that period.")
        order = {tag: at for at, tag in enumerate(selection.tags or ())}
        return replace(
            data,
            frame=data.frame[sorted(data.sensors, key=lambda name: order.get(name, len(order)))],
            options={name: value for name, value in data.options.items() if name not in _LAYOUT},
            notes=tuple(dict.fromkeys([*data.notes, *notes])),
        )

    def open(
        self,
        tags: Iterable[str] | None = None,
        *,
        machine: str | None = None,
        since: Moment | None = None,
        until: Moment | None = None,
        cursor: Cursor | None = None,
        remembered: Remembered = None,
    ) -> DatabaseSource:
        """A Source, whose `read()` gives the next rows or None, and which follows the database if it has no `until`.

        The arguments are those of `read`, and `since` may be "now". An earlier source's `cursor` beats `since`.
        `remembered` is a model's `provenance.reading`.
        """
        return DatabaseSource(self._backend, self._selection(tags, machine), since, until, cursor, remembered)

    def close(self) -> None:
        """Drop its connections. It connects again when it is next used."""
        if "_backend" in vars(self):
            self._backend.close()

    def __repr__(self) -> str:
        return f"Database({self.name!r})"

    @cached_property
    def _backend(self) -> Backend:
        try:
            with_environment(self._settings.token)
            scheme = with_environment(self._settings.url).partition(":")[0].partition("+")[0].lower()
        except TsadError as error:
            raise TsadError(f"The source '{self.name}' can't be opened. {error}") from None
        if scheme in ("http", "https"):
            return Prometheus(self._settings)
        return (PostgresTable if scheme in ("postgres", "postgresql") else SqlTable)(self._settings)

    def _selection(self, tags: Iterable[str] | None, machine: str | None) -> Selection:
        if machine is None and self.id:
            raise TsadError(f"The source '{self.name}' holds several machines. Name one, by its {self.id}.")
        if machine is not None and not self.id:
            raise TsadError(f"The source '{self.name}' has no id, the column or label that names each row's machine.")
        names = None if tags is None else tuple(dict.fromkeys([tags] if isinstance(tags, str) else map(str, tags)))
        if names == ():
            raise TsadError("Choose at least one tag.")
        return Selection(names, None if machine is None else str(machine))


def _pieces(source: DatabaseSource, report: Reporter) -> Iterator[Dataset]:
    first = None
    while not source.finished:
        report(0 if first is None else source.share_done(first))
        if piece := source.read():
            first = first or piece.frame.index[0]
            yield piece
