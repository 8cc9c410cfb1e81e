"""Read a text table that is still being written, through half-written lines and rotations."""

import hashlib
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from tsad_core.dataset import Dataset
from tsad_core.errors import TsadError
from tsad_core.ingest import LIMITS, LineReader

_BYTES_A_READ = 4 << 20
_MARK_BYTES = 4096


@dataclass(frozen=True)
class Place:
    """How far a file has been read. It is known again by the bytes before that, whatever it has been renamed to."""

    offset: int = 0
    mark: str = ""

    @classmethod
    def at(cls, path: Path, offset: int) -> Place:
        with path.open("rb") as file:
            file.seek(max(0, offset - _MARK_BYTES))
            return cls(offset, hashlib.sha256(file.read(min(offset, _MARK_BYTES))).hexdigest())

    def is_in(self, path: Path) -> bool:
        try:
            return self == Place.at(path, self.offset)
        except FileNotFoundError, IsADirectoryError:
            return False


class Lines:
    """Turns bytes into rows, a whole line at a time. `remembered` and `overrides` are those of `tsad.read`."""

    def __init__(self, remembered: dict[str, Any], overrides: dict[str, Any]) -> None:
        self.remembered, self.overrides = remembered, overrides
        self._reader: LineReader | None = None

    def read(self, lines: bytes) -> Dataset:
        if self._reader is None:
            self._reader = LineReader(lines, self.remembered, **self.overrides)
            return self._reader.first
        return self._reader.read(lines)


class Follower:
    """Holds no file open, so the writer is free to rename, truncate or replace it."""

    def __init__(self, path: Path, remembered: dict[str, Any], overrides: dict[str, Any]) -> None:
        self.path, self._reading = path, (remembered, overrides)
        self._place, self._lines = Place(), Lines(*self._reading)
        self._latest: int | None = None  # the time of the last row given, in nanoseconds
        self._catching_up = False  # a new file may repeat the end of the old one
        self._has_header = True

    def read(self) -> Dataset | None:
        """The next rows, which may be none; None if nothing new has been written."""
        try:
            return self._read()
        except FileNotFoundError:  # in the middle of a rotation
            return None
        except OSError as error:
            raise TsadError(f"Could not read {self.path}: {error.strerror}.") from error

    def state(self) -> dict[str, Any]:
        return {"place": asdict(self._place), "latest": self._latest, "catching_up": self._catching_up}

    def restore(self, state: dict[str, Any]) -> None:
        self._place, self._latest, self._catching_up = Place(**state["place"]), state["latest"], state["catching_up"]
        self._has_header = self._place.offset == 0

    def _read(self) -> Dataset | None:
        if self._place.offset and not self._place.is_in(self.path):
            replaced = self.path.exists() and self.path.stat().st_size > 0
            rotated = (path for path in self.path.parent.iterdir() if path.name.startswith(self.path.stem))
            old = next((path for path in rotated if not path.is_symlink() and self._place.is_in(path)), None)
            if old and (rest := self._read_from(old, finished=replaced)) is not None:
                return rest
            if not replaced:
                return None
            self._place, self._has_header, self._catching_up = Place(), True, True
        return self._read_from(self.path, finished=False)

    def _read_from(self, path: Path, finished: bool) -> Dataset | None:
        with path.open("rb") as file:
            if not self._has_header:  # after a restart, the layout is learnt again from the top of the file
                self._start_over(whole_lines(file.read(min(self._place.offset, _BYTES_A_READ))))
            file.seek(self._place.offset)
            written = file.read(_BYTES_A_READ)
        lines = written if finished and len(written) < _BYTES_A_READ else whole_lines(written)
        if not lines:
            return None
        data = self._lines.read(lines) if self._place.offset else self._start_over(lines)
        if not self._place.offset and not len(data):  # a bare header is in every rotated file, so it marks no place
            return None
        self._place = Place.at(path, self._place.offset + len(lines))
        return self._unseen(data)

    def _start_over(self, head: bytes) -> Dataset:
        self._lines, self._has_header = Lines(*self._reading), True
        data = self._lines.read(head)
        self._reading = self._reading[0] | data.options, self._reading[1]
        return data

    def _unseen(self, data: Dataset) -> Dataset:
        if data.has_time and self._catching_up and self._latest:
            data = data.take(data.frame.index.as_unit("ns").asi8 > self._latest)
        if len(data):
            self._latest, self._catching_up = data.frame.index[-1].value if data.has_time else None, False
        return data


def whole_lines(written: bytes) -> bytes:
    """Without a last line that is still being written."""
    if written.startswith((b"\xff\xfe", b"\xfe\xff", b"PAR1", b"PK\x03\x04", b"\x1f\x8b")):
        raise TsadError("Only plain text such as CSV can be followed. Use `tsad score` for this file.")
    whole = written[: written.rfind(b"\n") + 1]
    if len(written) - len(whole) > LIMITS["characters in a line"]:
        raise TsadError(f"A line is longer than the limit of {LIMITS['characters in a line']:,} characters.")
    return whole
