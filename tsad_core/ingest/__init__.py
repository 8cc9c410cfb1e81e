"""From files and frames to a Dataset.

A file goes through sources (bytes to a Table, by way of layout), roles (what each column is for) and reading (times,
numbers and order). Whole files, chunks, single lines and DataFrames share those steps.
"""

from tsad_core.ingest.frames import as_dataset
from tsad_core.ingest.limits import LIMITS
from tsad_core.ingest.options import OPTIONS, Question, carry_over
from tsad_core.ingest.reader import read, split_machines
from tsad_core.ingest.streaming import LineReader, read_chunks

__all__ = [
    "LIMITS",
    "OPTIONS",
    "LineReader",
    "Question",
    "as_dataset",
    "carry_over",
    "read",
    "read_chunks",
    "split_machines",
]
