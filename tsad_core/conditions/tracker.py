"""Follow rows against normal behaviour. The result is the same however they are cut into pushes."""

from typing import Any, NamedTuple

import numpy as np

from tsad_core.conditions.behaviour import RETURNED, Behaviour
from tsad_core.conditions.blocks import Blocks, Unfinished
from tsad_core.conditions.deviations import beyond_range, no_further_than, positions
from tsad_core.conditions.features import Memory
from tsad_core.conditions.verdicts import Judge, Verdicts

_CHUNK_CELLS = 1_000_000
_CLEARLY, _GROSSLY = 4, 8  # standard deviations of a row's residual


class Followed(NamedTuple):
    """What one push showed."""

    normal: np.ndarray  # (rows, sensors) what each should read; NaN for drivers and unusable rows
    astray: np.ndarray  # (rows, sensors) clearly off its normal value, and not just because another sensor is
    blocks: Blocks  # those that were finished
    verdicts: Verdicts  # the one in force before the push, then one for each block
    verdict: np.ndarray  # (rows,) the one in force at each row
    correction: np.ndarray  # (rows, sensors) the deviation that events are judged on top of
    shift: np.ndarray  # (rows, sensors) how far the machine as a whole has settled beyond its healthy range


class Tracker:
    """Only usable rows count, so a gap, a stop or a restart changes nothing."""

    def __init__(self, behaviour: Behaviour, given: np.ndarray) -> None:
        """`given` holds the user's limits, standardised, and NaN for the sensors without one."""
        self.behaviour, self.judge, self.rows = behaviour, Judge(behaviour, given), 0
        self._memory = behaviour.features.blank()
        self._unfinished = Unfinished.blank(len(behaviour.mean), len(given))
        self._verdicts = Verdicts.blank(2, len(given))  # the last two

    def push(self, values: np.ndarray, usable: np.ndarray, stamps: np.ndarray, wall: np.ndarray | None) -> Followed:
        """Take in the next rows.

        Parameters:
            values: (rows, sensors), standardised, with NaN for missing readings.
            usable: (rows,), false where the machine is off or there is no data.
            stamps: (rows,) whole numbers that say when each row was.
            wall: (rows,) local times in nanoseconds, which a behaviour with a cycle needs.
        """
        behaviour, chosen = self.behaviour, np.flatnonzero(usable)
        blocks, verdicts = [Blocks.blank(0, len(behaviour.mean), values.shape[1])], [self._verdicts.since(1)]
        verdict = (self._unfinished.rows + np.cumsum(usable)) // behaviour.block
        normal, astray = np.full_like(values, np.nan), np.zeros(values.shape, bool)
        correction, shift = np.zeros(values.shape, np.float32), np.zeros(values.shape, np.float32)
        length = max(256, _CHUNK_CELLS // len(behaviour.mean))
        for start in range(0, len(chosen), length):
            numbers = chosen[start : start + length]
            rows = slice(numbers[0], numbers[-1] + 1) if numbers[-1] - numbers[0] < len(numbers) else numbers
            shapes = np.zeros((len(numbers), behaviour.features.shapes), np.float32)
            if behaviour.cycle and wall is not None:
                shapes = behaviour.cycle.shapes[behaviour.cycle.slots(wall[rows])]
            features, fresh, self._memory = behaviour.features.of(values[rows], shapes, self._memory)
            at, into = np.divmod(self._unfinished.rows + np.arange(1, len(numbers) + 1), behaviour.block)
            places = np.column_stack([self.rows + numbers, stamps[rows]])
            done, self._unfinished = self._unfinished.add(features, fresh, places, behaviour.block, behaviour.step)
            recent = self._verdicts  # a row's own is at `at + 1`
            if len(done.means):
                blocks.append(done)
                verdicts.append(self.judge.push(done))
                recent = Verdicts.joined([recent, verdicts[-1]])
                self._verdicts = recent.since(-2)

            held, share = features[:, : values.shape[1]], (into / behaviour.block).astype(np.float32)[:, None]
            residuals = self._residuals(features, fresh, recent, at + 1)
            normal[rows] = held - residuals
            astray[rows] = _astray(residuals * fresh / behaviour.noise, recent.suspect[at + 1])
            if recent.correction.any():
                correction[rows] = _unless_returned(_eased(recent.correction, at, share), residuals, behaviour.noise)
            if recent.shift.any():
                shift[rows] = _unless_back(_eased(recent.shift, at, share), held)
            if not behaviour.watched.all():
                shift[rows] += self._driven(held - shift[rows])
        normal[:, ~behaviour.watched] = np.nan
        self.rows += len(values)
        return Followed(normal, astray, Blocks.joined(blocks), Verdicts.joined(verdicts), verdict, correction, shift)

    def state(self) -> dict[str, Any]:
        parts = {"memory": self._memory, "unfinished": self._unfinished, "verdicts": self._verdicts}
        return {"rows": self.rows, "judge": self.judge.state(), **parts}

    def restore(self, state: dict[str, Any]) -> None:
        self.rows, self._memory = state["rows"], Memory(*state["memory"])
        self._unfinished, self._verdicts = Unfinished(*state["unfinished"]), Verdicts(*state["verdicts"])
        self.judge.restore(state["judge"])

    def _driven(self, values: np.ndarray) -> np.ndarray:
        """What drivers beyond their healthy range do to every sensor, as far as the sensors bear that out.

        It counts twice, which brings the machine back inside its range and not just to the very edge.
        """
        behaviour, watched = self.behaviour, self.behaviour.watched
        excess = beyond_range(values[:, ~watched], behaviour.extremes[:, ~watched])
        excess = no_further_than(2 * excess, values[:, ~watched])
        driven = np.zeros_like(values)
        if excess.any():
            driven[:, watched] = _unless_back(excess @ behaviour.gains, values[:, watched])
            driven[:, ~watched] = excess
        return driven

    def _residuals(self, features: np.ndarray, fresh: np.ndarray, verdicts: Verdicts, at: np.ndarray) -> np.ndarray:
        """Each row's, under the verdict in force there."""
        changed = np.cumsum(np.diff(verdicts.aside, axis=0, prepend=False).any(axis=1))[at]
        starts, parts = np.flatnonzero(np.diff(changed, prepend=-1)).tolist(), []
        for start, stop in zip(starts, [*starts[1:], None], strict=True):
            rows = slice(start, stop)
            close, loose = self.behaviour.without(positions(verdicts.aside[at[start]]))
            residuals = close.residuals.of(features[rows])
            if not fresh[rows].all():  # until a missing sensor is set aside, its normal value stands in for it
                errors = residuals * ~(fresh[rows] | verdicts.aside[at[start]])
                residuals -= errors @ close.residuals.weights[: fresh.shape[1]] - errors
            if verdicts.joint.any():
                np.copyto(residuals, loose.residuals.of(features[rows]), where=verdicts.joint[at[rows]])
            parts.append(residuals)
        return np.concatenate(parts) if len(parts) > 1 else parts[0]


def _astray(errors: np.ndarray, suspect: np.ndarray) -> np.ndarray:
    """Suspects and the row's worst other sensor, where their errors, in standard deviations, leave no doubt."""
    flags = np.abs(errors) > _CLEARLY
    rows = np.flatnonzero(flags.any(axis=1))
    others = np.abs(errors[rows]) * ~suspect[rows]
    flags[rows] &= suspect[rows] | (others >= others.max(axis=1, keepdims=True, initial=_GROSSLY))
    return flags


def _eased(values: np.ndarray, at: np.ndarray, share: np.ndarray) -> np.ndarray:
    """From each block's value to the next one's in a straight line, so that the detector sees no jump."""
    return values[at] + share * np.diff(values, axis=0)[at]


def _unless_returned(correction: np.ndarray, residuals: np.ndarray, noise: np.ndarray) -> np.ndarray:
    """A repair shows in its first row, long before the window knows. It must not look like the opposite fault."""
    short = (correction - residuals) * np.sign(correction)
    returned = (short > np.abs(correction) * RETURNED) & (short > _CLEARLY * noise)
    return np.where(returned, no_further_than(residuals, correction), correction)


def _unless_back(shift: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Less of the shift, in a row that shows less than half of it."""
    shown = (values * shift).sum(axis=1) / np.maximum(np.square(shift).sum(axis=1), 1e-30)
    return shift * np.clip(shown / RETURNED, 0, 1)[:, None]
