"""After each block: which sensors have a condition, and what the detector should no longer see."""

from typing import Any, NamedTuple, Self

import numpy as np

from tsad_core.compute.streaks import streak_lengths
from tsad_core.conditions.behaviour import RETURNED, Behaviour
from tsad_core.conditions.blocks import MAJORITY, WINDOW, Blocks
from tsad_core.conditions.ledger import Ledger
from tsad_core.conditions.suspects import Deviations, Suspects, beyond_range

_RAISING_BLOCKS = WINDOW - MAJORITY  # so that a step has lasted for nearly a window
_CLEARING_BLOCKS = WINDOW
_LEAST_CROWD, _CROWD_SHARE = 3, 0.2  # of the sensors
_JOINTLY_RETURNED = 0.75  # of a joint limit
_LEFT_TO_ALARM = 0.7  # of a learnt limit; less costs the pump rig its small faults, and more gives it false alarms
_OUTSIDE = 0.1  # of a sensor's healthy range


class Verdicts(NamedTuple):
    """Arrays of (blocks, sensors). Each holds from its block's last row until the next block's."""

    offset: np.ndarray  # the lasting deviation; NaN where unknown
    standing: np.ndarray
    suspect: np.ndarray
    joint: np.ndarray  # one of many that are each a little off, and so judged by the loose fit
    correction: np.ndarray  # the deviation that events are judged on top of
    shift: np.ndarray  # how far the machine as a whole has settled beyond its healthy range
    outside: np.ndarray  # (blocks,)

    @classmethod
    def blank(cls, count: int, sensors: int) -> Self:
        zeros, flags = np.zeros((count, sensors), np.float32), np.zeros((count, sensors), bool)
        return cls(zeros + np.nan, flags, flags, flags, zeros, zeros, np.zeros(count, bool))

    @classmethod
    def joined(cls, parts: list[Self]) -> Self:
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def since(self, start: int) -> Self:
        return type(self)(*(part[start:].copy() for part in self))


class Judge:
    def __init__(self, behaviour: Behaviour, given: np.ndarray) -> None:
        """`given` holds the user's limits, and NaN for the sensors without one."""
        self.behaviour, self.suspects = behaviour, Suspects(behaviour, given)
        self.ledger = Ledger(np.where(np.isnan(given), behaviour.limits, given))
        self._kept: dict[str, np.ndarray] = {}  # where each count and latch stood after the last block

    def push(self, blocks: Blocks) -> Verdicts:
        starts = np.concatenate([self.suspects.recent.first, blocks.first])
        found, limits = self.suspects.push(blocks), self.suspects.limits
        outside, judged = self._outside(found), ~found.upset[:, None] & ~np.isnan(found.close)
        size, joint_size = np.abs(found.close) / found.limit, np.abs(found.loose) / found.joint_limit

        alone = judged & found.suspect & (size > 1)
        among = judged & self._crowd((joint_size > 1) & ~found.suspect)
        due = self._count("alone", alone, ~alone) >= _RAISING_BLOCKS
        due &= found.latest / np.where(alone, found.close, 1) > RETURNED  # not after it has gone again
        due_jointly = self._count("among", among, ~among) >= _RAISING_BLOCKS
        near = np.abs(found.close) >= RETURNED * limits
        near_jointly = self._crowd((joint_size > _JOINTLY_RETURNED) & ~found.suspect)
        joint = self._latch("joint", due_jointly & ~alone, alone)
        away = judged & ((np.abs(found.close) >= RETURNED * self.ledger.limits) | joint & near_jointly)
        back = self._count("back", judged & ~away & ~outside[:, None], away) >= _CLEARING_BLOCKS
        standing = self._latch("standing", due | due_jointly, back)
        joint &= standing

        offset = np.where(joint, found.loose, found.close)
        astray = judged & (near | near_jointly)
        age = self._count("age", astray, judged & ~astray & ~standing)
        strayed = np.abs(found.latest) >= RETURNED * limits
        back_by = np.where(near, self._count("strayed", strayed, ~strayed).clip(1, WINDOW), MAJORITY)
        onset = self._latch(
            "onset", astray & (age == 1), values=starts[np.arange(len(age))[:, None] + WINDOW - back_by]
        )
        self.ledger.push(blocks.last, onset, standing, joint, self._latch("offset", judged, values=offset))

        left = _LEFT_TO_ALARM * self.behaviour.limits
        young = found.tolerated - found.tolerated.clip(-left, left)
        old = np.where(standing | found.suspect, offset, found.tolerated)
        least = np.where(joint, found.joint_limit, limits)
        old *= np.clip((np.abs(offset) / least - RETURNED) / (1 - RETURNED), 0, 1)
        correction = young + (old - young) * self._handed_over(age)
        gone = ~joint & (found.latest * correction < RETURNED * np.square(correction))
        correction = np.where(gone, np.clip(found.latest, np.fmin(correction, 0), np.fmax(correction, 0)), correction)
        correction = self._latch("correction", judged, values=correction.astype(np.float32))
        offset[:, ~self.behaviour.watched] = np.nan
        return Verdicts(offset, standing, found.suspect, joint, correction, self._shift(found), outside)

    def state(self) -> dict[str, Any]:
        return {"suspects": self.suspects.state(), "ledger": self.ledger.state(), "kept": dict(self._kept)}

    def restore(self, state: dict[str, Any]) -> None:
        self.suspects.restore(state["suspects"])
        self.ledger.restore(state["ledger"])
        self._kept = dict(state["kept"])

    def _crowd(self, flags: np.ndarray) -> np.ndarray:
        """The flags of the blocks in which many sensors have one."""
        return flags & (
            flags.sum(axis=1, keepdims=True) >= max(_LEAST_CROWD, _CROWD_SHARE * self.behaviour.watched.sum())
        )

    def _outside(self, found: Deviations) -> np.ndarray:
        """A driver is well beyond its healthy range, or several sensors are and agree about it."""
        extremes, watched = self.behaviour.extremes, self.behaviour.watched
        margin = np.maximum(_OUTSIDE * np.ptp(extremes, axis=0), self.behaviour.limits)
        far = (np.abs(beyond_range(found.level, extremes)) > margin) & ~found.suspect
        return found.upset | far[:, ~watched].any(axis=1) | (far.sum(axis=1) >= 2)

    def _shift(self, found: Deviations) -> np.ndarray:
        """What brings the machine straight back to the edge of its healthy range, which keeps sensors in proportion."""
        low, high = self.behaviour.usual_levels
        margin = RETURNED * self.behaviour.limits
        level = np.nan_to_num(found.level - np.where(found.suspect, found.close, found.tolerated))
        times = np.maximum(level / (np.maximum(high, 0) + margin), level / (np.minimum(low, 0) - margin))
        times = np.maximum(times.max(axis=1, keepdims=True), 1)
        beyond = (times > 1) & ~found.upset[:, None]
        settled = beyond * self._handed_over(self._count("beyond", beyond, times == 1))
        return (settled * level * (1 - 1 / times)).astype(np.float32)

    def _handed_over(self, age: np.ndarray) -> np.ndarray:
        """From 0 to 1 over a window, as a sudden correction would itself be an event."""
        return np.clip((age - self.behaviour.handover) / WINDOW, 0, 1)

    def _count(self, name: str, step: np.ndarray, reset: np.ndarray) -> np.ndarray:
        """How many blocks have had `step` since the last one with `reset`."""
        total = np.cumsum(step, axis=0) + self._kept.get(name, 0)
        count = total - np.maximum.accumulate(total * reset, axis=0)
        self._kept[name] = count[-1].copy()
        return count

    def _latch(
        self, name: str, on: np.ndarray, off: np.ndarray | None = None, *, values: np.ndarray | None = None
    ) -> np.ndarray:
        """True from `on` until `off`; or, given `values`, the one from the last block that had `on`."""
        turns, values = on if off is None else on | off, on if values is None else values
        last = np.arange(len(on))[:, None] - streak_lengths(~turns)
        held = np.broadcast_to(values, on.shape + values.shape[2:])[last, np.arange(on.shape[1])]
        held[last < 0] = np.broadcast_to(self._kept.get(name, 0), held.shape)[last < 0]
        self._kept[name] = held[-1].copy()
        return held
