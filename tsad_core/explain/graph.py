"""The sensor graph as people read it: groups, neighbours, and its state at one moment."""

import io
import re
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
lazy import networkx as nx

from tsad_core.engine.model import TrainedModel
from tsad_core.engine.scored import ScoredData
from tsad_core.explain.deviation import blame, deviations
from tsad_core.explain.facts import sensor_departure
from tsad_core.explain.layout import GraphLayout, arrange, communities
from tsad_core.explain.sampling import nearest_scored
from tsad_core.models.sensor_graph import SensorGraph

_SWITCH_TIE = 0.5  # as much as a link with a quarter of the attention
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


@dataclass(frozen=True, eq=False)
class Moment:
    row: int
    attention: np.ndarray  # (sensors, slots), laid out like the graph's sources
    deviation: np.ndarray  # signed, in bands; NaN where a sensor has no reading
    blame: np.ndarray  # shares of the score
    alarm: bool

    @classmethod
    def at(cls, result: ScoredData, row: int) -> Self | None:
        """None if the row has no score."""
        if np.isnan(result.scores.score[row]):
            return None
        attention = result.view(result.monitor.graph_model().attention, np.array([row]))[1][0]
        deviation = deviations(result, slice(row, row + 1), np.arange(len(attention)))[0]
        return cls(row, attention, deviation, blame(result, row, row + 1), bool(result.alarm.iloc[row]))


@dataclass(frozen=True, eq=False)
class GraphView:
    """Sensors are given by position. Groups and layout come from the healthy graph alone, so they never move."""

    monitor: TrainedModel

    @cached_property
    def learnt(self) -> SensorGraph:
        return self.monitor.graph_model().graph()

    @cached_property
    def healthy(self) -> np.ndarray:
        return self.matrix(self.learnt.attention)

    @cached_property
    def links(self) -> np.ndarray:
        """`healthy` without what sensors pay to themselves."""
        return self.healthy * ~np.eye(len(self.healthy), dtype=bool)

    @cached_property
    def switches(self) -> np.ndarray:
        """[i, j] is true if j steers i's attention."""
        return self.matrix(self.learnt.switches) > 0

    @cached_property
    def same_row(self) -> np.ndarray:
        """[i, j] is the correlation of two sensors that are linked within a row, and otherwise 0."""
        matrix, (one, other) = np.zeros_like(self.links), self.learnt.same_row.T
        matrix[one, other] = matrix[other, one] = self.learnt.correlations
        return matrix

    @cached_property
    def ties(self) -> np.ndarray:
        """Every kind of link on one scale. The root keeps those of slow sensors, which attend little to others."""
        return np.maximum.reduce([np.sqrt(self.links), _SWITCH_TIE * self.switches, np.abs(self.same_row) / 2])

    @cached_property
    def groups(self) -> np.ndarray:
        return communities(self.ties)

    def matrix(self, attention: np.ndarray) -> np.ndarray:
        """[i, j] is the attention that sensor i pays to sensor j."""
        sources = self.learnt.sources
        matrix, (target, slot) = np.zeros((len(sources),) * 2, np.float32), np.nonzero(sources >= 0)
        matrix[target, sources[target, slot]] = attention[target, slot]
        return matrix

    def layout(self, shown: tuple[int, ...] | None = None) -> GraphLayout:
        """For some of the sensors, in the order given, or for all."""
        if shown not in self._layouts:
            chosen = np.arange(len(self.links)) if shown is None else np.array(shown)
            self._layouts[shown] = arrange(self.ties[np.ix_(chosen, chosen)], self.groups[chosen])
        return self._layouts[shown]

    def nearest(self, sensor: int | list[int], most: int) -> np.ndarray:
        """One or more sensors, and those most closely tied to them, through up to three links."""
        both = self.ties + self.ties.T
        step = np.atleast_2d(both[sensor]).max(axis=0).astype(float)
        closeness = 1e3 * (step > 0) + step
        for _ in range(2):
            step = step @ both / 4
            closeness += step
        closeness[sensor] = np.inf
        return np.sort(np.argsort(-closeness, kind="stable")[: min(most, np.count_nonzero(closeness))])

    def neighbours(self, sensor: int, moment: Moment | None = None) -> pd.DataFrame:
        """The sensor's links, strongest first: those it is forecast from, then those forecast from it (`follows`)."""
        sources = self.learnt.sources
        target, slot = np.nonzero(((sources == sensor) | (sources[:, :1] == sensor)) & (sources >= 0))
        follows = target != sensor
        other = np.where(follows, target, sources[target, slot])
        table = {
            "sensor": np.array(self.monitor.sensors, object)[other],
            "position": other,
            "follows": follows,
            "switch": self.learnt.switches[target, slot],
            "healthy": self.learnt.attention[target, slot],
            "now": np.nan if moment is None else moment.attention[target, slot],
        }
        return pd.DataFrame(table).sort_values(["follows", "now", "healthy"], ascending=[True, False, False])

    def graphml(self) -> bytes:
        """`Monitor.graph`, with each sensor's group, unit and description."""
        graph, about, file = self.monitor.graph(), self.monitor.preparation, io.BytesIO()
        graph.graph["meaning"] = "An edge runs to the sensor that is forecast from it: an association, not a cause."
        for name, group in zip(self.monitor.sensors, self.groups.tolist(), strict=True):
            unit, described = about.units.get(name, ""), about.descriptions.get(name, "")
            graph.nodes[name].update(group=group_name(group), unit=_xml(unit), description=_xml(described))
        nx.write_graphml(nx.relabel_nodes(graph, _xml), file)
        return file.getvalue()

    @cached_property
    def _layouts(self) -> dict[tuple[int, ...] | None, GraphLayout]:
        return {}


def telling_moment(result: ScoredData, start: int, stop: int, sensor: int | None = None) -> tuple[int, int]:
    """The row of a span at which a sensor, by default the most blamed, was furthest out; and that sensor.

    The score's own peak will not do: it lags, and may come after the sensor is back.
    """
    sensor = int(blame(result, start, stop).argmax()) if sensor is None else sensor
    _, reading = sensor_departure(result, sensor, start, stop)
    peak = start + int(np.nan_to_num(result.scores.score[start:stop], nan=-np.inf).argmax())
    return nearest_scored(result, reading.row if reading else peak), sensor


def most_blamed(result: ScoredData, start: int, stop: int, most: int = 3) -> list[int]:
    """The sensors that lead the blame for some rows: the first, and any with a third of its share."""
    shares = blame(result, start, stop)
    return [at for at in np.argsort(-shares, kind="stable")[:most].tolist() if shares[at] >= shares.max() / 3]


def group_name(group: int) -> str:
    return "No links" if group < 0 else f"Group {group + 1}"


def _xml(text: str) -> str:
    """XML cannot hold control characters, so they are spelt out."""
    return _NOT_XML.sub(lambda found: ascii(found[0])[1:-1], text)
