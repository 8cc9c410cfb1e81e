"""Keep watch while nobody has a page open: sources, the engine, a checkpoint in SQLite, and messages."""

lazy from tsad_core.service.config import Config
lazy from tsad_core.service.opening import open_finding
lazy from tsad_core.service.overview import Finding, MachineStatus, Overview
lazy from tsad_core.service.running import Service

__all__ = ["Config", "Finding", "MachineStatus", "Overview", "Service", "open_finding"]
