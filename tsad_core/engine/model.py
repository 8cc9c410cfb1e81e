"""A trained model: its preparation, detector and alarm policy, and how they are saved."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field, fields, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
lazy import networkx as nx

from tsad_core.engine.scoring import Scorer
from tsad_core.errors import TsadError
from tsad_core.findings.budget import Budget, meet_budget
from tsad_core.findings.calibration import calibrate
from tsad_core.findings.events import EventBuilder
from tsad_core.findings.policy import Policy
from tsad_core.models.contract import Detector, HasGraph
from tsad_core.models.registry import detector_class
from tsad_core.prepare.names import require
from tsad_core.prepare.preparation import Preparation
from tsad_core.prepare.timeline import describe_rows
from tsad_core.storage.archive import write_archive


@dataclass(frozen=True)
class Provenance:
    """What a monitor was trained on."""

    seed: int
    rows: int
    start: str
    end: str
    reading: dict[str, Any]  # choices to remember when reading later files
    notes: list[str]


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
        return calibrate(self.healthy_scores, self.detector.settings.calibration)

    def event_builder(self) -> EventBuilder:
        return EventBuilder(self.policy, self.step, splits=False)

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
        inputs = self.preparation.inputs
        return replace(self, renames={new: require(old, inputs, "a renamed column") for new, old in renames.items()})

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
        }

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        kind = detector_class(state["model"])
        detector = kind(kind.Settings.parse(state["settings"]))
        detector.restore(state["detector"])
        monitor = cls(
            state["model"],
            Preparation.from_state(state["preparation"]),
            Scorer(detector, state["excess"], state["spread"]),
            Policy(**state["policy"]),
            state["healthy_scores"],
            Provenance(**state["provenance"]),
        )
        return monitor.muting(state["muted"]).renaming(state["renames"]).tuned()

    def __repr__(self) -> str:
        step = f", a row every {describe_rows(1, self.step)}" if self.step else ""
        summary = f"{self.model}, {len(self.sensors):,} sensors{step}, {self.provenance.rows:,} healthy rows"
        return "\n".join([f"Monitor({summary}, threshold {self.policy.threshold:.3g})", *self.provenance.notes])
