"""From files and frames to a Dataset.

`files`, `streaming` and `frames` are the ways in. All go through the same steps: `formats` (bytes to a Table),
`columns` (what each is for) and `assembly` (a Table to a Dataset). Each step leans on `cells` and `words`.
"""

from tsad_core.ingest.files import read, split_machines
from tsad_core.ingest.frames import as_dataset
from tsad_core.ingest.limits import LIMITS
from tsad_core.ingest.options import OPTIONS, Question, carry_over
from tsad_core.ingest.streaming import LineReader, NeedsWholeFile, read_chunks
lazy from tsad_core.ingest.options import NONE, checked

__all__ = [
    "LIMITS",
    "NONE",
    "OPTIONS",
    "LineReader",
    "NeedsWholeFile",
    "Question",
    "as_dataset",
    "carry_over",
    "checked",
    "read",
    "read_chunks",
    "split_machines",
]
