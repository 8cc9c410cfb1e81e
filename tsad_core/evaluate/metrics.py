"""Judge alarms and scores against labels, without point adjustment. A metric that is undefined says why."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from tsad_core.engine.model import NO_CONDITIONS
from tsad_core.engine.scored import ScoredData
from tsad_core.evaluate.ranking import VUS_BUFFER, PRCurve, vus_pr
from tsad_core.evaluate.truth import NO_FAULT, NO_HEALTHY, Truth
from tsad_core.prepare.timeline import describe_rows

METRICS = {
    "events": ("Events", "How many events the alarm policy gives on this data."),
    "in_alarm": ("Time in alarm", "The share of the scored rows that is in alarm."),
    "conditions": (
        "Conditions",
        "Lasting deviations. Against labels, one counts as an alarm until its first fault ends.",
    ),
    "caught": ("Faults caught", "Labelled faults during which the alarm was on, or a condition stood."),
    "false_events": ("False events", "Events that touch rows labelled healthy, and no labelled fault."),
    "unlabelled_events": ("Unlabelled events", "Events that lie wholly in unlabelled rows. They may be true or false."),
    "delay": ("Delay", "From the start of a fault to its first alarm: the median over the faults caught."),
    "warning": ("Warning time", "From a fault's first alarm to its labelled end: the mean, a missed fault giving 0."),
    "precision": ("Precision", "Of the labelled rows in alarm or under a condition, the share that is faulty."),
    "recall": ("Recall", "Of the faulty rows, the share in alarm or under a condition. An unscored one is missed."),
    "f1": ("F1", "The harmonic mean of precision and recall, row by row. 1 is perfect."),
    "far": ("False alarm rate", "FAR: of the scored rows labelled healthy, the share in alarm or under a condition."),
    "ap": ("AP", "Average precision, over all thresholds. 1 is perfect; chance is the share of faulty rows."),
    "vus_pr": ("VUS-PR", f"Like AP, with part credit for high scores up to {VUS_BUFFER // 2} rows from a fault."),
    "best_f1": ("Best F1 (hindsight)", "F1 at the threshold that these labels favour. New data will give less."),
}


@dataclass(frozen=True)
class Metric:
    name: str
    value: float  # NaN if undefined; times are in steps
    text: str
    why: str = ""  # the reason it is undefined

    @property
    def defined(self) -> bool:
        return not self.why

    @property
    def title(self) -> str:
        return METRICS[self.name][0]

    @property
    def help(self) -> str:
        return METRICS[self.name][1] + (f" Undefined here. {self.why}" if self.why else "")


def alarm_metrics(result: ScoredData, labels: pd.Series | np.ndarray | None = None) -> dict[str, Metric]:
    """The result's alarm and conditions, against its own labels or `labels` that add verdicts to them."""
    truth, scored = Truth.of(result, labels), ~np.isnan(result.scores.score)
    flagged = result.alarm.to_numpy() | truth.standing(result)
    return judge_alarm(flagged, event_spans(result), scored, truth, result.monitor.step)


def alarm_totals(result: ScoredData) -> dict[str, Metric]:
    """What can be said of the alarm without labels."""
    events = len(event_spans(result))
    in_alarm = _share("in_alarm", int(result.alarm.sum()), int(result.score.count()), "No row was scored.")
    count = len(result.conditions)
    conditions = (
        Metric("conditions", count, f"{count:,}")
        if result.monitor.has_conditions
        else _undefined("conditions", NO_CONDITIONS)
    )
    return {"events": Metric("events", events, f"{events:,}"), "in_alarm": in_alarm, "conditions": conditions}


def event_spans(result: ScoredData) -> np.ndarray:
    """Each event's start and exclusive stop, without the cost of `result.events`."""
    return result.episodes[1][:, [0, 2]]


def score_metrics(result: ScoredData, labels: pd.Series | np.ndarray | None = None) -> dict[str, Metric]:
    """The metrics that no threshold affects."""
    return judge_score(result.scores.score, Truth.of(result, labels))


def judge_alarm(
    alarm: np.ndarray, events: np.ndarray, scored: np.ndarray, truth: Truth, step: int | None
) -> dict[str, Metric]:
    """`events` are (start, stop) spans."""
    metrics = [*_by_fault(alarm, truth, step), *_by_event(events, truth), *_by_row(alarm, scored, truth)]
    return {metric.name: metric for metric in metrics}


def judge_score(score: np.ndarray, truth: Truth) -> dict[str, Metric]:
    if truth.lacks:
        return {name: _undefined(name, truth.lacks) for name in ("ap", "vus_pr", "best_f1")}
    curve = PRCurve.of(score, truth)
    values = {"ap": curve.average_precision, "vus_pr": vus_pr(score, truth), "best_f1": curve.best_f1}
    return {name: Metric(name, value, f"{value:.2f}") for name, value in values.items()}


def percent(share: float) -> str:
    """Never rounds some to none, or most to all."""
    if 0 < share < 0.001:
        return "<0.1%"
    return ">99.9%" if 0.999 < share < 1 else f"{round(100 * share, 1):g}%"


def _by_fault(alarm: np.ndarray, truth: Truth, step: int | None) -> list[Metric]:
    if not len(truth.faults):
        return [_undefined(name, NO_FAULT) for name in ("caught", "delay", "warning")]
    first = truth.first_alarms(alarmed := np.flatnonzero(alarm))
    caught = first >= 0
    delays = (truth.clock[first] - truth.clock[truth.faults[:, 0]])[caught]
    return [
        Metric("caught", float(caught.mean()), f"{caught.sum():,} of {len(caught):,}"),
        _time("delay", np.median(delays), step) if caught.any() else _undefined("delay", "No fault was caught."),
        _time("warning", truth.warnings(alarmed).mean(), step),
    ]


def _by_event(events: np.ndarray, truth: Truth) -> list[Metric]:
    verdicts = truth.judge(events)
    false, unlabelled = int((verdicts == 0).sum()), int(np.isnan(verdicts).sum())
    countable = truth.healthy.any() or not unlabelled
    at_least = "" if truth.surveyed or not unlabelled else "at least "
    return [
        Metric("false_events", false, f"{at_least}{false:,}") if countable else _undefined("false_events", NO_HEALTHY),
        Metric("unlabelled_events", unlabelled, f"{unlabelled:,}"),
    ]


def _by_row(alarm: np.ndarray, scored: np.ndarray, truth: Truth) -> list[Metric]:
    counted = (alarm & truth.faulty, alarm & truth.healthy, truth.faulty, truth.healthy & scored)
    true, false, faulty, healthy = (int(np.count_nonzero(flags)) for flags in counted)
    f1 = 2 * true / max(true + false + faulty, 1)
    return [
        _undefined("precision", truth.lacks)
        if truth.lacks
        else _share("precision", true, true + false, "No labelled row is in alarm."),
        _share("recall", true, faulty, NO_FAULT),
        _undefined("f1", truth.lacks) if truth.lacks else Metric("f1", f1, f"{f1:.2f}"),
        _share("far", false, healthy, "No row labelled healthy was scored.")
        if truth.surveyed
        else _undefined("far", NO_HEALTHY),
    ]


def _share(name: str, part: int, whole: int, if_empty: str) -> Metric:
    return Metric(name, part / whole, percent(part / whole)) if whole else _undefined(name, if_empty)


def _time(name: str, steps: float, step: int | None) -> Metric:
    return Metric(name, float(steps), describe_rows(steps, step) if steps else "none")


def _undefined(name: str, why: str) -> Metric:
    return Metric(name, math.nan, "undefined", why)
