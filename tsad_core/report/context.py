"""What a report says around its cards: the summary, what was not monitored, and how to reproduce it."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import asdict
from importlib.metadata import distributions
from typing import Any

import numpy as np
import pandas as pd

from tsad_core.compute.streaks import cover, streak_bounds
from tsad_core.engine.model import TrainedModel
from tsad_core.engine.scored import ScoredData
from tsad_core.engine.series import STATES
from tsad_core.evaluate.truth import Truth
from tsad_core.explain.condition import explained_conditions
from tsad_core.figures import theme
from tsad_core.models.registry import MODELS
from tsad_core.plurals import counted
from tsad_core.prepare.names import listed
from tsad_core.prepare.timeline import describe_rows, place, run_starts
from tsad_core.report.cards import had_condition, length
from tsad_core.report.conditions import condition_summary
from tsad_core.review import PARTLY_JUDGED, VERDICTS, Review

_MOST_SPANS = 12
_MOST_NOTICES = 30
_WHY_UNSCORED = {"off": "Machine off", "no data": "No usable readings", "warming up": "Model warming up"}
_NOUNS = {"fault": "fault", "instrument": "instrument problem", "false alarm": "false alarm"}


def summary(result: ScoredData, review: Review) -> list[str]:
    events, counts = review.events(result), _state_counts(result)
    scored = counts["normal"] + counts["alarm"] + counts["standing"]
    if events.empty:
        none = "No event was raised on top." if counts["standing"] else "No event was raised."
        said = [none if scored else "No row could be scored, so nothing was monitored."]
    else:
        share = theme.percent(counts["alarm"] / scored)
        said = [f"{counted(len(events), 'event')} kept the alarm on for {share} of the monitored time."]
        verdicts = Counter(events["verdict"])
        judged = [
            counted(verdicts[name], _NOUNS[name]) if name in _NOUNS else f"{verdicts[name]:,} {name}"
            for name in (*VERDICTS, PARTLY_JUDGED)
            if verdicts[name]
        ]
        waiting = f"; {verdicts['']:,} not yet reviewed" if verdicts[""] else ""
        said.append(f"Verdicts: {', '.join(judged)}{waiting}." if judged else "None has been reviewed yet.")
    if missed := missed_faults(result, review):
        told = sum(had_condition(result, *rows) for rows in missed)
        during = "it" if len(missed) == 1 else f"{told:,} of them"
        anyway = f", but a condition was raised during {during}" * bool(told)
        said.append(f"{counted(len(missed), 'known fault')} raised no alarm{anyway}.")
    if result.alarm.iloc[-1]:
        said.append("The alarm was still on at the end of the data.")
    if result.conditions["cleared"].notna().all() and (len(events) or result.conditions.empty):
        return said + (condition_summary(result) if scored else [])
    return [*condition_summary(result), explained_conditions(result, review)[0].sentence, *said]


def missed_faults(result: ScoredData, review: Review) -> list[tuple[int, int]]:
    """The rows of each fault, known from a verdict or from the data's labels, that no event touches."""
    unalarmed = review.without_alarm(result)
    judged = [(start, stop) for verdict, start, stop in unalarmed if VERDICTS[verdict.verdict].label == 1]
    if result.data.labels is None:
        return sorted(judged)
    events = result.events[["first_row", "last_row"]].to_numpy() + np.array([0, 1])
    told = cover(np.array([*events, *judged], int).reshape(-1, 2), len(result.data))
    own = (result.data.labels.to_numpy() == 1) & ~review.rows(result.data, "false alarm", "planned")
    labelled = [(start, stop) for start, stop in Truth.of(result, own).faults.tolist() if not told[start:stop].any()]
    return sorted(judged + labelled)


def unmonitored_time(result: ScoredData) -> tuple[list[tuple[str, str, str]], int]:
    """(why, from, how long) for the longest stretches without a score, in time order; and how many more there are."""
    index, codes, step = result.data.frame.index, result.state.cat.codes.to_numpy(), result.monitor.step
    spans = [
        (stop - start, start, stop, why)
        for state, why in _WHY_UNSCORED.items()
        for start, stop in streak_bounds(codes == STATES.index(state)).tolist()
    ]
    if result.data.has_time and step:
        after = np.flatnonzero(~result.follows & ~run_starts(result.data))
        steps = (index[after] - index[after - 1]).as_unit("ns").asi8 / step - 1
        spans += [(size, row - 1, row - 1, "") for size, row in zip(steps.tolist(), after.tolist(), strict=True)]
    longest = sorted(sorted(spans, reverse=True)[:_MOST_SPANS], key=lambda span: span[1])
    return [
        (why, theme.moment(index[start]), length(result, start, stop))
        if why
        else ("No rows in the file", f"after {theme.moment(index[start])}", describe_rows(size, step))
        for size, start, stop, why in longest
    ], len(spans) - len(longest)


def unmonitored_sensors(result: ScoredData) -> list[str]:
    notices, muted = list(result.notices["message"]), list(result.monitor.muted)
    more = [f"{len(notices) - _MOST_NOTICES:,} more sensors have notices."] if len(notices) > _MOST_NOTICES else []
    return [*notices[:_MOST_NOTICES], *more, *([f"Muted: {listed(muted, 50)}."] if muted else [])]


def reproduction(result: ScoredData, names: Mapping[str, str]) -> dict[str, str]:
    """`names` may give the "data" and the "model"."""
    monitor, data, trained = result.monitor, result.data, result.monitor.provenance
    step = f", a row every {describe_rows(1, monitor.step)}" if monitor.step and data.has_time else ""
    zone = getattr(data.frame.index, "tz", None) or "As written in the file, which names no zone"
    facts = {
        "Data": f"{names.get('data', 'Unnamed')}: {len(data):,} rows of {len(monitor.sensors):,} sensors{step}",
        "Time zone": str(zone) if data.has_time else "None: the data has no time",
        "Reading": _pairs({name: value for name, value in data.options.items() if name != "labels_file"}),
        "Model": f"{names.get('model', 'Unnamed')}: {MODELS[monitor.model].title}, seed {trained.seed}",
        "Trained on": " ".join([f"{trained.rows:,} healthy rows {_training_period(monitor)}.", *trained.notes]),
        "Healthy plan": _pairs({name: value for name, value in asdict(monitor.preparation.plan).items() if value}),
        "Settings": _pairs(monitor.settings),
        "Alarm policy": _pairs(asdict(monitor.policy) | {"threshold": float(f"{monitor.policy.threshold:.6g}")}),
        "Renamed": _pairs(monitor.renames),
        "Version": next((f"tsad {installed.version}" for installed in distributions(name="tsad")), ""),
    }
    return {name: text for name, text in facts.items() if text}


def _training_period(monitor: TrainedModel) -> str:
    """A model of format 1 kept its file's first and last time, so those are narrowed to the chosen periods."""
    ends, ranges = [monitor.provenance.start, monitor.provenance.end], monitor.preparation.plan.ranges
    if not ranges:
        return "from {} to {}".format(*ends)
    index = pd.Index([]) if ends[0].isdecimal() else pd.DatetimeIndex(ends[:1])
    (start, end), *chosen = ([place(one, index) for one in span] for span in [ends, *ranges])
    periods = sorted((max(first, start), min(last, end)) for first, last in chosen if first <= end and last >= start)
    said = [f"from {first} to {last}" for first, last in periods[:_MOST_SPANS]]
    return ", ".join(said) + f", and {len(periods) - _MOST_SPANS:,} more periods" * (len(periods) > _MOST_SPANS)


def _state_counts(result: ScoredData) -> dict[str, int]:
    return result.state.value_counts().to_dict()


def _pairs(values: Mapping[str, Any]) -> str:
    return ", ".join(theme.shorten(f"{name}={value!r}", 2000) for name, value in values.items())
