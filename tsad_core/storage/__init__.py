"""Files that are written whole or not at all, and the versioned archive that holds a model or a stream."""

lazy from tsad_core.storage.archive import read_archive, write_archive
lazy from tsad_core.storage.files import replacing

__all__ = ["read_archive", "replacing", "write_archive"]
