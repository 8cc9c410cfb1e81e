"""Score rows as they come, with the results that the whole recording would give."""

lazy from tsad_core.live.board import Board

__all__ = ["Board"]
