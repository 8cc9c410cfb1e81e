"""An autoencoder's errors layer by layer, and its three scores, against what healthy data gave."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from tsad_core.engine.scored import ScoredData
from tsad_core.errors import TsadError
from tsad_core.explain.sampling import peak_rows, scored_rows, view_at
from tsad_core.models.contract import HasLayers, LayerErrors
from tsad_core.models.windows import spread_evenly

SCORES = ("Plain error", "SAP", "NAP")
_MOST_ROWS = 500
_CLEARLY_MORE = 0.25  # of the rows
_TINY = 1e-12


@dataclass(frozen=True, eq=False)
class Layers:
    """Errors in multiples of their healthy limit, the 99th percentile. Columns are SCORES, then the layers."""

    rows: np.ndarray
    ratios: np.ndarray
    healthy: np.ndarray  # the 1st, 50th and 99th percentiles, on the same scale
    stride: int = 1  # how many rows each stands for

    @classmethod
    def over(cls, result: ScoredData, start: int, stop: int) -> Self:
        """For a chart. Over many rows it takes the highest-scoring of each few, so that no alarm is lost."""
        stride = -(-(stop - start) // _MOST_ROWS)
        return replace(cls.at(result, peak_rows(result, start, stop, stride)), stride=stride)

    @classmethod
    def during(cls, result: ScoredData, start: int, stop: int) -> Self:
        """For a summary: evenly spread rows."""
        return cls.at(result, spread_evenly(scored_rows(result, start, stop), _MOST_ROWS))

    @classmethod
    def at(cls, result: ScoredData, positions: np.ndarray) -> Self:
        if (member := result.monitor.offering(HasLayers)) is None:
            raise TsadError(f"A {result.monitor.model} model has no layers to show. Train rapp, tkae or auto.")
        healthy = _columns(member.healthy_layers())
        rows, errors = view_at(result, lambda values: _columns(member.layers(values)), positions)
        return cls(rows, errors.reshape(len(rows), healthy.shape[1]) / healthy[2], healthy / healthy[2])

    @property
    def names(self) -> list[str]:
        hidden = self.ratios.shape[1] - len(SCORES) - 2
        return ["Input", *(f"Layer {number + 1}" for number in range(hidden)), "Code"]

    @property
    def typical(self) -> np.ndarray:
        return np.median(self.ratios, axis=0)

    @property
    def beyond(self) -> np.ndarray:
        """The share of the rows above the healthy limit."""
        return (self.ratios > 1).mean(axis=0)

    def finding(self) -> str:
        """Whether the typical row is beyond the healthy limit by the plain error, by NAP, and in which layer."""
        plain, _, nap, *layers = self.typical.tolist()
        if max(plain, nap) <= 1:
            return "For most of this, the plain error and NAP both stay within their healthy limits."
        strongest = self.names[int(np.argmax(layers))].lower()
        where = f" By layer, NAP stands out most in {'' if 'layer' in strongest else 'the '}{strongest}." * (
            max(layers) > 1
        )
        if plain <= 1 and self.beyond[2] - self.beyond[0] >= _CLEARLY_MORE:
            return f"The plain error alone would miss most of this. NAP is at {_times(nap)} its healthy limit.{where}"
        by_nap = f"NAP at {_times(nap)}" if nap > 1 else "NAP is within its own"
        return f"The plain error is at {_times(plain)} its healthy limit, and {by_nap}.{where}"


def _times(ratio: float) -> str:
    return f"{ratio:,.{int(ratio < 10)}f} times"


def _columns(errors: LayerErrors) -> np.ndarray:
    return np.column_stack([errors.plain, errors.sap, errors.nap, errors.by_layer]).clip(_TINY)
