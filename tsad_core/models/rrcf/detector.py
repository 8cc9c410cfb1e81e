"""The forest as a detector: frozen by default, with a streaming mode that learns as it goes."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from tsad_core.errors import TsadError
from tsad_core.models.contract import Detector, Scores, State
from tsad_core.models.healthy import Healthy
from tsad_core.models.rrcf.forest import FROZEN, RESERVOIR, WINDOW, Forest
from tsad_core.models.rrcf.restoring import restore_forest
from tsad_core.models.rrcf.tree import MEASURES
from tsad_core.models.settings import DetectorSettings, setting
from tsad_core.models.windows import windows_at
from tsad_core.progress import Reporter

_MOST_BYTES = 4e9


@dataclass(frozen=True, kw_only=True)
class RRCFSettings(DetectorSettings):
    presets: ClassVar[dict[str, dict[str, Any]]] = {"paper": {"trees": 100, "sampling": "uniform"}}

    trees: int = setting(50, "Trees in the forest. More give a steadier score.", low=1, high=2000)
    sample_size: int = setting(256, "Points that each tree holds.", low=2, high=8192)
    shingle: int = setting(4, "Consecutive rows that are joined into one point.", low=1, high=512)
    measure: str = setting(
        "codisp",
        "The score: collusive displacement, plain displacement, or the inverse depth that AWS's library uses.",
        choices=MEASURES,
    )
    sampling: str = setting(
        "recent",
        "What each tree keeps when learning from a stream: a sample that favours recent points, "
        "a uniform sample of all points, or just the latest ones.",
        choices=("recent", "uniform", "window"),
    )
    memory: float = setting(
        10.0, "How long a recent sample remembers a point, in multiples of the sample size.", low=1, high=1e6
    )


class RRCF(Detector):
    """A row's score is the exact mean over every way of inserting its shingle, so scoring draws no random number."""

    Settings = RRCFSettings
    settings: RRCFSettings

    @property
    def warmup(self) -> int:
        return self.settings.shingle - 1

    @property
    def ceiling(self) -> float:
        """A point can displace no more than a whole tree."""
        return np.inf if self.settings.measure == "aws" else self.forest.corners.shape[1] / 3

    def fit(self, healthy: Healthy, seed: int, report: Reporter) -> None:
        trees, shingle = self.settings.trees, self.settings.shingle
        ends = healthy.training_rows(self.warmup)
        # A tree never grows later: scores rise with its size, which would spoil the threshold.
        size, dimensions = min(self.settings.sample_size, len(ends)), shingle * healthy.values.shape[1]
        if size < 2:
            raise TsadError(f"Too few healthy rows in a row for a shingle of {shingle}. Lower it, or give more rows.")
        if (needed := trees * 3 * size * dimensions * 4) > _MOST_BYTES:
            raise TsadError(f"This forest would need {needed / 1e9:.1f} GB. Lower trees, sample_size or shingle.")
        self.forest, random = Forest.empty(trees, size, dimensions, seed), np.random.default_rng(seed)
        for tree in range(trees):
            chosen, keys = self._first_sample(ends, size, random)
            self.forest.plant(tree, windows_at(healthy.values, chosen, shingle).reshape(size, dimensions), keys)
            report((tree + 1) / trees)

    def score(self, values: np.ndarray) -> Scores:
        return self._run(values, FROZEN)

    def learn(self, values: np.ndarray) -> Scores:
        """Score each row from `warmup` on, then offer it to the trees' samples. The forest changes."""
        return self._run(values, WINDOW if self.settings.sampling == "window" else RESERVOIR)

    def state(self) -> State:
        return self.forest.snapshot()

    def restore(self, state: State) -> None:
        self.forest = restore_forest(state)

    def _first_sample(self, ends: np.ndarray, size: int, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """Rows and their keys, as if every healthy row had been offered at time 0, so that all weigh the same."""
        if self.settings.sampling == "window":
            return ends[-size:], np.arange(size, 0.0, -1)
        smallest = np.cumsum(random.exponential(size=size) / (len(ends) - np.arange(size)))  # of len(ends) exponentials
        return random.choice(ends, size, replace=False), np.log(smallest)

    def _run(self, values: np.ndarray, sampling: int) -> Scores:
        settings = self.settings
        if values.shape[1] * settings.shingle != self.forest.corners.shape[2]:
            raise ValueError("The forest was grown on a different number of sensors.")
        decay = 1 / (settings.memory * settings.sample_size) if settings.sampling == "recent" else 0.0
        shares = self.forest.run(values, MEASURES.index(settings.measure), sampling, decay)
        return Scores(shares.sum(axis=1, dtype=float), shares)
