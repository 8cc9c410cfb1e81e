"""From files and frames to a Dataset."""

from tsad_core.ingest.frames import as_dataset
from tsad_core.ingest.options import OPTIONS, Question, carry_over
from tsad_core.ingest.reader import read

__all__ = ["OPTIONS", "Question", "as_dataset", "carry_over", "read"]
