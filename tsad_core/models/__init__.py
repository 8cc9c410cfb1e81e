"""The detectors: one contract, one registry, one training loop."""

lazy from tsad_core.models.contract import HasEmbeddings, HasGraph, HasKernel, HasLayers, Scores
lazy from tsad_core.models.registry import MODELS, detector_class
lazy from tsad_core.models.settings import SEED, Setting

__all__ = [
    "MODELS",
    "SEED",
    "HasEmbeddings",
    "HasGraph",
    "HasKernel",
    "HasLayers",
    "Scores",
    "Setting",
    "detector_class",
]
