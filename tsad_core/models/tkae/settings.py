"""The settings of the network, and what the detector and the encoder each add."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

from tsad_core.models.settings import DetectorSettings, Settings, setting
from tsad_core.models.training import Schedule

_ALIGNMENT = "Weight of making the codes' similarities match the kernel. More groups better; less rebuilds better."


@dataclass(frozen=True, kw_only=True)
class NetworkSettings(Settings):
    presets: ClassVar[Mapping[str, Mapping[str, Any]]] = {
        "paper": {
            "layers": 2,
            "width": 10,
            "alignment": 0.1,
            "inputs": "plain",
            "hiding": 0,
            "decay": 1e-3,
            "learning_rate": 1e-3,
            "anneal": False,
            "epochs": 2500,
        }
    }

    cell: str = setting("lstm", "The kind of recurrent unit.", choices=("lstm", "gru"))
    layers: int = setting(1, "Recurrent layers of the encoder, and of the decoder.", low=1, high=4)
    width: int = setting(48, "Units in a layer, and size of the code.", low=2, high=256)
    inputs: str = setting(
        "flagged",
        "What the encoder reads: readings cut off at 10 standard deviations, with a flag for each gap; "
        "or the plain readings, with 0 for a gap.",
        choices=("flagged", "plain"),
    )
    alignment: float = setting(0.1, _ALIGNMENT, low=0, high=10)
    sampling: float = setting(0.9, "How often the decoder trains on its own previous output.", low=0, high=1)
    hiding: float = setting(0.6, "The largest share of readings hidden in training, to learn filling.", low=0, high=0.9)
    decay: float = setting(1e-5, "Weight of half the sum of squared weights.", low=0, high=0.1)
    epochs: int = setting(30, "The most epochs to train for.", low=1, high=5000)
    learning_rate: float = setting(0.01, "Adam's first step size.", low=1e-5, high=0.1)
    anneal: bool = setting(True, "Lower the step size to 0 over the epochs.")

    def schedule(self, batch: int, most_steps: int) -> Schedule:
        """The gradient's norm is clipped at 1, as in the authors' code."""
        return Schedule(
            epochs=self.epochs, batch=batch, rate=self.learning_rate, most_steps=most_steps, clip=1, anneal=self.anneal
        )


@dataclass(frozen=True, kw_only=True)
class TKAESettings(NetworkSettings, DetectorSettings):
    window: int = setting(8, "Rows that the autoencoder sees at once.", low=2, high=100)
    smoothing: int = setting(5, "Rows that the score is averaged over.", low=1, high=200)


@dataclass(frozen=True, kw_only=True)
class TKAEEncoderSettings(NetworkSettings):
    alignment: float = setting(0.5, _ALIGNMENT, low=0, high=10)
    restarts: int = setting(5, "Mixtures of each size in the kernel.", low=1, high=100)
