"""Robust Random Cut Forest (Guha et al., ICML 2016)."""

from tsad_core.models.rrcf.detector import RRCF, RRCFSettings

__all__ = ["RRCF", "RRCFSettings"]
