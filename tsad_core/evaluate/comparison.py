"""Several models on the same data: their metrics side by side, and the events on which they agree."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from tsad_core.compute.streaks import cover, streak_bounds
from tsad_core.dataset import Dataset
from tsad_core.engine.fitting import train
from tsad_core.engine.model import TrainedModel
from tsad_core.engine.scored import ScoredData
from tsad_core.errors import TsadError
from tsad_core.evaluate.metrics import Metric, alarm_metrics, alarm_totals, event_spans, score_metrics
from tsad_core.evaluate.ranking import PRCurve
from tsad_core.evaluate.tradeoff import sweep_of
from tsad_core.evaluate.truth import Truth
from tsad_core.ingest import as_dataset
from tsad_core.plurals import counted
from tsad_core.prepare.timeline import describe_rows, span_rows

BASELINE = "pca"
_BETTER = dict.fromkeys(("caught", "warning", "precision", "recall", "f1", "ap", "vus_pr", "best_f1"), 1)
_BETTER |= dict.fromkeys(("false_events", "far"), -1)  # not delay, which a model can cut by missing the slow faults


@dataclass(frozen=True, eq=False)
class Comparison:
    results: dict[str, ScoredData]  # by name, each under the policy that it is judged by
    labels: pd.Series | None
    budget: int | None  # the events allowed to each model; None if each keeps its own threshold

    @cached_property
    def truth(self) -> Truth:
        return Truth.of(self.first, self.labels)

    @property
    def first(self) -> ScoredData:
        return next(iter(self.results.values()))

    @cached_property
    def metrics(self) -> dict[str, dict[str, Metric]]:
        """By model, then by metric. Without labels there are only the totals."""
        return {name: self._judged(result) for name, result in self.results.items()}

    def table(self, text: bool = False) -> pd.DataFrame:
        """Metrics by models: as numbers, NaN where undefined and times in steps, or as text under their titles."""
        columns = {
            name: {item.title: item.text for item in metrics.values()}
            if text
            else {item.name: item.value for item in metrics.values()}
            for name, metrics in self.metrics.items()
        }
        return pd.DataFrame(columns).rename_axis("metric")

    def leaders(self) -> np.ndarray:
        """Shaped like `table`: true where a model is best, unless all are equal.

        Where false alarms are neither counted nor capped, none leads: a permanent alarm would.
        """
        table = self.table()
        if not self.truth.surveyed and not self.budget:
            return np.zeros(table.shape, bool)
        merit = table.mul([_BETTER.get(name, 0) for name in table.index], axis=0)
        return (merit.eq(merit.max(axis=1), axis=0) & merit.gt(merit.min(axis=1), axis=0)).to_numpy()

    @cached_property
    def curves(self) -> dict[str, PRCurve]:
        """Empty unless the labels mark both faulty and healthy rows."""
        if self.truth.lacks:
            return {}
        return {name: PRCurve.of(result.scores.score, self.truth) for name, result in self.results.items()}

    @cached_property
    def findings(self) -> np.ndarray:
        """(start, stop) of each stretch in which some model has an event. Overlapping events make one."""
        spans = np.concatenate([event_spans(result) for result in self.results.values()])
        return streak_bounds(cover(spans, len(self.first.data)))

    @cached_property
    def agreement(self) -> pd.DataFrame:
        """Findings by models: true where that model has an event."""
        raised = {
            name: np.diff(np.searchsorted(event_spans(result)[:, 0], self.findings), axis=1)[:, 0] > 0
            for name, result in self.results.items()
        }
        return pd.DataFrame(raised)

    @cached_property
    def notes(self) -> list[str]:
        """What a reader must know before trusting the figures."""
        notes = [self._budget_note()] if self.budget else []
        for name, result in self.results.items():
            if self.truth.known.any() and not self.budget and result.monitor.policy != result.monitor.default_policy:
                notes.append(f"{name} has a tuned alarm policy. If it was tuned on these labels, that is hindsight.")
            if _trained_on(result):
                notes.append(f"{name} was trained on data from this period, which flatters it.")
        own = Truth.of(self.first)
        if (own.faulty != self.truth.faulty).any() or (own.healthy != self.truth.healthy).any():
            notes.append(
                "Verdicts count as labels. They are hindsight, and favour the model whose events were reviewed."
            )
        reasons: dict[str, dict[str, None]] = {}
        for item in (item for metrics in self.metrics.values() for item in metrics.values() if not item.defined):
            reasons.setdefault(item.why, {})[item.title] = None
        return notes + [f"Undefined: {', '.join(titles)}. {why}" for why, titles in reasons.items()]

    def _judged(self, result: ScoredData) -> dict[str, Metric]:
        if not self.truth.known.any():
            return alarm_totals(result)
        metrics = alarm_totals(result) | alarm_metrics(result, self.labels) | score_metrics(result, self.labels)
        if self.truth.known.all():
            del metrics["unlabelled_events"]
        return metrics

    def _budget_note(self) -> str:
        return (
            f"Equal alarm budget: each model's threshold gives at most {counted(self.budget or 0, 'event')} in this "
            "data. A model that gives just so many keeps its own. Labels play no part in that."
        )


def compare(
    results: Mapping[str, ScoredData], labels: pd.Series | None = None, budget: int | None = None
) -> Comparison:
    """`labels` stand in for the data's own. `budget` is how many events each model may raise.

    Without labels, the budget is by default as many events as the first model raises, unless it raises none.
    """
    check_rows(results)
    first = next(iter(results.values()))
    if budget is None and not Truth.of(first, labels).known.any():
        budget = len(event_spans(first)) or None
    if budget is None:
        return Comparison(dict(results), labels, None)
    if not isinstance(budget, Integral) or budget < 1:
        raise TsadError(f"The alarm budget must be a whole number of events, 1 or more, not {budget!r}.")
    return Comparison({name: _within(budget, result) for name, result in results.items()}, labels, budget)


def _within(budget: int, result: ScoredData) -> ScoredData:
    if len(event_spans(result)) == budget:
        return result
    return result.tuned(threshold=sweep_of(result).threshold_within(budget))


def check_rows(results: Mapping[str, ScoredData]) -> None:
    if not results:
        raise TsadError("Give at least one result to compare.")
    (first_name, first), *others = results.items()
    for name, result in others:
        if not result.data.frame.index.equals(first.data.frame.index):
            steps = " and ".join(describe_rows(1, one.monitor.step) for one in (first, result))
            raise TsadError(
                f"{first_name} and {name} scored different rows (their steps are {steps}). "
                "Compare models that were trained at one step, on one file."
            )


def fit_baseline[Model: TrainedModel](monitor: Model, healthy: Dataset | pd.DataFrame, **reporting: Any) -> Model:
    """PCA, trained on the monitor's healthy data under its plan, and reading the sensors that it reads."""
    plan = asdict(monitor.preparation.plan)
    baseline = train(type(monitor), healthy, BASELINE, monitor.provenance.seed, **plan, **reporting)
    ours, theirs, index = baseline.provenance, monitor.provenance, as_dataset(healthy).frame.index
    same_file = (theirs.start, theirs.end) == (str(index[0]), str(index[-1]))  # format 1 kept no other dates
    mean, own_mean = baseline.preparation.scaling.mean, monitor.preparation.scaling.mean
    same_dates = (theirs.start, theirs.end) == (ours.start, ours.end)
    if baseline.sensors != monitor.sensors or not (same_file or (same_dates and np.allclose(mean, own_mean, 1e-9))):
        raise TsadError(
            f"The model was trained on other data: {len(monitor.sensors):,} sensors from {theirs.start} to "
            f"{theirs.end}. Give that healthy data, so that the baseline learns from the same."
        )
    return replace(baseline, accepted=monitor.accepted).muting(monitor.muted).renaming(monitor.renames)


def _trained_on(result: ScoredData) -> bool:
    """Whether the data holds healthy rows from the training period. Without time, there is no telling."""
    monitor, data = result.monitor, result.data
    if not data.has_time or monitor.step is None:
        return False
    inside = span_rows(data.frame.index, [(monitor.provenance.start, monitor.provenance.end)])
    if (ranges := monitor.preparation.plan.ranges) and inside.any():
        inside &= span_rows(data.frame.index, ranges)
    return bool(inside.any())
