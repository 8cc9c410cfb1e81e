"""Train again with what a review has shown, and set the new model beside the old."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from itertools import pairwise
from typing import Any, Self

import numpy as np
import pandas as pd

from tsad_core.api import Monitor, Result, fit
from tsad_core.compute.streaks import cover, streak_bounds
from tsad_core.dataset import Dataset
from tsad_core.errors import TsadError
from tsad_core.evaluate import Truth, alarm_metrics, alarm_totals
from tsad_core.ingest import as_dataset
from tsad_core.models.healthy import BLOCKS, FOLDS
from tsad_core.prepare.plan import Plan
from tsad_core.prepare.timeline import Span, describe_rows, place, run_starts
from tsad_core.progress import Progress
from tsad_core.review import Review

NEVER_LEARNT = ("fault", "instrument", "planned")
_COMPARED_SENSORS = 8  # with its time, enough to know a row again in another file


def retrain(
    healthy: Dataset | pd.DataFrame,
    result: Result,
    review: Review,
    *,
    quiet: bool = False,
    progress: Callable[[Progress], None] | None = None,
    cancel: Callable[[], bool] | None = None,
) -> Monitor:
    """`result`'s model, trained again on its `healthy` data plus the periods judged normal, less confirmed faults.

    Args:
        healthy: What the model was trained on; for a retrained one, the last round's `training_data`.
        result: Its result on the reviewed data.
        review: The verdicts on that data.
        quiet: Also learn the time that raised no alarm and had no condition standing.
        progress: Called with an object that has `stage` and `done`, from 0 to 1.
        cancel: The work stops when this returns true.

    Example:
        monitor = retrain(healthy, result, review)
    """
    return refit(result.monitor, training_data(healthy, result, review, quiet=quiet), progress=progress, cancel=cancel)


def refit(old: Monitor, data: Dataset, **reporting: Any) -> Monitor:
    """Settings, plan, tuning, mutes and accepted offsets carry over."""
    new = fit(data, old.model, old.provenance.seed, **reporting, **asdict(_plan(old, data)), **old.settings)
    sentinels = np.union1d(new.preparation.scaling.sentinels, old.preparation.scaling.sentinels)
    return replace(
        new.tuned(**_tuning(old, new)),
        preparation=replace(new.preparation, scaling=replace(new.preparation.scaling, sentinels=sentinels)),
        provenance=replace(new.provenance, reading=old.provenance.reading, notes=list(data.notes)),
        muted=tuple(name for name in old.muted if name in new.sensors),
        renames=old.renames,
        accepted=tuple(one for one in old.accepted if one.sensor in new.sensors),
    )


@dataclass(frozen=True, eq=False)
class Lesson:
    """What a review has to teach a model, as flags for rows."""

    healthy: Dataset  # at the model's step
    kept: np.ndarray  # of the healthy data
    dropped: np.ndarray  # of the healthy data: learnt before, and since judged abnormal
    added: np.ndarray  # of the reviewed data: judged normal, and not learnt before

    @classmethod
    def of(cls, healthy: Dataset | pd.DataFrame, result: Result, review: Review, quiet: bool) -> Self:
        monitor, scored = result.monitor, result.data
        healthy = monitor.preparation.match(as_dataset(healthy), monitor.renames)
        if healthy.has_time != scored.has_time:
            raise TsadError("Only one of the healthy and the reviewed data has times, so they cannot be joined.")
        old_rows, new_rows = _identities(healthy, scored, monitor)
        learnt = monitor.preparation.plan.healthy_rows(healthy, monitor.step)
        dropped = learnt & np.isin(old_rows, new_rows[review.rows(scored, *NEVER_LEARNT)])
        added = normal_rows(result, review, quiet=quiet) & ~np.isin(new_rows, old_rows[learnt & ~dropped])
        return cls(healthy, learnt & ~dropped, dropped, added)


def training_data(healthy: Dataset | pd.DataFrame, result: Result, review: Review, *, quiet: bool = False) -> Dataset:
    """What `retrain` learns from, with each unbroken stretch as a run. It is the next retraining's healthy data."""
    lesson = Lesson.of(healthy, result, review, quiet)
    more, less = int(lesson.added.sum()), int(lesson.dropped.sum())
    if not more and not less and result.monitor.has_conditions:  # a model of format 1 gains those
        raise TsadError("The review gives nothing new to learn. Mark a false alarm, or also learn the quiet time.")
    note = f"Retrained with {describe_rows(more, result.monitor.step)} of reviewed data"
    note += f", and without {describe_rows(less, result.monitor.step)} judged abnormal." if less else "."
    joined = _joined(lesson.healthy, lesson.kept, _less_accepted(result), lesson.added)
    tags = result.monitor.preparation.tags
    logged = joined.frame.drop(columns=list(tags.calculated), errors="ignore")
    on_change = [name for name, tag in tags.holding.items() if tag.hold == np.inf]  # held by now, which hides it
    return replace(joined, frame=logged, options={"on_change": on_change} if on_change else {}, notes=(note,))


def rows_in(result: Result, training: Dataset) -> np.ndarray:
    """Flags for the scored rows that are also in the training data."""
    return np.isin(*_identities(result.data, training, result.monitor))


def normal_rows(result: Result, review: Review, *, quiet: bool = False) -> np.ndarray:
    """Flags for the scored rows to learn: false alarms, with the calm rows that lead up to them.

    Time under a condition, from its onset on, is learnt only if the false alarm is what raised that condition.
    """
    data, judged = result.data, review.rows(result.data, "false alarm")
    doubtful = review.rows(data, *NEVER_LEARNT, "unsure") | _within(result.events, len(data))
    if data.labels is not None:
        doubtful |= data.labels.to_numpy() == 1
    lead, conditions = np.array([result.monitor.detector.context + 1, 0]), result.conditions
    around = cover(np.maximum(streak_bounds(judged) - lead, 0), len(data))
    around |= quiet & ~_within(conditions, len(data))
    unrelated = conditions.loc[
        [not judged[one.first_row : one.raised_row + 1].any() for one in conditions.itertuples()]
    ]
    return (judged | (around & ~doubtful)) & ~(_within(unrelated, len(data)) | result.rows.off | result.rows.no_data)


def before_and_after(old: Result, new: Result, review: Review) -> pd.DataFrame:
    """How two models fare on the same history, by its labels and verdicts.

    A row for each measure, NaN where the labels don't allow it, and the columns old and new.
    """

    def measures(result: Result) -> dict[str, float]:
        labels, alarm = review.labels(result.data), result.alarm.to_numpy()
        metrics = alarm_totals(result) | alarm_metrics(result, labels)
        faults = len(Truth.of(result, labels).faults)
        judged = zip(review.verdicts, review.bounds(result.data).tolist(), strict=True)
        false = [alarm[a:b].any() for verdict, (a, b) in judged if verdict.verdict == "false alarm" and a < b]
        return {
            "events": metrics["events"].value,
            "events without a verdict": sum(not one.verdict for one in review.judgements(result)),
            "confirmed faults": faults,
            "faults caught": round(faults and metrics["caught"].value * faults),
            "known false alarms": len(false),
            "false alarms still raised": sum(false),
            "time in alarm": metrics["in_alarm"].value,
            "recall": metrics["recall"].value,
            "false alarm rate": metrics["far"].value,
        }

    return pd.DataFrame({"old": measures(old), "new": measures(new)})


def _tuning(old: Monitor, new: Monitor) -> dict[str, Any]:
    """What the user changed in the old policy.

    Scores have a new scale, so a threshold keeps its share of the way from the healthy median to the default.
    """
    default = asdict(old.default_policy)
    tuning = {name: value for name, value in asdict(old.policy).items() if value != default[name]}
    if "threshold" in tuning:
        old_middle, new_middle = (float(np.median(monitor.healthy_scores)) for monitor in (old, new))
        share = (old.policy.threshold - old_middle) / ((default["threshold"] - old_middle) or 1)
        tuning["threshold"] = new_middle + share * (new.policy.threshold - new_middle)
    return tuning


def _plan(old: Monitor, data: Dataset) -> Plan:
    """The old plan for data that is already cut to size, and that has only the sensors which the model reads."""
    plan, tags = old.preparation.plan, old.preparation.tags
    sensors, kinds = {*data.sensors, *tags.calculated}, {name: tags[name].kind for name in old.preparation.inputs}
    kinds = plan.kinds | {name: kind for name, kind in kinds.items() if kind != "measurement"}
    actions = {name: action for name, action in plan.actions.items() if name in sensors}
    return replace(
        plan,
        ranges=_periods(data),
        exclude=(),
        screen=False,  # a person has judged the added rows
        actions=actions | dict.fromkeys(sensors - set(old.sensors), "ignore"),
        kinds={name: kind for name, kind in kinds.items() if name in sensors},
        calculated=tags.calculated,
        prior=[edge for edge in plan.prior if sensors.issuperset(edge)],
        groups=[[name for name in group if name in sensors] for group in plan.groups],
    )


def _periods(data: Dataset) -> list[Span]:
    """The first and last time of each run, so that the model knows which periods it has learnt."""
    if not data.has_time:
        return []
    index, starts = data.frame.index, np.flatnonzero(run_starts(data))
    return sorted(zip(index[starts], index[np.r_[starts[1:], len(data)] - 1], strict=True))


def _less_accepted(result: Result) -> Dataset:
    """The data without its accepted offsets. These carry over, so they must not be learnt as well."""
    data, frame = result.data, result.data.to_frame()
    for sensor, offset, since in result.monitor.accepted:
        if sensor in frame:
            frame[sensor] -= offset * (frame.index >= place(since, frame.index) if since and data.has_time else 1)
    return replace(data, frame=frame)


def _joined(healthy: Dataset, kept: np.ndarray, scored: Dataset, added: np.ndarray) -> Dataset:
    """The last block of the training data is held out, so the new rows go where a round of training blocks starts."""
    early = kept & (np.cumsum(kept) <= kept.sum() * FOLDS // BLOCKS)
    parts = [*_stretches(healthy, early), *_stretches(scored, added), *_stretches(healthy, kept & ~early)]
    if not parts:
        raise TsadError("The verdicts leave no healthy rows to train on. Train on other healthy data.")
    if healthy.has_time:
        zone = healthy.frame.index.tz
        parts = [part.tz_convert(zone) if zone and part.index.tz else _in_zone(part, zone) for part in parts]
    frame = pd.concat(parts, ignore_index=not healthy.has_time).reindex(columns=healthy.sensors)
    runs = pd.Series(np.repeat(np.arange(len(parts)), [len(part) for part in parts]), frame.index)
    states = {name: scored.states.get(name, {}) | words for name, words in healthy.states.items()}
    return Dataset(frame, runs=runs, units=healthy.units, descriptions=healthy.descriptions, states=states)


def _in_zone(frame: pd.DataFrame, zone: object) -> pd.DataFrame:
    """By the wall clock, where only one of the two files names its zone."""
    return frame.tz_localize(None).tz_localize(zone, ambiguous=np.ones(len(frame), bool), nonexistent="shift_forward")


def _identities(one: Dataset, other: Dataset, monitor: Monitor) -> tuple[np.ndarray, np.ndarray]:
    """The same for rows with the same time and readings, as when the healthy data is part of the reviewed file."""
    shifted = {acceptance.sensor for acceptance in monitor.accepted}
    shared = [name for name in one.sensors if name in other.frame]
    shared = [name for name in shared if name not in shifted] or shared

    def hashed(data: Dataset) -> np.ndarray:
        if not data.has_time:
            return pd.util.hash_pandas_object(data.frame[shared], index=False).to_numpy()
        frame = data.frame[shared[:_COMPARED_SENSORS]]
        return pd.util.hash_pandas_object(frame.set_axis(frame.index.as_unit("ns").asi8)).to_numpy()

    return hashed(one), hashed(other)


def _stretches(data: Dataset, flags: np.ndarray) -> list[pd.DataFrame]:
    cuts = np.union1d(streak_bounds(flags), np.flatnonzero(run_starts(data)))
    return [data.frame.iloc[start:stop] for start, stop in pairwise(cuts.tolist()) if flags[start]]


def _within(findings: pd.DataFrame, rows: int) -> np.ndarray:
    return cover(findings[["first_row", "last_row"]].to_numpy(int) + np.array([0, 1]), rows)
