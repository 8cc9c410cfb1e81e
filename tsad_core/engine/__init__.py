"""Train a model, and push rows through it. The engine knows nothing of what is made of its findings."""

lazy from tsad_core.engine.model import NO_CONDITIONS, Acceptance
lazy from tsad_core.engine.scored import ScoredData
lazy from tsad_core.engine.series import SCORED, STATES
lazy from tsad_core.engine.stream import Stream, Update

__all__ = ["NO_CONDITIONS", "SCORED", "STATES", "Acceptance", "ScoredData", "Stream", "Update"]
