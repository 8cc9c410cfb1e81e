"""From files and frames to a Dataset."""

from tsad_core.ingest.frames import as_dataset

__all__ = ["as_dataset"]
