"""The time series cluster kernel (Mikalsen et al., 2018): how often random mixtures put two series together."""

from tsad_core.models.tck.encoder import TCKEncoder

__all__ = ["TCKEncoder"]
