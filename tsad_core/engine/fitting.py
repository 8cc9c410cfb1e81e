"""Train a monitor on healthy data."""

from collections.abc import Callable
from dataclasses import fields, replace
from typing import Any

import numpy as np
import pandas as pd

from tsad_core.conditions import Behaviour, learn_behaviour
from tsad_core.dataset import Dataset
from tsad_core.engine.model import Provenance, TrainedModel
from tsad_core.engine.scoring import Scorer
from tsad_core.errors import TsadError
from tsad_core.findings.calibration import calibrate
from tsad_core.ingest import as_dataset, carry_over
from tsad_core.models.registry import detector_class
from tsad_core.models.settings import checked_seed
from tsad_core.prepare.completion import complete
from tsad_core.prepare.learning import Scaled, check_windows, learn_preparation, scale_healthy
from tsad_core.prepare.names import listed
from tsad_core.prepare.plan import Plan
from tsad_core.prepare.screening import suspect_periods
from tsad_core.progress import Progress, Reporter


def train[Model: TrainedModel](
    into: type[Model],
    healthy: Dataset | pd.DataFrame,
    model: str = "auto",
    seed: int = 0,
    *,
    budget: float | None = None,
    progress: Callable[[Progress], None] | None = None,
    cancel: Callable[[], bool] | None = None,
    **settings: Any,
) -> Model:
    """`tsad.fit`, giving an instance of `into`."""
    seed = checked_seed(seed)
    plan = Plan(**{item.name: settings.pop(item.name) for item in fields(Plan) if item.name in settings})
    kind, data, report = detector_class(model), as_dataset(healthy), Reporter(progress, cancel, "Preparing")
    detector = kind(kind.Settings.parse(settings))

    report(0)
    scaled, adapts = scale_healthy(complete(data, replace(plan, screen=False))), settings.get("preset") is None
    if suspects := suspect_periods(scaled) if plan.screen else []:
        plan = replace(scaled.plan, exclude=[*plan.exclude, *(suspect[:2] for suspect in suspects)])
        del scaled
        scaled = scale_healthy(complete(data, plan))
    behaviour = _learn_behaviour(scaled, adapts)
    preparation, rows = learn_preparation(scaled, fill=not kind.takes_gaps)
    notes = list(scaled.data.notes[len(data.notes) :])
    del scaled
    check_windows(rows, detector.warmup, preparation.step)
    detector.fit(rows, seed, report.part("Training", 0.02, 0.9))
    calibrating = report.part("Calibrating", 0.9, 1)
    calibrating(0)
    scores = detector.held_out_scores(rows).astype(float)
    if not np.isfinite(scores).all():
        raise TsadError("Training diverged: the model's scores are not numbers. Try other settings or another model.")
    scorer = Scorer.measure(detector, rows, preparation.stand_ins.precision, calibrating)

    ignored = [name for name in data.sensors if name not in preparation.sensors]
    notes += [f"Left out of the model: {listed(ignored)}."] if ignored else []
    notes += [f"Left out {first} to {last}, when {sensor} was far from normal." for first, last, sensor in suspects]
    chosen = data.frame.index[replace(plan, off=None).healthy_rows(data, preparation.step)]
    period = str(chosen.min()), str(chosen.max())
    provenance = Provenance(seed, len(rows.values), *period, carry_over(data.options), notes)
    policy = calibrate(scores, detector.settings.calibration, provenance.rows, detector.ceiling)
    monitor = into(model, preparation, scorer, policy, scores, provenance)
    monitor = replace(monitor, behaviour=behaviour, adapts=adapts)
    monitor = monitor.limiting(monitor.given_limits)  # refuses one for a driver
    if budget is not None:
        met = monitor.budget(budget)
        provenance = replace(provenance, notes=[*notes, met.message])
        monitor = replace(monitor.tuned(threshold=met.threshold), provenance=provenance)
    calibrating(1)
    return monitor


def _learn_behaviour(scaled: Scaled, adapts: bool) -> Behaviour:
    """Also takes a timetable out of the scaled values, so that the detector learns what is left."""
    values, watched = scaled.values, ~np.isin(list(scaled.health), list(scaled.plan.drivers)) & ~scaled.states
    if not watched.any():
        raise TsadError("Every sensor is a driver, so none is left to monitor. Name only load and weather as drivers.")
    wall = scaled.index.tz_localize(None).as_unit("ns").asi8 if scaled.step else None
    reported = ~(np.isnan(values) | scaled.idle).all(axis=1)
    rows = slice(None) if reported.all() else reported
    behaviour = learn_behaviour(values[rows], watched, scaled.step, None if wall is None else wall[rows])
    if adapts and (cycle := behaviour.cycle) and cycle.rules and wall is not None:
        values -= cycle.profile[cycle.slots(wall)]
    return behaviour
