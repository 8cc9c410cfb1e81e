"""The settings of the encoder for whole series, and of the smaller one that the detector runs on windows."""

from dataclasses import dataclass
from typing import Any, ClassVar

from tsad_core.models.settings import DetectorSettings, Settings, setting

_PAPER = {"channels": 40, "depth": 10, "reduced": 160, "width": 320, "epochs": 150, "batch": 10, "negatives": 10}


@dataclass(frozen=True, kw_only=True)
class EncoderSettings(Settings):
    presets: ClassVar[dict[str, dict[str, Any]]] = {"paper": _PAPER | {"longest": 100_000}}

    channels: int = setting(40, "Channels of each convolution.", low=1, high=512)
    depth: int = setting(10, "Blocks before the last. Each one doubles how far back the network sees.", low=0, high=16)
    kernel: int = setting(3, "Steps that each convolution combines.", low=2, high=9)
    reduced: int = setting(160, "Channels of the last block, which are pooled over time.", low=1, high=1024)
    width: int = setting(320, "Numbers in a code.", low=1, high=1024)
    pooling: str = setting("max", "How the last block's output is summed up over time.", choices=("max", "mean"))
    epochs: int = setting(10, "Rounds of ten training steps.", low=1, high=10_000)
    batch: int = setting(10, "Anchors in a training step.", low=1, high=512)
    negatives: int = setting(10, "Unrelated subseries that each anchor is pushed away from.", low=1, high=100)
    negative_weight: float = setting(
        1.0, "Weight of all the negatives together, where the positive has 1.", low=0.01, high=100
    )
    longest: int = setting(500, "Most steps in a training subseries.", low=1, high=100_000)
    rate: float = setting(1e-3, "Learning rate.", low=1e-6, high=0.1)


def _with_default(name: str, default: int) -> Any:
    usual = EncoderSettings.declared()[name]
    return setting(default, usual.help, low=usual.low, high=usual.high)


@dataclass(frozen=True, kw_only=True)
class TripletSettings(EncoderSettings, DetectorSettings):
    depth: int = _with_default("depth", 1)
    reduced: int = _with_default("reduced", 64)
    width: int = _with_default("width", 64)
    epochs: int = _with_default("epochs", 30)
    batch: int = _with_default("batch", 32)
    negatives: int = _with_default("negatives", 5)
    window: int = setting(8, "Rows that are encoded together.", low=2, high=512)
    neighbours: int = setting(5, "Nearest healthy windows that a window is compared with.", low=1, high=100)
