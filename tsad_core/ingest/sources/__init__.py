"""Rows in pieces: of a large file, a growing file, a stream of bytes, a query or a frame."""
