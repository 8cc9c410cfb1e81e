"""Training data as its model will see it: each tag held by its kind, at the model's step, with the calculated tags."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tsad_core.dataset import Dataset
from tsad_core.errors import TsadError
from tsad_core.prepare import timeline
from tsad_core.prepare.kinds.finding import find_tags
from tsad_core.prepare.kinds.tag import Tag
from tsad_core.prepare.kinds.tags import Tags, with_columns
from tsad_core.prepare.placeholders import placeholders, without_placeholders
from tsad_core.prepare.plan import Plan

MOST_SENSORS = 5000


class Completed(NamedTuple):
    data: Dataset
    plan: Plan  # with sensors named as the data spells them
    step: int | None
    tags: Tags
    placeholders: list[float]  # those that were taken as missing on the way


def complete(data: Dataset, plan: Plan) -> Completed:
    """Kinds are told from the healthy periods, stops included, as the off rule may need them."""
    if (count := len(data.sensors) + len(plan.calculated)) > MOST_SENSORS:
        raise TsadError(f"The data has {count:,} sensors; a model takes {MOST_SENSORS:,} at most.")
    plan, step = plan.spelled(data.sensors), _step(data, plan)
    periods = replace(plan, off=None)
    tags = Tags(_found(data, periods.healthy_rows(data, step), plan, step), plan.calculated)
    data = tags.held(data, step)
    used = data.sensors if plan.step else [name for name in tags.sources(list(plan.calculated)) if name in data.frame]
    found = [value for name in used for value in placeholders(data.frame[name].to_numpy())]
    if plan.step and step:
        real = data.frame.apply(without_placeholders, raw=True)  # once in a mean, they would pass for readings
        data = tags.resampled(replace(data, frame=real), step)
    if made := tags.calculate(data.frame.columns, lambda name: without_placeholders(data.frame[name].to_numpy())):
        data = with_columns(data, made)
        calculated = Dataset(data.frame[list(made)])
        found_tags = _found(calculated, periods.healthy_rows(data, step), plan, step)
        tags = replace(tags, by_name=tags.by_name | found_tags)
    return Completed(data, plan, step, tags, found)


def _found(data: Dataset, rows: np.ndarray, plan: Plan, step: int | None) -> dict[str, Tag]:
    """The action "rate" makes a counter, and any other that uses the readings unmakes one."""
    given = {name: "counter" for name, action in plan.actions.items() if action == "rate"} | plan.kinds
    tags = find_tags(data, rows, given, step)
    for name, action in plan.actions.items():
        if name in tags and name not in given and action != "ignore" and tags[name].kind == "counter":
            tags[name] = Tag(period=tags[name].period, hold=tags[name].hold)
    return tags


def _step(data: Dataset, plan: Plan) -> int | None:
    own = timeline.typical_step(data)
    if plan.step is None:
        return own
    step = timeline.nanoseconds(plan.step, "The step")
    if step == 0 or (own and step < own / timeline.STEP_TOLERANCE):
        raise TsadError(f"A step of {plan.step} is finer than the data's own. Choose a longer one.")
    return step
