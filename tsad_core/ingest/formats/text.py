"""The one place where bytes become text."""

import codecs
import io
import re
from collections.abc import Iterator
from itertools import islice
from typing import IO

lazy from chardet import detect

from tsad_core.errors import TsadError
from tsad_core.ingest.limits import LIMITS, check_limit
from tsad_core.ingest.options import Choices

BLOCK_BYTES = 2**22
_UNICODE = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
# One for each script. With so few letters among the digits, a choice between two for the same script would be a guess.
_CODE_PAGES = ["cp1252", "cp1251", "gb18030", "cp932"]
_NUMBERS = re.compile(rb"[-\d:.,;/ \t]{4,}")  # they say nothing of the encoding, and would drown what does


class Decoder:
    """Plain ASCII fits every encoding, so the choice waits for the first lines that hold anything else."""

    def __init__(self, choices: Choices) -> None:
        self._choices = choices
        self._chosen = choices.firm("encoding")
        self._first_line = b""
        self._use(self._chosen or "utf-8")

    def text(self, block: bytes, last: bool = False) -> str:
        """With each kind of line end as a line feed. Unless it is the `last`, a block may end inside a character."""
        self._first_line = self._first_line or block.partition(b"\n")[0]
        if not self._chosen and _is_telling(block):
            hint = self._choices.hints.get("encoding")
            lines = [self._first_line, *islice(filter(_is_telling, block.split(b"\n")), 20)]
            sample = b"".join(dict.fromkeys(_NUMBERS.sub(b" ", line) + b"\n" for line in lines))
            choice = [*_UNICODE, hint] if hint in _CODE_PAGES else _UNICODE + _CODE_PAGES
            self._chosen = detect(sample, include_encodings=choice)["encoding"]
            self._use(self._chosen or "utf-8")
            if (made := self._choices.made["encoding"]) in _CODE_PAGES and made != hint:
                self._choices.notes.append(f"Read the text as {made}. If the names look wrong, set encoding.")
        return self._decoder.decode(block, last)

    def _use(self, encoding: str) -> None:
        self._choices.made["encoding"] = codecs.lookup(encoding).name
        self._decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(encoding)("replace"), translate=True)


def _is_telling(text: bytes) -> bool:
    return not text.isascii() or b"\0" in text


def text_blocks(stream: IO[bytes], choices: Choices, limited: bool = True) -> Iterator[str]:
    """A file's text in blocks of whole lines, none of which ends inside quotes."""
    decoder, size, rest = Decoder(choices), 0, ""
    while len(block := stream.read(BLOCK_BYTES)) == BLOCK_BYTES:
        check_limit("unpacked bytes", (size := size + len(block)) * limited)
        text = rest + decoder.text(block + stream.readline(2**16))
        cut = text.rfind("\n") + 1
        check_limit("characters in a line", len(text) - cut)
        for _ in range(100 * ('"' in text)):  # a stray quote, as in 5" pipe, is never closed
            if text.count('"', 0, cut) % 2:
                cut = text.rfind("\n", 0, cut - 1) + 1
        rest = text[cut:]
        if cut:
            yield text[:cut]
    check_limit("unpacked bytes", (size + len(block)) * limited)
    yield rest + decoder.text(block, last=True)


def whole_lines(written: bytes, start: bytes) -> bytes:
    """Without a last line that is still being written. `start` holds the file's first bytes."""
    if start.startswith((b"PAR1", b"PK\x03\x04", b"\x1f\x8b")):
        raise TsadError("Only plain text such as CSV can be followed. Use `tsad score` for this file.")
    whole, end, rest = written.rpartition(b"\n\0" if start.startswith(codecs.BOM_UTF16_LE) else b"\n")
    return written if len(rest) > LIMITS["characters in a line"] else whole + end
