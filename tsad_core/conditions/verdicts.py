"""After each block: which sensors have a condition, and what the detector should no longer see."""

from typing import Any, NamedTuple, Self

import numpy as np

from tsad_core.conditions.behaviour import RETURNED, Behaviour
from tsad_core.conditions.blocks import MAJORITY, WINDOW, Blocks
from tsad_core.conditions.deviations import Deviations, beyond_range, no_further_than, times_out
from tsad_core.conditions.ledger import Ledger
from tsad_core.conditions.suspects import Suspects
from tsad_core.conditions.tallies import Tallies

_RAISING_BLOCKS = WINDOW - MAJORITY  # so that a step has lasted for nearly a window
_MOST_CALM_WINDOWS = 6
_LEAST_CROWD, _CROWD_SHARE = 3, 0.2  # of the sensors
_JOINTLY_RETURNED = 0.75  # of a joint limit
_LEFT_TO_ALARM = 0.7  # of a learnt limit; less costs the pump rig its small faults, and more gives it false alarms
_OUTSIDE = 0.1  # of a sensor's healthy range


class Verdicts(NamedTuple):
    """Arrays of (blocks, sensors). Each holds from its block's last row until the next block's."""

    offset: np.ndarray  # the lasting deviation; NaN where unknown
    standing: np.ndarray
    suspect: np.ndarray
    aside: np.ndarray  # explains no other sensor
    joint: np.ndarray  # one of many that are each a little off, and so judged by the loose fit
    correction: np.ndarray  # the deviation that events are judged on top of
    shift: np.ndarray  # how far the machine as a whole has settled beyond its healthy range
    outside: np.ndarray  # (blocks,)

    @classmethod
    def blank(cls, count: int, sensors: int) -> Self:
        zeros, flags = np.zeros((count, sensors), np.float32), np.zeros((count, sensors), bool)
        return cls(zeros + np.nan, flags, flags, flags, flags, zeros, zeros, np.zeros(count, bool))

    @classmethod
    def joined(cls, parts: list[Self]) -> Self:
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def since(self, start: int) -> Self:
        return type(self)(*(part[start:].copy() for part in self))


class Judge:
    def __init__(self, behaviour: Behaviour, given: np.ndarray) -> None:
        """`given` holds the user's limits, and NaN for the sensors without one."""
        self.behaviour, self.suspects, self._tallies = behaviour, Suspects(behaviour, given), Tallies()
        self.ledger = Ledger(np.where(np.isnan(given), behaviour.limits, given))
        self._least = np.fmin(behaviour.limits, given)

    def push(self, blocks: Blocks) -> Verdicts:
        starts, tallies = np.concatenate([self.suspects.recent.first, blocks.first]), self._tallies
        found = self.suspects.push(blocks)
        outside, judged = self._outside(found), ~found.upset[:, None] & ~np.isnan(found.close)
        near, near_jointly = np.abs(found.close) >= RETURNED * self._least, self._crowd(found, _JOINTLY_RETURNED)
        standing, joint, reversal = self._standing(found, judged, near_jointly, outside)
        offset = np.where(joint, found.loose, found.close)

        astray = judged & (near | near_jointly)
        age = tallies.count("age", astray, judged & ~astray & ~standing)
        strayed_for = tallies.count("strayed", np.abs(found.latest) >= RETURNED * self._least)
        began = np.arange(len(age))[:, None] + WINDOW - np.where(near, strayed_for.clip(1, WINDOW), MAJORITY)
        onset = tallies.hold("onset", starts[began], astray & (age == 1) | reversal)
        self.ledger.push(blocks.last, onset, standing, reversal, joint, tallies.hold("offset", offset, judged))

        correction = tallies.hold("correction", self._correction(found, offset, standing, joint, age), judged)
        offset[:, ~self.behaviour.watched] = np.nan
        return Verdicts(offset, standing, found.suspect, found.aside, joint, correction, self._shift(found), outside)

    def state(self) -> dict[str, Any]:
        return {"suspects": self.suspects.state(), "ledger": self.ledger.state(), "tallies": dict(self._tallies.kept)}

    def restore(self, state: dict[str, Any]) -> None:
        self.suspects.restore(state["suspects"])
        self.ledger.restore(state["ledger"])
        self._tallies = Tallies(state["tallies"])

    def _standing(
        self, found: Deviations, judged: np.ndarray, near_jointly: np.ndarray, outside: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Which sensors have a condition, which of those are joint, and which have just gone off the other way."""
        tallies, alone = self._tallies, judged & found.suspect & (np.abs(found.close) > found.limit)
        alone_for = tallies.count("alone", alone)
        still_off = found.latest * found.close > RETURNED * np.square(found.close)
        due_jointly = tallies.count("among", judged & self._crowd(found, 1)) >= _RAISING_BLOCKS
        joint = tallies.latch("joint", due_jointly & ~alone, alone)

        away = judged & ((np.abs(found.close) >= RETURNED * self.ledger.limits) | joint & near_jointly)
        calm_for = tallies.count("calm", judged & ~away & ~outside[:, None], away)
        # A fault that comes and goes with the load must stay away for longer each time.
        relapses = tallies.count("relapses", alone_for == _RAISING_BLOCKS, calm_for > _MOST_CALM_WINDOWS * WINDOW)
        returned = calm_for >= WINDOW * relapses.clip(1, _MOST_CALM_WINDOWS)
        due = (alone_for >= _RAISING_BLOCKS) & still_off
        standing = tallies.latch("standing", due | due_jointly, returned)
        side = tallies.hold("side", np.sign(found.close) * standing, due | ~standing)
        return standing, joint & standing, side * tallies.before("side before", side) < 0

    def _crowd(self, found: Deviations, share: float) -> np.ndarray:
        """The sensors that are beyond this share of their joint limit, in the blocks where many are."""
        flags = (np.abs(found.loose) > share * found.joint_limit) & ~found.suspect
        measured = self.behaviour.watched & ~self.behaviour.calculated
        many = max(_LEAST_CROWD, measured.sum() ** 0.5, _CROWD_SHARE * measured.sum())
        return flags & (flags[:, measured].sum(axis=1, keepdims=True) >= many)

    def _outside(self, found: Deviations) -> np.ndarray:
        """A driver is well beyond its healthy range, or several sensors are and agree about it."""
        extremes, watched = self.behaviour.extremes, self.behaviour.watched
        margin = np.maximum(_OUTSIDE * np.ptp(extremes, axis=0), self.behaviour.limits)
        far = (np.abs(beyond_range(found.level, extremes)) > margin) & ~found.suspect
        return found.upset | far[:, ~watched].any(axis=1) | (far[:, ~self.behaviour.calculated].sum(axis=1) >= 2)

    def _correction(
        self, found: Deviations, offset: np.ndarray, standing: np.ndarray, joint: np.ndarray, age: np.ndarray
    ) -> np.ndarray:
        """A young deviation is mostly left to the alarm. An old one is taken out, wholly from its limit."""
        most, left = self.behaviour.limits, _LEFT_TO_ALARM * self.behaviour.limits
        young = found.tolerated.clip(-most, most) - found.tolerated.clip(-left, left)
        size = np.abs(offset) / np.where(joint, found.joint_limit, self._least)
        old = np.where(standing | found.suspect, offset, found.tolerated)
        old = old * np.clip((size - RETURNED) / (1 - RETURNED), 0, 1)
        correction = young + (old - young) * self._handed_over(age)
        gone = ~joint & (found.latest * correction < RETURNED * np.square(correction))
        return np.where(gone, no_further_than(found.latest, correction), correction).astype(np.float32)

    def _shift(self, found: Deviations) -> np.ndarray:
        """What brings the machine straight back into its healthy range, which keeps sensors in proportion."""
        behaviour = self.behaviour
        level = np.nan_to_num(found.level - np.where(found.suspect, found.close, found.tolerated))
        edges = np.where(behaviour.watched, behaviour.edges, behaviour.extremes)  # a flag may rest in either state
        each = times_out(level, edges + [[-RETURNED], [RETURNED]] * behaviour.limits)
        times = each.max(axis=1, keepdims=True, initial=1)
        beyond = (times > 1) & ~found.upset[:, None]
        # Over a longer time, so that the sensors which only swing about their usual level have no part in it.
        slow = self._tallies.fade("level", level, behaviour.handover / 2)
        settled = self._handed_over(self._tallies.count("beyond", beyond, times == 1)) * (1 - 1 / times**2)
        driven = 1 - 1 / each[:, ~behaviour.watched].max(axis=1, keepdims=True, initial=1) ** 2  # no news at any age
        return (beyond * np.where(settled >= driven, settled * slow, driven * level)).astype(np.float32)

    def _handed_over(self, age: np.ndarray) -> np.ndarray:
        """From 0 to 1 over a window, as a sudden correction would itself be an event."""
        return np.clip((age - self.behaviour.handover) / WINDOW, 0, 1)
