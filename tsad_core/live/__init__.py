"""Rows as they come: the runner that takes them from a source to a stream, and what keeps or shows its state."""

lazy from tsad_core.live.board import Board
lazy from tsad_core.live.runner import Runner, Step
lazy from tsad_core.live.watching import Watch, watching_alone

__all__ = ["Board", "Runner", "Step", "Watch", "watching_alone"]
