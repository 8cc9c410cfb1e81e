"""A monitor and its result, as users hold them."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
lazy import plotly.graph_objects as go

from tsad_core.dataset import Dataset
from tsad_core.engine.engine import Engine
from tsad_core.engine.model import TrainedModel
from tsad_core.engine.scored import ScoredData
from tsad_core.engine.stream import Stream
from tsad_core.errors import TsadError
from tsad_core.ingest import as_dataset
from tsad_core.prepare.names import require
from tsad_core.prepare.timeline import Span
from tsad_core.progress import Progress, Reporter
from tsad_core.storage.files import replacing
lazy from tsad_core.api.cards import ConditionCard, EventCard
lazy from tsad_core.explain.graph import GraphView
lazy from tsad_core.figures.graph import graph_figure
lazy from tsad_core.figures.timeseries import score_figure
lazy from tsad_core.report.document import report_html
lazy from tsad_core.review import Review


class Monitor(TrainedModel):
    """A trained model with its alarm policy, from `fit` or `load`. It never changes: each tuning gives a copy."""

    def score(
        self,
        new: Dataset | pd.DataFrame,
        *,
        progress: Callable[[Progress], None] | None = None,
        cancel: Callable[[], bool] | None = None,
    ) -> Result:
        """Score a whole recording.

        Args:
            new: Rows of the model's sensors, which are matched by name. Finer rows are averaged to the model's step.
            progress: Called with an object that has `stage` and `done`, from 0 to 1.
            cancel: The work stops when this returns true.

        Example:
            result = monitor.score(tsad.read("next_week.csv"))
        """
        data = self.preparation.match(as_dataset(new), self.renames)
        scored = Engine(self, matched=True).push(data, last=True, report=Reporter(progress, cancel, "Scoring"))
        if scored is None:
            raise TsadError("The data has no rows. Give a period that holds some.")
        rows, scores = scored.rows, scored.scores
        if np.isnan(scores.score).all() and not rows.off.any():
            raise TsadError(self._why_unscored(rows.history, rows.no_data))
        return Result(self, data, rows, scores, scored.course)

    def stream(self, *, learn: bool = False, resume: str | Path | None = None) -> Stream:
        """Score rows as they come, with `push(rows)`.

        Args:
            learn: Let a copy of an RRCF model's forest take in each row after scoring it.
            resume: A file that `Stream.save` wrote, to go on from.
        """
        return Stream(self, learn) if resume is None else Stream.load(resume, self)

    def figure(self) -> go.Figure:
        """The sensor graph, as on the Graph page."""
        return graph_figure(GraphView(self))

    def _why_unscored(self, history: np.ndarray, no_data: np.ndarray) -> str:
        needed = self.detector.warmup + 1
        if no_data.all():
            return "None of the model's sensors has a usable reading in this data."
        if len(history) < needed:
            return f"Too few rows: the model needs {needed} to give a score, and the data has {len(history)}."
        return (
            f"Gaps are so frequent that no window of {needed} rows fits; the longest stretch has {history.max() + 1}. "
            "Train again with a longer step or a shorter window."
        )


class Result(ScoredData):
    """Scores, alarms and findings for one recording, from `Monitor.score`.

    Every series is indexed like `data`: the scored data at the model's step, under the model's sensor names.
    """

    monitor: Monitor

    def explain(self, what: int | Span, review: Review | None = None) -> EventCard:
        """Why an event was raised, or what was odd in any period.

        Args:
            what: An event's number, or a first and a last time (row numbers, where there is no time).
            review: Verdicts, so that the sentence can say what a similar earlier event turned out to be.

        Example:
            print(result.explain(1).sentence)
        """
        return EventCard.of(self, what, review)

    def attention(self, sensor: str) -> pd.DataFrame:
        """How much a sensor's forecast drew on each of its sources, row by row. For `auto` and `gdn` models.

        Args:
            sensor: The sensor that is forecast.

        Returns:
            Rows by the sensors that it is forecast from. The first column is the sensor itself: the attention that
            it leaves to its own past. A row adds up to 1, and is missing where there is no score.

        Example:
            result.attention("TI204").idxmax(axis=1)
        """
        member, names = self.monitor.graph_model(), self.monitor.sensors
        at = names.index(require(sensor, names, "attention"))
        sources = member.graph().sources[at]
        rows, found = self.view(lambda values: member.attention(values)[:, at, sources >= 0], np.arange(len(self.data)))
        table = np.full((len(self.data), (sources >= 0).sum()), np.nan, np.float32)
        table[rows] = found.reshape(len(rows), table.shape[1])
        return pd.DataFrame(table, self.index, [names[source] for source in sources if source >= 0], copy=False)

    def condition(self, number: int, review: Review | None = None) -> ConditionCard:
        """What can be said of one condition.

        Args:
            number: Its number in `conditions`.
            review: Verdicts, for its `note` and whether it is `confirmed`.

        Example:
            print(result.condition(1).sentence)
        """
        return ConditionCard.of(self, number, review)

    def figure(self) -> go.Figure:
        """The score over time, as on the Detect page."""
        return score_figure(self)

    def report(self, path: str | Path, review: Review | None = None, **choices: Any) -> None:
        """Write one HTML file that opens offline.

        Args:
            path: Where to write it. An earlier file there stays whole if writing fails.
            review: Verdicts and notes to show.
            choices: `events` to give a card, `title`, and the `names` of the model and the data.
        """
        text = report_html(self, review, **choices)
        with replacing(path) as draft:
            draft.write_text(text, "utf-8")
