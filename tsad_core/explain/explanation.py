"""All that can be said about one event, or about any span of rows."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from numbers import Integral
from typing import Any, Self

import numpy as np
import pandas as pd

from tsad_core.engine.scored import ScoredData
from tsad_core.errors import TsadError
from tsad_core.explain import sentence
from tsad_core.explain.facts import SensorFacts, sensor_facts
from tsad_core.explain.relations import Relation, broken_relations
from tsad_core.explain.similar import Match, look_alikes, similar_events
from tsad_core.prepare.timeline import Span, read_period, span_rows
from tsad_core.review import Judgement, Review, Verdict

_LONGER = 3  # times; an event that differs more in length is not said to resemble another


@dataclass(frozen=True, eq=False, repr=False)
class Explanation:
    """Of the row positions from `start` to before `stop`. Each part is worked out when first asked for."""

    result: ScoredData
    start: int
    stop: int
    event: int | None = None
    review: Review = field(default_factory=Review)

    @classmethod
    def of(cls, result: ScoredData, what: int | Span, review: Review | None = None) -> Self:
        """`what` is an event's number, or a first and a last time (row numbers, where there is no time)."""
        if isinstance(what, Integral):
            if what not in result.events.index:
                raise TsadError(f"There is no event {what}. The result has {len(result.events):,}, numbered from 1.")
            first, last = result.events.loc[what, ["first_row", "last_row"]]
            return cls(result, int(first), int(last) + 1, int(what), review or Review())
        rows = np.flatnonzero(span_rows(result.data.frame.index, [read_period(what, result.data)]))  # type: ignore[arg-type]
        if not len(rows):
            raise TsadError(f"The data has no rows in the period {what!r}.")
        return cls(result, int(rows[0]), int(rows[-1]) + 1, None, review or Review())

    @cached_property
    def sensors(self) -> list[SensorFacts]:
        """By falling blame."""
        return sensor_facts(self.result, self.start, self.stop)

    @property
    def named(self) -> list[str]:
        """The sensors that the sentence names, in its order."""
        return [one.name for one in self._cast]

    @cached_property
    def sentences(self) -> list[str]:
        is_event = self.event is not None
        return sentence.sentences(self.result, self.start, self.stop, self._cast, self.precedent, is_event=is_event)

    @property
    def sentence(self) -> str:
        return " ".join(self.sentences)

    @property
    def facts(self) -> pd.DataFrame:
        """One row a sensor. `measured` and `expected` are those of `at`, where it was furthest out."""
        index = self.result.data.frame.index

        def row(one: SensorFacts) -> dict[str, Any]:
            places = {"onset": one.first_sign, "at": one.furthest.row if one.furthest else None}
            values = {name: getattr(one.furthest, name, None) for name in ("measured", "expected", "low", "high")}
            when = {name: None if at is None else index[at] for name, at in places.items()}
            return {
                "blame": one.blame,
                "direction": one.direction,
                "move": one.move,
                **when,
                **values,
                "unit": one.unit,
            }

        return pd.DataFrame(map(row, self.sensors), pd.Index([one.name for one in self.sensors], name="sensor"))

    @cached_property
    def relations(self) -> list[Relation] | None:
        """None if the model has no graph."""
        return broken_relations(self.result, self.start, self.stop, self.named)

    @cached_property
    def similar(self) -> list[Match]:
        """Earlier events, the most similar first."""
        return self._judged(similar_events(self.result, self.start, self.stop, self._cast[0]) if self.sensors else [])

    @property
    def precedent(self) -> Match | None:
        """The most similar of a like length: a blip must not pass its verdict on to a fault that lasts for days."""
        length = self.stop - self.start
        return next((one for one in self.similar if 1 / _LONGER <= (one.stop - one.start) / length <= _LONGER), None)

    @cached_property
    def look_alikes(self) -> list[Match]:
        return self._judged(look_alikes(self.result, self.start, self.stop, self.named) if self.sensors else [])

    @cached_property
    def judgement(self) -> Judgement:
        return self.review.judgements(self.result, [(self.start, self.stop)])[0]

    @property
    def verdict(self) -> Verdict | None:
        """The one that holds for all of these rows."""
        return self.judgement.verdict

    @cached_property
    def _cast(self) -> list[SensorFacts]:
        return sentence.worth_naming(self.sensors)

    def _judged(self, matches: list[Match]) -> list[Match]:
        judged = self.review.judgements(self.result, [(match.start, match.stop) for match in matches])
        return [replace(match, judgement=one) for match, one in zip(matches, judged, strict=True)]

    def __repr__(self) -> str:
        return self.sentence
