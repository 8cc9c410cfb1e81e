"""What every detector does, and the views that some of them add.

A detector sees standardised float32 arrays of shape (rows, sensors): never names, labels or thresholds.
Every method that takes `values` takes one unbroken stretch of more than `warmup` rows, and answers for its rows
from `warmup` on. The monitor cuts long recordings into pieces.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar, Protocol, runtime_checkable

import numpy as np

from tsad_core.models.healthy import Healthy
from tsad_core.models.sensor_graph import SensorGraph
from tsad_core.models.settings import DetectorSettings
from tsad_core.progress import Reporter

State = dict[str, Any]  # nested dicts and lists of JSON values and NumPy arrays


@dataclass(frozen=True)
class Scores:
    score: np.ndarray  # (rows,) finite; higher is more anomalous
    contributions: np.ndarray | None = None  # (rows, sensors); larger is more to blame
    expected: np.ndarray | None = None  # (rows, sensors), standardised
    lift: np.ndarray | None = None  # (rows,) how many times the threshold is raised; the engine's, never a detector's

    @property
    def unlifted(self) -> np.ndarray:
        """What is held against the policy's own threshold."""
        return self.score if self.lift is None else self.score / self.lift


class Detector(ABC):
    """`score` is pure and causal, and all that it normalises by is frozen in `fit`."""

    Settings: ClassVar[type[DetectorSettings]]
    takes_gaps: ClassVar[bool] = False  # if true, missing values arrive as NaN instead of filled

    def __init__(self, settings: Any) -> None:
        self.settings = settings

    @property
    @abstractmethod
    def warmup(self) -> int:
        """How many rows at the start of a stretch get no score."""

    @property
    def context(self) -> int:
        """How many earlier rows a score can depend on: `warmup`, plus any smoothing."""
        return self.warmup

    @property
    def ceiling(self) -> float:
        """The highest score that it can give."""
        return np.inf

    @abstractmethod
    def fit(self, healthy: Healthy, seed: int, report: Reporter) -> None:
        """Learn from the training rows. Held-out rows may stop training and scale errors, but are not learnt."""

    @abstractmethod
    def score(self, values: np.ndarray) -> Scores: ...

    @abstractmethod
    def state(self) -> State:
        """All that `fit` learnt."""

    @abstractmethod
    def restore(self, state: State) -> None:
        """Become the detector that gave `state`."""

    def held_out_scores(self, healthy: Healthy) -> np.ndarray:
        """Scores of healthy rows that were not trained on, in time order."""
        pieces = healthy.pieces(healthy.held_out_rows(self.warmup), self.context)
        return np.concatenate([self.score(values).score[-count:] for values, count in pieces])

    def switches(self) -> np.ndarray:
        """(pairs, 2): a switch, and a sensor whose score trusts that switch's reading."""
        return np.empty((0, 2), int)

    def members(self) -> list[Detector]:
        """This detector and those inside it, any of which may offer a view."""
        return [self]


@runtime_checkable
class WeighsSensors(Protocol):
    """For a detector whose score is not in proportion to its contributions, so that a missing sensor's cannot
    simply be taken out afterwards."""

    def residuals(self, values: np.ndarray) -> np.ndarray:
        """(kinds, rows, sensors): the errors that another sensor's absence can inflate."""

    def score_trusting(self, values: np.ndarray, trust: np.ndarray) -> Scores:
        """`score`, with each sensor's residuals multiplied by its `trust`, (rows, sensors). At 0 it has no say."""


@runtime_checkable
class HasGraph(Protocol):
    def graph(self) -> SensorGraph: ...

    def attention(self, values: np.ndarray, rows: np.ndarray | None = None) -> np.ndarray:
        """(rows, sensors, slots), summing to 1 over the slots. With `rows`, for those alone, each from its window."""


@dataclass(frozen=True)
class LayerErrors:
    """RaPP's scores. Layer 0 is the input."""

    by_layer: np.ndarray  # (rows, layers): each layer's share of NAP
    plain: np.ndarray
    sap: np.ndarray
    nap: np.ndarray


@runtime_checkable
class HasLayers(Protocol):
    def layers(self, values: np.ndarray) -> LayerErrors: ...

    def healthy_layers(self) -> LayerErrors:
        """The same on held-out healthy data, as three rows: the 1st, 50th and 99th percentiles."""


@runtime_checkable
class HasEmbeddings(Protocol):
    def embed(self, values: np.ndarray) -> np.ndarray:
        """(rows, width): the code of the window that ends at each row."""


@runtime_checkable
class HasKernel(Protocol):
    def kernel_features(self, values: np.ndarray) -> np.ndarray:
        """(rows, features) for the window that ends at each row; dot products of rows give the kernel."""
