"""Read a table that is handed over piece by piece: as lines, as the results of queries, or as a stream of bytes."""

import io
from collections.abc import Iterable
from typing import Any

import pandas as pd

from tsad_core.dataset import Dataset
from tsad_core.errors import TsadError
from tsad_core.ingest.assembly.arrivals import Arrivals
from tsad_core.ingest.assembly.assembler import Assembler
from tsad_core.ingest.formats.delimited import LineParser
from tsad_core.ingest.formats.header import HEAD_ROWS
from tsad_core.ingest.formats.records import RecordParser, is_json
from tsad_core.ingest.formats.text import BLOCK_BYTES, Decoder, whole_lines
from tsad_core.ingest.frames import table_of
from tsad_core.ingest.options import Choices, Remembered, carry_over
from tsad_core.ingest.sources.source import Cursor
from tsad_core.ingest.table import Table

type Lines = str | bytes | Iterable[str] | Iterable[bytes]


class PieceReader:
    """Gives each time once: see `Arrivals` for the rows that it holds back or skips."""

    def __init__(self, remembered: Remembered = None, *, cursor: Cursor | None = None, **overrides: Any) -> None:
        self.choices = Choices(overrides, remembered)
        self.arrivals = Arrivals()
        self._assembler = Assembler(self.choices, self.arrivals)
        self.resume(cursor or {})

    @property
    def cursor(self) -> Cursor:
        return {"options": carry_over(self.choices.hints | self.choices.made), **self._assembler.state()}

    @property
    def latest(self) -> pd.Timestamp | None:
        """The time of the last row given."""
        return self._assembler.latest

    def resume(self, cursor: Cursor) -> None:
        self.choices.hints |= cursor.get("options", {})
        self.choices.losses = []
        self._assembler.restore(cursor)

    def finish(self) -> Dataset:
        """At the end of the table: the rows that were held back."""
        return self._rows(self.arrivals.waiting.sliced(slice(0)), last=True)

    def take_losses(self) -> list[str]:
        losses, self.choices.losses = self.choices.losses, []
        return losses

    def _rows(self, table: Table, last: bool = False) -> Dataset:
        data = self._assembler.dataset(table, last=last)
        self.choices.notes = []
        self.choices.settle_dates()
        return data


class FrameReader(PieceReader):
    """Reads DataFrames that continue one another, wide or long, by the rules of `read`."""

    def read(self, frame: pd.DataFrame, overlapping: bool = False) -> Dataset:
        """With `overlapping`, rows that were given before are expected, and dropped without a word."""
        self.arrivals.overlapping = overlapping
        return self._rows(table_of(frame))


class LineReader(PieceReader):
    """Reads the lines of a growing text table as they come, by the rules of `read`.

    `first_lines` holds the header and may hold some rows, which are given as `first`. Lines are text or bytes, joined
    or in a list. `remembered` and `overrides` are those of `read`. Rows that come again are dropped, and a long
    table's last time is held back until it is complete or `finish` is called.

    >>> LineReader(["time,TI204"]).read(["2025-03-11 00:00:00,68.0"]).sensors
    ['TI204']
    """

    def __init__(
        self, first_lines: Lines, remembered: Remembered = None, *, cursor: Cursor | None = None, **overrides: Any
    ) -> None:
        super().__init__(remembered, cursor=cursor, **overrides)
        self.parser: LineParser | RecordParser | None = (
            None  # the layout is only certain once a row of readings has come
        )
        self._decoder, self._head = Decoder(self.choices), ""
        self._names: list[str] = (cursor or {}).get("names", [])  # for a later file that has no header
        self.first = self.read(first_lines)

    @property
    def cursor(self) -> Cursor:
        return super().cursor | {"names": self._names}

    def read(self, lines: Lines) -> Dataset:
        """The rows of these complete lines. It has none if they are all headers, blanks or remarks."""
        pieces = [lines] if isinstance(lines, str | bytes) else lines
        texts = (piece if isinstance(piece, str) else self._decoder.text(piece, last=True) for piece in pieces)
        text = "".join(text.replace("\r\n", "\n").removesuffix("\n") + "\n" for text in texts if text)
        if self.parser is None:
            self._head = (self._head + text).lstrip("\ufeff")
            if is_json(self._head):
                self.parser = RecordParser(self.choices)
            elif self._has_readings():
                self.parser = LineParser(self._head, self.choices, self._names)
            else:
                return Dataset(pd.DataFrame())
            self._names, text = self.parser.header.names, self.parser.after_header(self._head)
        return self._rows(self.parser.live_table(text))

    def _has_readings(self) -> bool:
        if not self._head.strip() or self._head.count("\n") < (self.choices.firm("header_row") or 0):
            return False
        found = LineParser(self._head, Choices(self.choices.given, self.choices.hints)).has_readings
        if not found and self._head.count("\n") >= HEAD_ROWS:
            raise TsadError(f"The first {HEAD_ROWS} lines hold no readings. Check separator and header_row.")
        return found


class ByteStream:
    """Standard input, or any stream of a text table's bytes, as a Source. `read` waits until bytes come."""

    def __init__(self, stream: io.BufferedIOBase, remembered: Remembered = None, **overrides: Any) -> None:
        self._stream, self._reader = stream, LineReader((), remembered, **overrides)
        self._start = self._unfinished = b""
        self.cursor: Cursor = {}  # there is no going back
        self.finished = self._ended = False

    def read(self) -> Dataset | None:
        if self._ended:
            was_finished, self.finished = self.finished, True
            return None if was_finished else self._reader.finish()
        written = self._stream.read1(BLOCK_BYTES)
        self._ended, self._start = not written, (self._start + written[:4])[:4]
        written = self._unfinished + written
        lines = written if self._ended else whole_lines(written, self._start)
        self._unfinished = written[len(lines) :]
        return self._reader.read(lines)

    def take_losses(self) -> list[str]:
        return self._reader.take_losses()
