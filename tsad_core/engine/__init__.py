"""Train a model, and push rows through it. The engine knows nothing of what is made of its findings."""

lazy from tsad_core.engine.scored import ScoredData
lazy from tsad_core.engine.series import STATES
lazy from tsad_core.engine.stream import Stream, Update

__all__ = ["STATES", "ScoredData", "Stream", "Update"]
