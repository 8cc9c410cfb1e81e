"""From scores to alarms and events."""

lazy from tsad_core.findings.budget import rate_period
lazy from tsad_core.findings.policy import Policy

__all__ = ["Policy", "rate_period"]
