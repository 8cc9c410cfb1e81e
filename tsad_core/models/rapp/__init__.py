"""RaPP: an autoencoder over windows, scored along its encoder's layers."""

from tsad_core.models.rapp.detector import RaPP

__all__ = ["RaPP"]
