"""The kernel as an encoder of whole series."""

from dataclasses import dataclass

import numpy as np

from tsad_core.models.encoders import Encoder
from tsad_core.models.settings import Settings, setting
from tsad_core.models.tck.ensemble import features, fit_members
from tsad_core.progress import Reporter


@dataclass(frozen=True, kw_only=True)
class TCKSettings(Settings):
    restarts: int = setting(30, "Mixtures of each size.", low=1, high=100)
    components: int = setting(40, "Size of the largest mixture; at most 10 for under 100 series.", low=2, high=100)
    unit_length: bool = setting(False, "Scale each posterior to length 1, so that the kernel's diagonal is 1.")


class TCKEncoder(Encoder):
    """Dot products of the codes give the kernel."""

    Settings = TCKSettings
    settings: TCKSettings

    def fit(self, series: list[np.ndarray], seed: int, report: Reporter) -> None:
        self.length = max(map(len, series))
        components = self.settings.components if len(series) >= 100 else min(self.settings.components, 10)
        self.members = fit_members(stretched(series, self.length), self.settings.restarts, components, seed, report)

    def encode(self, series: list[np.ndarray]) -> np.ndarray:
        return features(self.members, stretched(series, self.length), self.settings.unit_length)


def stretched(series: list[np.ndarray], length: int) -> np.ndarray:
    """The series at one length. Each new step copies the nearest old one, so gaps stay gaps and do not spread."""
    return np.stack([one[np.linspace(0, len(one) - 1, length).round().astype(int)] for one in series])
