"""From files, feeds and frames to a Dataset.

`files`, `frames` and `sources` are the ways in. All go through the same steps: `formats` (bytes to a Table),
`columns` (what each is for) and `assembly` (a Table to a Dataset). Each step leans on `cells` and `words`.
"""

from tsad_core.ingest.files import read, split_machines
from tsad_core.ingest.frames import as_dataset
from tsad_core.ingest.limits import LIMITS
from tsad_core.ingest.options import NONE, OPTIONS, Question, carry_over, checked
lazy from tsad_core.ingest.small_tables import read_cells, read_time
lazy from tsad_core.ingest.sources.chunks import FileChunks, NeedsWholeFile, read_chunks
lazy from tsad_core.ingest.sources.pieces import ByteStream, FrameReader, LineReader
lazy from tsad_core.ingest.sources.source import Slices, Source
lazy from tsad_core.ingest.sources.tail import FileTail

__all__ = [
    "LIMITS",
    "NONE",
    "OPTIONS",
    "ByteStream",
    "FileChunks",
    "FileTail",
    "FrameReader",
    "LineReader",
    "NeedsWholeFile",
    "Question",
    "Slices",
    "Source",
    "as_dataset",
    "carry_over",
    "checked",
    "read",
    "read_cells",
    "read_chunks",
    "read_time",
    "split_machines",
]
