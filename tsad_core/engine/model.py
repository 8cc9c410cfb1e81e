"""A trained model: its preparation, detector and alarm policy, and how they are saved."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field, fields, replace
from functools import cached_property
from itertools import compress
from numbers import Real
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
lazy import networkx as nx

from tsad_core.conditions import Behaviour
from tsad_core.engine.scoring import Scorer
from tsad_core.errors import TsadError
from tsad_core.findings.budget import Budget, meet_budget
from tsad_core.findings.calibration import calibrate
from tsad_core.findings.events import EventBuilder
from tsad_core.findings.policy import Policy
from tsad_core.models.contract import Detector, HasGraph
from tsad_core.models.registry import detector_class
from tsad_core.prepare.migrations import preparation_in_todays_format
from tsad_core.prepare.names import require
from tsad_core.prepare.preparation import Preparation
from tsad_core.prepare.timeline import describe_rows, place
from tsad_core.storage.archive import write_archive

NO_CONDITIONS = "This model is of format 1, and cannot find slow faults. Retraining adds conditions."


@dataclass(frozen=True)
class Provenance:
    """What a monitor was trained on."""

    seed: int
    rows: int
    start: str
    end: str
    reading: dict[str, Any]  # choices to remember when reading later files
    notes: list[str]


_EVIDENT = 10  # times as far above the healthy median as the default threshold is


class Acceptance(NamedTuple):
    """A person's word that a sensor's normal has moved by `offset`, in its units."""

    sensor: str
    offset: float
    since: str | None  # a time; None for all rows


@dataclass(frozen=True, eq=False, repr=False)
class TrainedModel:
    model: str
    preparation: Preparation
    scorer: Scorer
    policy: Policy
    healthy_scores: np.ndarray  # of rows that the detector did not train on, in time order
    provenance: Provenance
    muted: tuple[str, ...] = ()
    renames: dict[str, str] = field(default_factory=dict)
    behaviour: Behaviour | None = None  # a model of format 1 has none
    adapts: bool = False  # whether events are judged on top of lasting deviations; not so for a published preset
    accepted: tuple[Acceptance, ...] = ()

    @property
    def sensors(self) -> list[str]:
        return self.preparation.sensors

    @property
    def step(self) -> int | None:
        """Nanoseconds between rows; None if the healthy data had no time."""
        return self.preparation.step

    @property
    def detector(self) -> Detector:
        return self.scorer.detector

    @property
    def settings(self) -> dict[str, Any]:
        return asdict(self.detector.settings)

    @property
    def default_policy(self) -> Policy:
        return calibrate(
            self.healthy_scores, self.detector.settings.calibration, self.provenance.rows, self.detector.ceiling
        )

    @cached_property
    def evident_score(self) -> float:
        """The least score of a row with a reading out of range, or in a new state. No likely threshold hides it."""
        middle = float(np.median(self.healthy_scores))
        return middle + _EVIDENT * (self.default_policy.threshold - middle)

    @property
    def kinds(self) -> dict[str, str]:
        """Each sensor's kind of tag."""
        return {name: self.preparation.tags[name].kind for name in self.sensors}

    @property
    def has_conditions(self) -> bool:
        """False for a model of format 1. Retraining adds them."""
        return self.behaviour is not None

    @property
    def drivers(self) -> list[str]:
        return [name for name in self.preparation.plan.drivers if name in self.sensors]

    @property
    def condition_window(self) -> int | None:
        """The rows that a lasting deviation is judged over."""
        return self.behaviour.window if self.behaviour else None

    @property
    def given_limits(self) -> dict[str, float]:
        """The limits that the user set."""
        return {name: limit for name, limit in self.preparation.plan.limits.items() if name in self.sensors}

    @property
    def limits(self) -> dict[str, float]:
        """The lasting deviation that raises a condition, in each sensor's units. Drivers have none."""
        if self.behaviour is None:
            return {}
        learnt = (self.behaviour.limits * self.preparation.scaling.scale).tolist()
        return dict(compress(zip(self.sensors, learnt, strict=True), self.behaviour.watched)) | self.given_limits

    @cached_property
    def standardised_limits(self) -> np.ndarray:
        """The user's limits, with NaN for the sensors without one."""
        given = self.preparation.plan.limits
        return np.array([given.get(name, np.nan) for name in self.sensors]) / self.preparation.scaling.scale

    def event_builder(self) -> EventBuilder:
        return EventBuilder(self.policy, self.step, splits=self.adapts)

    def tuned(self, **policy: Any) -> Self:
        """A copy with another threshold, deadband, on_delay, off_delay, merge or extreme."""
        known = [item.name for item in fields(Policy)]
        if unknown := policy.keys() - known:
            raise TsadError(f"The alarm policy has no {min(unknown)!r}. It has {', '.join(known)}.")
        tuned = replace(self.policy, **policy)
        tuned.delays(self.step)  # refuses a delay that makes no sense at this step
        return replace(self, policy=tuned)

    def budget(self, events: float) -> Budget:
        """The threshold for about so many false events a week, and whether the healthy data can support that."""
        policy = replace(self.policy, threshold=self.default_policy.threshold)
        return meet_budget(self.healthy_scores, policy, self.step, events)

    def muting(self, sensors: Iterable[str]) -> Self:
        """A copy that takes just these sensors as missing, without a notice."""
        wanted = [sensors] if isinstance(sensors, str) else sensors
        muted = tuple(dict.fromkeys(require(name, self.sensors, "muting") for name in wanted))
        if len(muted) == len(self.sensors):
            raise TsadError("That mutes every sensor. Leave at least one.")
        return replace(self, muted=muted)

    def renaming(self, renames: Mapping[str, str]) -> Self:
        """A copy that reads renamed columns: {name in new files: name in the model}."""
        logged = self.preparation.logged
        return replace(self, renames={new: require(old, logged, "a renamed column") for new, old in renames.items()})

    def limiting(self, limits: Mapping[str, float | None]) -> Self:
        """A copy with other limits for some sensors, in their units. None gives a sensor its learnt limit back.

        Example:
            monitor = monitor.limiting({"TI106": 4.0})
        """
        plan = self.preparation.plan
        merged = plan.limits | {self._watched(name, "a limit"): limit for name, limit in limits.items()}
        plan = replace(plan, limits={name: limit for name, limit in merged.items() if limit is not None})
        return replace(self, preparation=replace(self.preparation, plan=plan))

    def accepting(self, sensor: str, offset: float, since: Any = None) -> Self:
        """A copy that takes an offset as the sensor's new normal, as after it was replaced. Nothing is retrained.

        Args:
            sensor: Its name.
            offset: In its units, as in `Result.conditions`. It adds to those accepted earlier.
            since: The time from which it holds. Without one, or for data without times, it holds for all rows.

        Example:
            monitor = monitor.accepting("TI106", 5.1, since="2025-05-12")
        """
        sensor = self._watched(sensor, "accepting")
        if not isinstance(offset, Real) or not np.isfinite(float(offset)):
            raise TsadError(f"The offset to accept for {sensor} must be a number, not {offset!r}.")
        try:
            time = None if since is None or isinstance(since, Real) else place(since, pd.DatetimeIndex([], tz=None))
        except (TypeError, ValueError) as error:
            raise TsadError(f"Give since as a time, such as 2025-05-12 08:00, not {since!r}.") from error
        acceptance = Acceptance(sensor, float(offset), time and pd.Timestamp(since).isoformat())
        return replace(self, accepted=(*self.accepted, acceptance))

    def revoking(self, sensor: str) -> Self:
        """A copy without the offset that was last accepted for this sensor."""
        sensor = self._watched(sensor, "revoking")
        if not (own := [at for at, one in enumerate(self.accepted) if one.sensor == sensor]):
            raise TsadError(f"No offset has been accepted for {sensor}, so there is none to take back.")
        return replace(self, accepted=self.accepted[: own[-1]] + self.accepted[own[-1] + 1 :])

    def offering(self, view: type) -> Any:
        """The detector, or the member of it, that offers a view such as HasGraph; None if there is none."""
        return next((member for member in self.detector.members() if isinstance(member, view)), None)

    def graph(self) -> nx.DiGraph:
        """The sensor graph of an `auto` or `gdn` model. A link is an association, not a cause.

        An edge j -> i has a `kind`: "forecast" if i is forecast from j, "switch" if j also steers i's attention, or
        "same row" if they only move together within a row. It has its healthy mean `attention` and the `similarity` of
        the two embeddings. Edges of any kind have `same_row`, the correlation of the forecast errors, where that is
        strong. A node has the `attention` that it leaves to its own past, and the shares of its variance that
        `own_past` and the whole forecast (`explained`) account for.
        """
        return self.graph_model().graph().to_networkx(self.sensors)

    def graph_model(self) -> HasGraph:
        if (member := self.offering(HasGraph)) is None:
            raise TsadError(f"A {self.model} model has no sensor graph. Train gdn or auto for one.")
        return member

    def save(self, path: str | Path) -> None:
        write_archive(path, "model", self.state())

    def state(self) -> dict[str, Any]:
        return {
            "model": self.model,
            "settings": self.settings,
            "detector": self.detector.state(),
            "excess": self.scorer.inflation,
            "spread": self.scorer.spread,
            "preparation": self.preparation.state(),
            "policy": asdict(self.policy),
            "healthy_scores": self.healthy_scores,
            "provenance": asdict(self.provenance),
            "muted": self.muted,
            "renames": self.renames,
            "behaviour": self.behaviour and self.behaviour.state(),
            "adapts": self.adapts,
            "accepted": self.accepted,
        }

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        kind = detector_class(state["model"])
        detector = kind(kind.Settings.parse(state["settings"]))
        detector.restore(state["detector"])
        monitor = cls(
            state["model"],
            Preparation.from_state(preparation_in_todays_format(state["preparation"])),
            Scorer(detector, state["excess"], state["spread"]),
            Policy(**state["policy"]),
            state["healthy_scores"],
            Provenance(**state["provenance"]),
            behaviour=Behaviour.from_state(state["behaviour"]) if state.get("behaviour") else None,
            adapts=state.get("adapts", False),
            accepted=tuple(Acceptance(*one) for one in state.get("accepted", ())),
        )
        return monitor.muting(state["muted"]).renaming(state["renames"]).tuned()

    def _watched(self, name: str, purpose: str) -> str:
        if not self.has_conditions:
            raise TsadError(NO_CONDITIONS)
        if (sensor := require(name, self.sensors, purpose)) in self.drivers:
            raise TsadError(f"{sensor} is a driver, so it has no limit and no conditions. Choose another sensor.")
        return sensor

    def __repr__(self) -> str:
        step = f", a row every {describe_rows(1, self.step)}" if self.step else ""
        summary = f"{self.model}, {len(self.sensors):,} sensors{step}, {self.provenance.rows:,} healthy rows"
        notes = self.provenance.notes + [NO_CONDITIONS] * (not self.has_conditions)
        return "\n".join([f"Monitor({summary}, threshold {self.policy.threshold:.3g})", *notes])
