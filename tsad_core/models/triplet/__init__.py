"""The triplet-loss causal convolutional encoder (Franceschi, Dieuleveut and Jaggi, NeurIPS 2019)."""

from tsad_core.models.triplet.detector import Triplet
from tsad_core.models.triplet.encoder import TripletEncoder

__all__ = ["Triplet", "TripletEncoder"]
