"""GDN's settings. The `paper` preset is Deng and Hooi's model (AAAI 2021) with their SWaT settings."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

from tsad_core.models.settings import DetectorSettings, setting
from tsad_core.models.training import Schedule


@dataclass(frozen=True, kw_only=True)
class GDNSettings(DetectorSettings):
    presets: ClassVar[Mapping[str, Mapping[str, Any]]] = {
        "paper": {
            "top_k": 15,
            "epochs": 50,
            "smoothing": 4,
            "graph": "similarity",
            "messages": "shared",
            "deviation": "largest",
            "rate": 1e-3,
            "batch": 32,
            "steps": 0,
            "patience": 10,
            "calibration": "maximum",
        }
    }

    top_k: int = setting(8, "The most neighbours that a sensor is forecast from.", low=1, high=1000)
    window: int = setting(5, "Earlier rows that a forecast reads.", low=1, high=100)
    epochs: int = setting(8, "The most rounds of training.", low=1, high=1000)
    smoothing: int = setting(5, "Rows that the score is averaged over.", low=1, high=200)
    drift: int = setting(20, "With squared deviation: rows over which small errors add up.", low=1, high=500)
    graph: str = setting(
        "gain",
        "Neighbours are the sensors with the most similar embeddings: among those that improve the forecast (gain), "
        "or among all (similarity). With complete, every sensor is a neighbour.",
        choices=("gain", "similarity", "complete"),
    )
    messages: str = setting(
        "edge", "Whether each edge has its own lag filter, or all share one.", choices=("edge", "shared")
    )
    attention: str = setting(
        "full",
        "What attention depends on: embeddings and windows, the windows alone, or nothing.",
        choices=("full", "windows", "equal"),
    )
    deviation: str = setting(
        "squared",
        "The score: squared errors averaged over sensors, or the largest error in inter-quartile ranges.",
        choices=("squared", "largest"),
    )
    smooth_first: bool = setting(False, "Smooth each sensor before taking the largest error, not after.")
    width: int = setting(64, "Length of a sensor's embedding.", low=2, high=512)
    hidden: int = setting(64, "With shared messages: width of the output's hidden layer; 0 for none.", low=0, high=512)
    batch_norm: bool = setting(False, "With shared messages: add the batch norm and dropout of the authors' code.")
    rate: float = setting(0.03, "Learning rate.", low=1e-6, high=1.0)
    batch: int = setting(128, "Windows in a training step.", low=2, high=4096)
    steps: int = setting(50, "The most steps in an epoch; 0 goes through every window.", low=0, high=1_000_000)
    patience: int = setting(3, "Epochs without a better held-out loss before training stops.", low=1, high=1000)

    @property
    def schedule(self) -> Schedule:
        return Schedule(
            epochs=self.epochs,
            batch=self.batch,
            rate=self.rate,
            patience=self.patience,
            most_steps=self.steps or None,
            betas=(0.9, 0.99),
            anneal=self.messages == "edge",
        )
