"""The temporal kernelised autoencoder (Bianchi et al., 2019), for windows and for whole series with gaps."""

from tsad_core.models.tkae.detector import TKAE
from tsad_core.models.tkae.encoder import TKAEEncoder

__all__ = ["TKAE", "TKAEEncoder"]
