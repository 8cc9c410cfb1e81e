"""Read a text table that is still being written, through half-written lines and rotations."""

import hashlib
import re
import time
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from tsad_core.dataset import Dataset
from tsad_core.errors import TsadError
from tsad_core.ingest.formats.opening import files_in
from tsad_core.ingest.formats.text import BLOCK_BYTES, whole_lines
from tsad_core.ingest.limits import reading_as
from tsad_core.ingest.options import Remembered
from tsad_core.ingest.sources.pieces import LineReader
from tsad_core.ingest.sources.source import Cursor

_MARK_BYTES = 4096
_ROTATED_BYTES = 8 * BLOCK_BYTES  # a packed file is unpacked from its top for each read, so take more at once
_PACKED = (".gz", ".bz2", ".xz", ".zst", ".zip")


@dataclass(frozen=True)
class Place:
    """How far a file has been read. It is known again by the bytes before that, whatever it has been renamed to."""

    offset: int = 0
    mark: str = ""

    def is_after(self, before: bytes) -> bool:
        return not self.offset or self.mark == hashlib.sha256(before).hexdigest()

    def moved(self, before: bytes, lines: bytes) -> Place:
        return Place(self.offset + len(lines), hashlib.sha256((before + lines)[-_MARK_BYTES:]).hexdigest())


class FileTail:
    """A growing file as a Source. It holds no file open, so the writer is free to rename, truncate or replace it."""

    finished = False

    def __init__(
        self, path: str | Path, remembered: Remembered = None, *, cursor: Cursor | None = None, **overrides: Any
    ) -> None:
        self.path, self._remembered, self._overrides = Path(path), remembered, overrides
        cursor = cursor or {}
        self._place = Place(**cursor.get("place", {}))
        self._reader = self._new_reader(b"", cursor.get("reader") or _from_version_1(cursor))
        self._losses: list[str] = []
        self._fruitless: object = None  # the folder as it was when it last held nothing new

    @property
    def cursor(self) -> Cursor:
        return {"place": asdict(self._place), "reader": self._reader.cursor}

    def read(self) -> Dataset | None:
        try:
            if self.path.exists() and self._holds_place(self.path):
                return self._read(self.path, self._place)
            named = (path for path in self.path.parent.iterdir() if path.name.startswith(self.path.stem))
            files = {path: path.stat() for path in named if path.is_file() and not path.is_symlink()}
            folder = {path: (status.st_mtime_ns, status.st_size) for path, status in files.items()}
            rows = None if folder == self._fruitless or not self._place.offset else self._after_rotation(folder)
            self._fruitless = folder if rows is None and not self.path.is_symlink() else None
            return rows
        except FileNotFoundError:  # in the middle of a rotation
            return None
        except OSError as error:
            raise TsadError(f"Could not read {self.path}: {error.strerror}.") from error

    def take_losses(self) -> list[str]:
        losses, self._losses = self._losses, []
        return losses

    def _after_rotation(self, folder: dict[Path, tuple[int, int]]) -> Dataset | None:
        """The rest of the file that was being read; then the first rows of the one that began next."""
        rotated = sorted(folder.keys() - {self.path}, key=lambda path: (path.suffix in _PACKED, -folder[path][0]))
        old, arrivals = next(filter(self._holds_place, rotated), None), self._reader.arrivals
        since, starts, losses = (old and self._start(old)) or arrivals.latest, {}, []
        for path in (path for path in rotated if since and path != old and _is_kin(path, old, self.path)):
            try:
                starts[path] = self._start(path) or 0
            except TsadError as error:
                losses += [f"Rows in {path.name} may be lost. {error}"] * (folder[path] > folder[old or path])
        later = [path for path in starts if starts[path] > (since or 0) and not self._holds_place(path)]
        later.sort(key=starts.__getitem__)
        if self.path.exists() and (start := self._start(self.path)):
            later, starts[self.path] = [*later, self.path], start
        if old and (rows := self._read(old, self._place, closed=bool(later))) is not None:
            return rows
        if not later:
            return None
        if not old and not arrivals.reaches(starts[later[0]]):
            losses.append(f"{self.path.name} was replaced, so any rows that it gained after the last read may be lost.")
        self._losses += losses
        return self._read(later[0], Place(), closed=later[0] != self.path)

    def _read(self, path: Path, place: Place, closed: bool = False) -> Dataset | None:
        """`closed` says that the file will grow no more, so that its last line needs no end."""
        most = BLOCK_BYTES if path == self.path else _ROTATED_BYTES
        before, written = self._bytes(path, place, most)
        if not written or not place.is_after(before):
            return None
        is_new = not place.offset
        head = self._bytes(path, Place(), min(place.offset, 4 if self._reader.parser else BLOCK_BYTES))[1]
        lines = written if closed and len(written) < most else whole_lines(written, head or written)
        if is_new or not self._reader.parser:  # after a restart, the layout is learnt again from the top of the file
            reader = self._new_reader(whole_lines(head, head), self._reader.cursor)
            reader.arrivals.overlapping |= is_new
        else:
            reader = self._reader
        rows = reader.read(lines)
        if not lines or not reader.parser:  # a bare header is in every rotated file, so it marks no place
            return None
        self._reader, self._place = reader, place.moved(before, lines)
        self._losses += reader.take_losses()
        return rows

    def _new_reader(self, head: bytes, cursor: Cursor) -> LineReader:
        reader = LineReader(head, self._remembered, cursor=cursor, **self._overrides)
        reader.resume(cursor)
        return reader

    def _bytes(self, path: Path, place: Place, most: int) -> tuple[bytes, bytes]:
        """Those just before the place, and those after it."""
        with path.open("rb") if path == self.path else files_in(path, limited=False)[0]() as file, reading_as("text"):
            file.seek(max(0, place.offset - _MARK_BYTES))
            return file.read(min(place.offset, _MARK_BYTES)), file.read(most)

    def _holds_place(self, path: Path) -> bool:
        with suppress(TsadError):
            return self._place.is_after(self._bytes(path, self._place, 0)[0])
        return False

    def _start(self, path: Path) -> int | None:
        """When the file's rows begin or, without times, when it was last written. None if it has no readings."""
        head = self._bytes(path, Place(), BLOCK_BYTES // 4)[1]
        reader = self._new_reader(b"", {key: self._reader.cursor[key] for key in ("options", "names")})
        reader.read(whole_lines(head, head))
        reader.finish()
        spans = reader.arrivals.spans
        return None if not reader.parser else spans[0][0] if spans else path.stat().st_mtime_ns


def _is_kin(path: Path, old: Path | None, live: Path) -> bool:
    """Whether a file is named as a rotation of the live one. A name such as pump_2.csv may be another machine's."""
    ending, like = ((one.stem if one.suffix in _PACKED else one.name)[len(live.stem) :] for one in (path, old or live))
    suffix = re.escape(live.suffix)
    is_usual = re.fullmatch(rf"{suffix}[-._]\d[-\d._T]*|([-._][-\d._T]{{8,}}|\.\d+){suffix}", ending)
    return bool(is_usual) or re.sub(r"\d+", "0", ending) == re.sub(r"\d+", "0", like)


def _from_version_1(cursor: Cursor) -> Cursor:
    """It kept only the last time, in nanoseconds. One in the future would hide all rows until then."""
    if not (latest := cursor.get("latest")) or latest > time.time_ns() + 86_400 * 10**9:
        return {}
    spans = [[-(2**62), latest // 1000]]
    return {"arrivals": {"spans": spans, "recent": [latest // 1000], "overlapping": cursor["catching_up"]}}
