"""Train again with what a review has shown, and set the new model beside the old."""

from collections.abc import Callable
from dataclasses import asdict, replace
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from tsad_core.api import Monitor, Result, fit
from tsad_core.compute.streaks import cover, streak_bounds
from tsad_core.dataset import Dataset
from tsad_core.engine.series import STATES
from tsad_core.errors import TsadError
from tsad_core.ingest import as_dataset
from tsad_core.models.healthy import BLOCKS, FOLDS
from tsad_core.prepare.plan import Plan
from tsad_core.prepare.timeline import describe_rows, run_starts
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

    `quiet` also adds the time that raised no alarm.
    """
    return refit(result.monitor, training_data(healthy, result, review, quiet=quiet), progress=progress, cancel=cancel)


def refit(old: Monitor, data: Dataset, **reporting: Any) -> Monitor:
    """Settings, plan, delays and mutes carry over. The threshold is set afresh, as new scores have a new scale."""
    new = fit(data, old.model, old.provenance.seed, **reporting, **asdict(_plan(old, data)), **old.settings)
    span: dict[str, Any] = {"start": str(data.frame.index.min()), "end": str(data.frame.index.max())}
    sentinels = np.union1d(new.preparation.scaling.sentinels, old.preparation.scaling.sentinels)
    return replace(
        new,
        preparation=replace(new.preparation, scaling=replace(new.preparation.scaling, sentinels=sentinels)),
        policy=replace(old.policy, threshold=new.policy.threshold),
        provenance=replace(new.provenance, reading=old.provenance.reading, notes=list(data.notes), **span),
        muted=tuple(name for name in old.muted if name in new.sensors),
        renames=old.renames,
    )


def training_data(healthy: Dataset | pd.DataFrame, result: Result, review: Review, *, quiet: bool = False) -> Dataset:
    """What `retrain` learns from, with each unbroken stretch as a run. It is the next retraining's healthy data."""
    monitor, scored = result.monitor, result.data
    healthy = monitor.preparation.match(as_dataset(healthy), monitor.renames)
    if healthy.has_time != scored.has_time:
        raise TsadError("Only one of the healthy and the reviewed data has times, so they cannot be joined.")
    shared = [name for name in healthy.sensors if name in scored.frame]
    old_rows, new_rows = (_identities(data, shared) for data in (healthy, scored))
    kept = monitor.preparation.plan.healthy_rows(healthy, monitor.step)
    faulty = kept & np.isin(old_rows, new_rows[review.rows(scored, *NEVER_LEARNT)])
    kept &= ~faulty
    added = normal_rows(result, review, quiet=quiet) & ~np.isin(new_rows, old_rows[kept])
    if not added.any() and not faulty.any():
        raise TsadError("The review gives nothing new to learn. Mark a false alarm, or also learn the quiet time.")
    more, less = (describe_rows(int(flags.sum()), monitor.step) for flags in (added, faulty))
    note = f"Retrained with {more} of reviewed data" + (f", and without {less} judged abnormal" * bool(faulty.any()))
    return replace(_joined(healthy, kept, scored, added), notes=(f"{note}.",))


def normal_rows(result: Result, review: Review, *, quiet: bool = False) -> np.ndarray:
    """Flags for the scored rows to learn: false alarms, with the calm rows that lead up to them."""
    data, judged = result.data, review.rows(result.data, "false alarm")
    doubtful = review.rows(data, *NEVER_LEARNT, "unsure") | _in_events(result)
    if data.labels is not None:
        doubtful |= data.labels.to_numpy() == 1
    lead = np.array([result.monitor.detector.context + 1, 0])
    around = quiet or cover(np.maximum(streak_bounds(judged) - lead, 0), len(data))
    return (judged | (around & ~doubtful)) & ~result.rows.off & ~result.rows.no_data


def before_and_after(old: Result, new: Result, review: Review) -> pd.DataFrame:
    """How two models fare on the same history, by its verdicts. A row for each measure; columns old and new."""

    def measures(result: Result) -> dict[str, float]:
        alarm, spans = result.alarm.to_numpy(), review.bounds(result.data).tolist()

        def alarmed(*kinds: str) -> list[bool]:
            judged = zip(review.verdicts, spans, strict=True)
            return [bool(alarm[a:b].any()) for verdict, (a, b) in judged if verdict.verdict in kinds and a < b]

        faults, false = alarmed("fault", "instrument"), alarmed("false alarm")
        watched = result.state.isin(STATES[:2]).sum()
        return {
            "events": len(result.events),
            "events without a verdict": int((review.events(result)["verdict"] == "").sum()),
            "confirmed faults": len(faults),
            "faults caught": sum(faults),
            "known false alarms": len(false),
            "false alarms still raised": sum(false),
            "time in alarm": alarm.sum() / watched if watched else np.nan,
        }

    return pd.DataFrame({"old": measures(old), "new": measures(new)})


def _plan(old: Monitor, data: Dataset) -> Plan:
    """The old plan for data that is already cut to size, and that has only the sensors which the model reads."""
    plan, sensors = old.preparation.plan, set(data.sensors)
    actions = {name: action for name, action in plan.actions.items() if name in sensors}
    return replace(
        plan,
        ranges=(),
        exclude=(),
        screen=False,  # a person has judged the added rows
        actions=actions | dict.fromkeys(sensors - set(old.sensors), "ignore"),
        prior=[edge for edge in plan.prior if sensors.issuperset(edge)],
        groups=[[name for name in group if name in sensors] for group in plan.groups],
    )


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
    return Dataset(frame, runs=runs, units=healthy.units, descriptions=healthy.descriptions)


def _in_zone(frame: pd.DataFrame, zone: object) -> pd.DataFrame:
    """By the wall clock, where only one of the two files names its zone."""
    return frame.tz_localize(None).tz_localize(zone, ambiguous=np.ones(len(frame), bool), nonexistent="shift_forward")


def _identities(data: Dataset, sensors: list[str]) -> np.ndarray:
    """The same for rows with the same time and readings, as when the healthy data is part of the reviewed file."""
    if not data.has_time:
        return pd.util.hash_pandas_object(data.frame[sensors], index=False).to_numpy()
    frame = data.frame[sensors[:_COMPARED_SENSORS]]
    return pd.util.hash_pandas_object(frame.set_axis(frame.index.as_unit("ns").asi8)).to_numpy()


def _stretches(data: Dataset, flags: np.ndarray) -> list[pd.DataFrame]:
    cuts = np.union1d(streak_bounds(flags), np.flatnonzero(run_starts(data)))
    return [data.frame.iloc[start:stop] for start, stop in pairwise(cuts.tolist()) if flags[start]]


def _in_events(result: Result) -> np.ndarray:
    return cover(result.events[["first_row", "last_row"]].to_numpy() + np.array([0, 1]), len(result.data))
