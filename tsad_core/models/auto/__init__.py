"""The default detector: eight checks on every sensor, each measured against its own healthy range."""

from tsad_core.models.auto.detector import Auto

__all__ = ["Auto"]
