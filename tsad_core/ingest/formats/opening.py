"""From a path to tables. Formats are told by their first bytes, never by the file's name."""

import bz2
import gzip
import io
import lzma
import mmap
import re
import zipfile
from collections.abc import Callable, Iterator
from compression import zstd
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from pathlib import Path
from typing import IO, Any

import numpy as np
import polars as pl
import pyarrow as pa
lazy from pyarrow import parquet

from tsad_core.errors import TsadError
from tsad_core.ingest.formats.delimited import text_rows, text_tables
from tsad_core.ingest.formats.header import Row
from tsad_core.ingest.formats.records import is_json, json_tables
from tsad_core.ingest.formats.text import Decoder
from tsad_core.ingest.formats.workbook import checked_sheets, is_workbook, sheet_rows, sheet_table
from tsad_core.ingest.limits import check_limit, check_shape, reading_as
from tsad_core.ingest.options import Choices
from tsad_core.ingest.table import Table, as_text, stacked, tidied, unique_names
from tsad_core.storage.files import expanded

Opener = Callable[[], AbstractContextManager[IO[bytes]]]
_PACKERS: dict[bytes, Any] = {
    b"\x1f\x8b": gzip.open,
    b"BZh9": bz2.open,
    b"\xfd7zXZ": lzma.open,
    b"(\xb5/\xfd": zstd.open,
}
_ZIP, _XLS, _PARQUET, _NPY = b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"PAR1\x15", b"\x93NUMPY"
_PROBE_BYTES, _BOMB = 2**28, 100  # measured readings shrink to a tenth at best, so a hundredth is no ordinary file
_SMALL_BYTES = 50 << 20
_SLAB_CELLS = 2**21
_CLUTTER = re.compile(r"(?i)(^|/)(__MACOSX/|\.|readme|licen[cs]e)|(/|\.(md|pdf|png|jpe?g|html?|json|xml|docx?))$")


def files_in(path: str | Path, limited: bool = True) -> list[Opener]:
    """A way to open the file, or each file in it if it is an archive."""
    path = expanded(path)
    try:
        with path.open("rb") as file:
            start = file.read(8)
        check_limit("bytes", path.stat().st_size * limited)
    except (OSError, ValueError) as error:
        raise TsadError(f"Can't open {path}: {getattr(error, 'strerror', error)}. Check the path.") from error
    for magic, unpack in _PACKERS.items():
        if start.startswith(magic):
            with reading_as("a packed file"), path.open("rb") as packed, unpack(packed) as unpacked:
                _check_unpacking(unpacked, packed, path.stat().st_size * limited)
            return [partial(unpack, path)]
    members = _members(path, limited) if start.startswith(_ZIP) else []
    return members or [lambda: path.open("rb")]


def _check_unpacking(unpacked: IO[bytes], packed: IO[bytes], size: int) -> None:
    """Refuse a small file that would unpack to too much, without keeping any of it."""
    while size > 2**17 and (block := unpacked.read(2**24)) and unpacked.tell() > _BOMB * packed.tell():
        if unpacked.tell() >= _PROBE_BYTES:
            _check_estimate(block[: 2**20], unpacked.tell() * size // packed.tell())
            return


def _check_estimate(sample: bytes, size: int) -> None:
    check_limit("unpacked bytes", size)
    check_limit("rows", sample.count(b"\n") * size // len(sample))
    check_limit("cells", max(map(sample.count, (b",", b";", b"\t", b"|"))) * size // len(sample))


def _members(path: Path, limited: bool) -> list[Opener]:
    with reading_as("a zip archive"), zipfile.ZipFile(path) as archive:
        check_limit("files in an archive", len(archive.infolist()))
        check_limit("unpacked bytes", sum(member.file_size for member in archive.infolist()) * limited)
        if is_workbook(archive):
            return []
        if archive.namelist()[:2] == ["manifest.json", "0.npy"]:
            raise TsadError("This is a tsad model file. Give a table of readings in its place.")
        names = [name for name in archive.namelist() if not _CLUTTER.search(name)]
        for member in map(archive.getinfo, names):
            if limited and member.file_size > max(_PROBE_BYTES, _BOMB * member.compress_size):
                with archive.open(member) as unpacked:
                    _check_estimate(unpacked.read(2**20), member.file_size)
    if not names:
        raise TsadError("The zip archive holds no table. Put delimited text, Excel, Parquet or .npy files in it.")
    names.sort(key=lambda name: re.sub(r"\d+", lambda digits: digits[0].zfill(20), name))  # part 2 before part 10
    return [partial(_open_member, path, name) for name in names]


@contextmanager
def _open_member(path: Path, name: str) -> Iterator[IO[bytes]]:
    with zipfile.ZipFile(path) as archive, archive.open(name) as member:
        yield member


def tables_of(opener: Opener, choices: Choices, limited: bool = True) -> Iterator[Table]:
    """The file's rows, block by block."""
    with reading_as("a table"), opener() as stream:
        start = stream.read(64)
        stream.seek(0)
        if start.startswith(_PARQUET):
            yield from _parquet_tables(stream, limited)
        elif start.startswith(_NPY):
            yield _array_table(stream)
        elif start.startswith((_ZIP, _XLS)):
            yield sheet_table(_checked_workbook(stream), choices)
        elif is_json(start.decode("ascii", "ignore").replace("\0", "")):
            yield from json_tables(stream, choices)
        else:
            yield from text_tables(stream, choices, limited)


def rows_of(opener: Opener) -> list[Row]:
    """A small table's cells as text, whether they hold any readings or not."""
    with reading_as("a table"), opener() as stream:
        content = stream.read(_SMALL_BYTES + 1)
        if len(content) > _SMALL_BYTES:
            raise TsadError(
                f"A table of this kind can have at most {_SMALL_BYTES >> 20} MB. Check that it is the right file."
            )
        if content.startswith((_ZIP, _XLS)):
            return sheet_rows(_checked_workbook(io.BytesIO(content)))
        if content.startswith(_PARQUET):
            columns = stacked(list(_parquet_tables(io.BytesIO(content), True))).columns
            return [
                list(columns),
                *map(list, zip(*(as_text(cells).fill_null("") for cells in columns.values()), strict=True)),
            ]
        return text_rows(Decoder(Choices({})).text(content, last=True))


def whole_table(opener: Opener, choices: Choices) -> Table:
    done, recent, rows = [], [], 0
    for block in tables_of(opener, choices):
        rows += len(block)
        check_shape(rows, len(block.columns))
        recent.append(block)
        if sum(map(len, recent)) >= max(2**13, _SLAB_CELLS // max(1, len(block.columns))):
            block.columns = {name: _returnable(cells) for name, cells in stacked(recent).columns.items()}
            done.append(block)
            recent = []
    return stacked(done + recent)


def _returnable(cells: pl.Series) -> pl.Series:
    """Floats moved to pages of their own. An allocator would keep them once freed, which doubles the peak memory."""
    if cells.dtype != pl.Float64:
        return cells
    values = np.frombuffer(mmap.mmap(-1, 8 * len(cells), access=mmap.ACCESS_COPY))
    values[:] = cells.to_numpy()
    return pl.Series(pa.array(values, mask=cells.is_null().to_numpy() if cells.has_nulls() else None))


def _checked_workbook(stream: IO[bytes]) -> bytes:
    content = stream.read()
    if not content.startswith(_ZIP):
        return content
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if not is_workbook(archive):
            raise TsadError("The archive holds another archive. Unpack it, and give the files inside.")
        check_limit("unpacked bytes", sum(member.file_size for member in archive.infolist()))
        return checked_sheets(archive) or content


def _parquet_tables(stream: IO[bytes], limited: bool) -> Iterator[Table]:
    with reading_as("Parquet"):
        file = parquet.ParquetFile(stream, pre_buffer=False, buffer_size=2**16)
        names = unique_names(file.schema_arrow.names)
        check_shape(file.metadata.num_rows * limited, len(names))
        if not file.metadata.num_rows:
            yield Table({name: pl.Series(dtype=pl.Float64) for name in names})
        for batch in file.iter_batches(max(1000, 2**20 // max(1, len(names))), use_threads=False):
            batch.validate(full=True)
            yield Table({name: _from_arrow(cells) for name, cells in zip(names, batch.columns, strict=True)})


def _from_arrow(cells: pa.Array) -> pl.Series:
    if pa.types.is_timestamp(cells.type) and (cells.type.tz or "").startswith(("+", "-")):
        cells = cells.cast(pa.timestamp(cells.type.unit, "UTC"))  # polars knows zones only by name
    if pa.types.is_decimal(cells.type):
        cells = cells.cast(pa.string()).cast(pa.float64())  # through text, as that alone rounds correctly
    return tidied(pl.Series(pa.nulls(len(cells)) if pa.types.is_nested(cells.type) else cells))


def _array_table(stream: IO[bytes]) -> Table:
    form = np.lib.format
    with reading_as("a NumPy array"):
        old = form.read_magic(stream) == (1, 0)
        shape, _, kind = (form.read_array_header_1_0 if old else form.read_array_header_2_0)(stream)
        if len(shape) not in (1, 2) or (kind.names and len(shape) == 2) or not (kind.names or kind.kind in "biuf"):
            raise TsadError(
                f"The array has shape {shape} and type {kind}. Save numbers, with a row for each time and a column "
                "for each sensor. Pickled objects are never loaded."
            )
        check_shape(shape[0], shape[1] if len(shape) == 2 else len(kind.names or "1"))
        check_limit("unpacked bytes", int(np.prod(shape)) * kind.itemsize)
        stream.seek(0)
        array = form.read_array(stream, allow_pickle=False)
        if kind.names:
            columns = [_field(array[name]) for name in kind.names]
        else:
            columns = [_field(column) for column in np.atleast_2d(array.T)]
    return Table(dict(zip(unique_names(kind.names or [""] * len(columns)), columns, strict=True)))


def _field(values: np.ndarray) -> pl.Series:
    kind = {"M": "datetime64[us]", "S": "str", "U": "str"}.get(values.dtype.kind, "float64")
    return tidied(pl.Series(values.astype(kind)))
