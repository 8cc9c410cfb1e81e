"""An autoencoder's errors layer by layer, and its three scores, against what healthy data gave."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from tsad_core.engine.scored import ScoredData
from tsad_core.errors import TsadError
from tsad_core.explain.sampling import peak_rows, scored_rows, view_at
from tsad_core.models.contract import HasLayers, LayerErrors
from tsad_core.models.windows import spread_evenly
from tsad_core.prepare.names import listed

SCORES = ("Plain error", "SAP", "NAP")
_MOST_ROWS = 500
_CLEARLY_MORE = 0.25  # of the rows
_TRIED_ROWS, _TRIED_SENSORS = 24, 12
_MOST_OF, _PART_OF = 0.6, 0.15  # of a layer's error
_DEEP = 1.5  # times the input's ratio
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

    def suggestion(self, behind: pd.DataFrame) -> str:
        """What the profile suggests, in plain words. `behind` is from `sensors_behind`, for the same rows."""
        plain, _, nap, *layers = self.typical.tolist()
        if max(plain, nap) <= 1:
            return "To the autoencoder, this looks like healthy running."
        if plain <= 1:
            what = "The readings are rebuilt about as well as in health, but the small misses form an unusual pattern."
        elif max(layers) < _DEEP * layers[0]:
            what = "It shows in the input as much as anywhere: some readings do not fit the others."
        else:
            what = "It shows most in the hidden layers: the readings together point to an unusual state."
        shares = behind.iloc[:, int(np.argmax(layers))].dropna().sort_values(ascending=False)
        leaders = [str(name) for name in shares.index[shares >= _PART_OF][:3]]
        if shares.empty:
            return what
        if shares.iloc[0] >= _MOST_OF:
            return (
                f"{what} {leaders[0]} accounts for most of it, so check that instrument, and what it measures, first."
            )
        among = f", though {listed(leaders)} {'stand' if len(leaders) > 1 else 'stands'} out" if leaders else ""
        return f"{what} No one sensor accounts for most of it{among}. That suggests the process, not one instrument."


def sensors_behind(result: ScoredData, start: int, stop: int) -> pd.DataFrame:
    """Sensors by layers: the share of the layer's error above its healthy median that goes when that sensor is mended.

    Mended, it reads what the model expected. A layer within its healthy limit has no shares.

    Only the sensors furthest from their expected values are tried, on a few of the rows. The most telling come first.
    Shares need not add up: two sensors that are both off can each leave the other's error standing.
    """
    layers, member = Layers.at(result, np.empty(0, int)), result.monitor.offering(HasLayers)
    rows, context = spread_evenly(scored_rows(result, start, stop), _TRIED_ROWS), member.context
    rows = rows[result.rows.history[rows] >= context]
    if not len(rows) or result.scores.expected is None:
        return pd.DataFrame(columns=layers.names, dtype=float)
    values = np.concatenate([result.rows.steadied(row - context, row + 1) for row in rows.tolist()])
    taken = (rows[:, None] + np.arange(-context, 1)).ravel()
    departures = np.nan_to_num(result.rows.values[taken] - result.scores.expected[taken])
    tried = np.argsort(-np.square(departures / result.monitor.scorer.spread).sum(axis=0))[:_TRIED_SENSORS]

    def errors(mended: int | None) -> np.ndarray:
        changed = values - departures * (np.arange(values.shape[1]) == mended)
        return member.layers(changed).by_layer[context - member.warmup :: context + 1].mean(axis=0)

    found, (_, usual, limit) = errors(None), member.healthy_layers().by_layer
    excess = np.where(found > limit, found - usual, np.nan)
    shares = ((found - np.array([errors(sensor) for sensor in tried])) / excess).clip(0, 1)
    table = pd.DataFrame(shares, [result.monitor.sensors[at] for at in tried], layers.names)
    return table.iloc[np.argsort(-np.nansum(shares, axis=1), kind="stable")]


def _times(ratio: float) -> str:
    return f"{ratio:,.{int(ratio < 10)}f} times"


def _columns(errors: LayerErrors) -> np.ndarray:
    return np.column_stack([errors.plain, errors.sap, errors.nap, errors.by_layer]).clip(_TINY)
