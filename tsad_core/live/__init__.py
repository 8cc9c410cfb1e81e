"""Score rows as they come, with the results that the whole recording would give."""

lazy from tsad_core.live.board import Board
lazy from tsad_core.live.following import Follower, Lines, whole_lines

__all__ = ["Board", "Follower", "Lines", "whole_lines"]
