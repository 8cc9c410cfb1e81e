"""GDN, RaPP and a linear model, voting through their checks."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import NamedTuple

import numpy as np

from tsad_core.models.auto import checks
from tsad_core.models.auto.linear import Linear, Moments
from tsad_core.models.auto.suspects import Tracer
from tsad_core.models.contract import Detector, Scores, State
from tsad_core.models.gdn import GDN
from tsad_core.models.gdn.settings import GDNSettings
from tsad_core.models.healthy import FOLDS, Healthy
from tsad_core.models.rapp import RaPP
from tsad_core.models.rapp.detector import RaPPSettings
from tsad_core.models.settings import DetectorSettings, setting
from tsad_core.models.windows import in_blocks
from tsad_core.progress import Reporter

_LINEAR_WINDOW = 4
_MOST_COLUMNS = 3000  # of the linear model's window; its cost grows with their cube
_LEAST_NOISE = 0.005  # variance, of a standardised sensor
_SPIKE_SHARE = 0.012  # of its healthy range: a sensor known for big spikes is forgiven small ones
_OVERSHOOT = 0.1  # of its healthy range: how far beyond it a sensor's expected value may lie, unless its reading does
_USUAL_CELLS = 3_000_000
_SCORED_CELLS = 15_000_000
_BLOCKS = 60
_LEARNT = ("bias", "pattern")  # checks whose networks have seen the training folds


@dataclass(frozen=True, kw_only=True)
class AutoSettings(DetectorSettings):
    top_k: int = setting(GDNSettings.top_k, "The most neighbours that a sensor has in the graph.", low=1, high=1000)
    window: int = setting(GDNSettings.window, "Earlier rows that GDN's forecast reads.", low=3, high=100)


class Findings(NamedTuple):
    energies: checks.Energies
    moved: np.ndarray
    disagreement: np.ndarray


class Auto(Detector):
    Settings = AutoSettings
    settings: AutoSettings

    def __init__(self, settings: AutoSettings) -> None:
        super().__init__(settings)
        self.gdn = GDN(GDNSettings(top_k=settings.top_k, window=settings.window))
        self.rapp = RaPP(RaPPSettings())

    @property
    def warmup(self) -> int:
        return self.gdn.warmup

    @property
    def context(self) -> int:
        return self.warmup + checks.MEMORY - 1

    def members(self) -> list[Detector]:
        return [self, self.gdn, self.rapp]

    def fit(self, healthy: Healthy, seed: int, report: Reporter) -> None:
        self.gdn.fit(healthy, seed, report.part("Learning the graph (GDN)", 0, 0.4))
        self.rapp.fit(healthy, seed, report.part("Learning the patterns (RaPP)", 0.4, 0.75))
        report = report.part("Learning what is usual", 0.75, 1)
        sensors, low, high = healthy.values.shape[1], healthy.values.min(axis=0), healthy.values.max(axis=0)
        self.bounds = np.stack([low - _OVERSHOOT * (high - low), high + _OVERSHOOT * (high - low)])
        noise = np.maximum(healthy.noise, (_SPIKE_SHARE * (high - low)) ** 2).clip(_LEAST_NOISE)
        moments = Moments.of(healthy, int(np.clip(_MOST_COLUMNS // sensors, 2, _LINEAR_WINDOW)), noise)
        self.linear = moments.model()
        unseen_by = []
        for fold in range(FOLDS):
            report(fold / FOLDS / 2)
            unseen_by.append(moments.model(without=fold))
        self._learn_usual(healthy, noise, unseen_by, report.part(report.stage, 0.5, 1))
        self._trace_with(_level_precision(healthy, noise))

    def held_out_scores(self, healthy: Healthy) -> np.ndarray:
        """Worked out in `fit`, for every fold and not just the last."""
        return self._healthy_scores

    def score(self, values: np.ndarray) -> Scores:
        return self.score_trusting(values, None)

    def residuals(self, values: np.ndarray) -> np.ndarray:
        found = self._find(values, self.linear)
        return np.array([found.energies[name] for name in found.energies if name not in checks.OWN])

    def score_trusting(self, values: np.ndarray, trust: np.ndarray | None) -> Scores:
        found = self._find(values, self.linear)
        ratios = self.usual.ratios(found.energies, found.moved)
        observed, disagreement = values[self.warmup :], found.disagreement / self._unit
        traced = self._tracer.trace(
            disagreement, checks.lasting(disagreement), checks.lasting(observed - self.linear.mean)
        )
        jump, explained = found.energies["jump"], traced.energy
        if trust is not None:
            ratios = {name: ratio * (trust > 0 if name in checks.OWN else trust) for name, ratio in ratios.items()}
            jump, explained = jump * (trust > 0), explained * trust
        expected = observed - traced.now * self._unit * self.linear.sizes
        expected = expected.clip(np.minimum(observed, self.bounds[0]), np.maximum(observed, self.bounds[1]))
        return Scores(
            checks.score(checks.evidence(ratios), *self.levels), checks.blame(ratios, jump, explained), expected
        )

    def state(self) -> State:
        return {
            "gdn": {"settings": asdict(self.gdn.settings), "state": self.gdn.state()},
            "rapp": {"settings": asdict(self.rapp.settings), "state": self.rapp.state()},
            "linear": asdict(self.linear),
            "usual": asdict(self.usual),
            "error_sizes": self.error_sizes,
            "share_size": self.share_size,
            "levels": self.levels,
            "bounds": self.bounds,
            "level_precision": self._tracer.precision,
        }

    def restore(self, state: State) -> None:
        self.gdn = GDN(GDNSettings.parse(state["gdn"]["settings"]))
        self.rapp = RaPP(RaPPSettings.parse(state["rapp"]["settings"]))
        self.gdn.restore(state["gdn"]["state"])
        self.rapp.restore(state["rapp"]["state"])
        self.linear, self.bounds = Linear(**state["linear"]), state["bounds"]
        self.usual, self.levels = checks.HealthyLevels(**state["usual"]), state["levels"]
        self.usual.high.setdefault("misled", np.ones_like(self.usual.still))  # format 1 has no switch to mislead it
        self.error_sizes, self.share_size = state["error_sizes"], state["share_size"]
        self._trace_with(state["level_precision"])

    def _trace_with(self, precision: np.ndarray) -> None:
        self._unit = np.sqrt(self.usual.high["disagreement"])
        self._tracer = Tracer(precision, self.linear.echo * self._unit[:, None] / self._unit)

    def _errors(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """GDN's forecast errors and RaPP's shares."""
        shares = self.rapp.score(values).contributions
        assert shares is not None
        return values[self.warmup :, None] - self.gdn.forecasts(values), shares[self.warmup - self.rapp.warmup :]

    def _find(self, values: np.ndarray, linear: Linear) -> Findings:
        residuals, (errors, shares) = linear.residuals(values, self.warmup), self._errors(values)
        misled = self.gdn.misleading(errors, checks.MISLED_ROWS)
        energies = checks.energies(residuals, errors / self.error_sizes, misled, shares / self.share_size)
        return Findings(energies, checks.movement(values, self.warmup), residuals.disagreement)

    def _learn_usual(self, healthy: Healthy, noise: np.ndarray, unseen_by: list[Linear], report: Reporter) -> None:
        """Run the checks over the healthy period, each fold through the linear model that left it out."""
        rows, sensors = np.flatnonzero(healthy.history >= self.warmup), healthy.values.shape[1]
        sample = in_blocks(rows, max(_USUAL_CELLS // sensors, 3000), _BLOCKS)
        pieces = (self._errors(piece) for piece, _ in healthy.pieces(sample, self.warmup))
        errors, shares = map(np.concatenate, zip(*pieces, strict=True))
        self.error_sizes = np.sqrt(errors.var(axis=0) + noise).astype(np.float32)
        self.share_size = max(float(np.median(shares.mean(axis=1))), 1e-9)

        def across(rows: np.ndarray) -> Iterator[tuple[int, checks.Energies, np.ndarray]]:
            for fold, part in healthy.by_fold(rows):
                for piece, count in healthy.pieces(part, self.context):
                    found = self._find(piece, unseen_by[fold])
                    yield fold, {name: one[-count:] for name, one in found.energies.items()}, found.moved[-count:]
                report(part[-1] / len(healthy.values))

        _, found, moved = zip(*across(sample), strict=True)
        energies = {name: np.concatenate([piece[name] for piece in found]) for name in found[0]}
        held_out = healthy.fold[sample] == FOLDS - 1
        optimism = {name: _optimism(energies[name], held_out) for name in _LEARNT}
        for name, factor in optimism.items():
            energies[name][~held_out] *= factor
        self.usual = checks.HealthyLevels.of(energies, np.concatenate(moved))

        parts = []
        for fold, piece, movement in across(in_blocks(rows, _SCORED_CELLS // sensors, _BLOCKS)):
            fair = {name: piece[name] * factor for name, factor in optimism.items() if fold != FOLDS - 1}
            parts.append(checks.evidence(self.usual.ratios(piece | fair, movement)))
        evidence = np.concatenate(parts)
        self.levels = np.quantile(evidence, [0.5, 0.99], axis=0)
        self._healthy_scores = checks.score(evidence, *self.levels)


def _level_precision(healthy: Healthy, noise: np.ndarray) -> np.ndarray:
    sensors = healthy.values.shape[1]
    rows = in_blocks(np.flatnonzero(healthy.history > 0), max(_USUAL_CELLS, 20 * sensors**2) // sensors, _BLOCKS)
    centre = healthy.values[rows].mean(axis=0)
    pieces = healthy.pieces(rows, checks.MEMORY)
    levels = np.concatenate([checks.lasting(piece - centre)[-count:] for piece, count in pieces], dtype=float)
    return np.linalg.inv(levels.T @ levels / len(levels) + np.diag(noise + sensors / len(levels)))


def _optimism(energy: np.ndarray, held_out: np.ndarray) -> float:
    """How much smaller a network's errors are on the rows that it trained on."""
    if held_out.all() or not held_out.any():
        return 1.0
    totals = energy.sum(axis=1)
    return max(1.0, float(np.median(totals[held_out]) / max(np.median(totals[~held_out]), 1e-12)))
