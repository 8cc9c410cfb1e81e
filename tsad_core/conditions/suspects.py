"""A sensor that is off makes its neighbours look off too. This finds the few without which the rest look healthy."""

from typing import Any, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from tsad_core.conditions.behaviour import RETURNED, Behaviour
from tsad_core.conditions.blocks import WINDOW, Blocks, lasting

_BLIND_BLOCKS = 3  # of a window; a median shrugs off fewer
_MOST_PICKS = 8  # in one block
_LEAST_REACH = 0.03  # of a sensor's spread
_LEAST_UPSET = 3  # sensors
_DOUBT, _JOINT_DOUBT = 0.2, 1.2  # a prediction may be wrong by this share of how far it reaches beyond healthy levels
_FIRST_LOOK = 16  # blocks


class Deviations(NamedTuple):
    """What the window that ends with each block shows. Arrays are (blocks, sensors), with NaN for what is unknown."""

    level: np.ndarray  # the lasting reading
    close: np.ndarray  # the lasting deviation
    latest: np.ndarray  # the deviation in the last block alone
    limit: np.ndarray  # wider than the sensor's own where its normal value is less sure
    suspicious: np.ndarray  # the deviation that makes a suspect: the limit, or the learnt one if that is less
    loose: np.ndarray  # the lasting deviation under the loose fit
    joint_limit: np.ndarray
    tolerated: np.ndarray  # a notable deviation, as far as its limit
    suspect: np.ndarray
    upset: np.ndarray  # (blocks,) most sensors are far off at once, as in a stop, so that none can be judged

    def between(self, start: int, stop: int) -> Deviations:
        return Deviations(*(part[start:stop] for part in self))


class Suspects:
    """A suspect explains no other sensor, from when it passes its limit until it has returned."""

    def __init__(self, behaviour: Behaviour, given: np.ndarray) -> None:
        """`given` holds the user's limits, and NaN for the sensors without one."""
        self.behaviour, self.given = behaviour, given
        self.limits = np.fmin(behaviour.limits, given)  # a sensor misleads the others long before a wide limit
        self.flags = np.zeros(len(given), bool)
        self.recent = Blocks.blank(WINDOW - 1, len(behaviour.mean), len(given))

    def push(self, new: Blocks) -> Deviations:
        """The suspects seldom change, so many blocks are judged at once, as far as the first that changes them."""
        blocks = Blocks.joined([self.recent, new])
        blind = sliding_window_view(~blocks.seen, WINDOW, axis=0).sum(axis=2) >= _BLIND_BLOCKS
        parts, start, ahead = [], 0, _FIRST_LOOK
        while start < len(blind):
            stop = start + _first((blind[start : start + ahead] != blind[start]).any(axis=1))
            found = self._look(blocks.between(start, stop + WINDOW - 1), blind[start])
            calm = _first((self._returned(found) | self._beyond(found)).any(axis=1))
            parts.append(found.between(0, calm))
            start, ahead = start + calm, 2 * ahead if calm == ahead else _FIRST_LOOK
            if start < stop:
                window = blocks.between(start, start + WINDOW)
                parts.append(self._settle(window, blind[start], found.between(calm, calm + 1)))
                start += 1
        self.recent = Blocks(*(part.copy() for part in blocks.between(1 - WINDOW)))
        return Deviations(*map(np.concatenate, zip(*parts, strict=True)))

    def state(self) -> dict[str, Any]:
        return {"flags": self.flags, "recent": self.recent}

    def restore(self, state: dict[str, Any]) -> None:
        self.flags, self.recent = state["flags"], Blocks(*state["recent"])

    def _returned(self, found: Deviations) -> np.ndarray:
        return self.flags & (np.abs(found.close) < RETURNED * self.limits)

    def _beyond(self, found: Deviations) -> np.ndarray:
        return ~self.flags & (np.abs(found.close) > found.suspicious) & ~found.upset[:, None]

    def _settle(self, window: Blocks, blind: np.ndarray, found: Deviations) -> Deviations:
        """Release those that have returned. Then, while any sensor is beyond its limit, set the oddest aside."""
        behaviour = self.behaviour
        if (returned := self._returned(found)[0]).any():
            self.flags = self.flags & ~returned
            found = self._look(window, blind)
        for _ in range(_MOST_PICKS):
            if not (beyond := self._beyond(found)[0]).any():
                break
            least = _LEAST_REACH * behaviour.unit
            reach = behaviour.without(positions(self.flags | blind))[0].reach + least
            swing = np.ptp(behaviour.usual_levels, axis=0) / 2 + least
            # Of two that contradict each other, suspect the one whose own reading is odd.
            oddness = np.hypot(found.close[0] / reach, found.level[0] / swing)
            able = beyond | ~self.flags & (np.abs(found.close[0]) > RETURNED * self.limits)
            picks = min(beyond.sum(), max(1, self.flags.sum() // 4))
            self.flags = self.flags.copy()
            self.flags[np.argsort(np.where(able, -oddness, np.inf))[:picks]] = True
            found = self._look(window, blind)
        return found

    def _look(self, blocks: Blocks, blind: np.ndarray) -> Deviations:
        behaviour, watched, sensors = self.behaviour, self.behaviour.watched, len(blind)
        close_fit, loose_fit = behaviour.without(positions(self.flags | blind))
        parts = [blocks.means[:, :sensors], close_fit.residuals.of(blocks.means), loose_fit.residuals.of(blocks.means)]
        parts = [np.where(blocks.seen, part, np.nan) for part in parts]
        level, close, loose = map(lasting, parts)

        doubt = _DOUBT * behaviour.unit * np.abs(beyond_range(level - close, behaviour.usual_levels))
        learnt = behaviour.limits_for(close_fit.reach)
        limit, sure = np.hypot(np.where(np.isnan(self.given), learnt, self.given), doubt), np.fmin(learnt, self.given)
        suspicious = np.hypot(sure, doubt)
        unseen = (
            _JOINT_DOUBT
            * behaviour.unit
            * np.abs(beyond_range(level, behaviour.usual_levels)).max(axis=1, keepdims=True)
        )
        joint_limit = np.hypot(np.fmax(behaviour.joint_limits_for(loose_fit.reach), self.given), unseen)
        far = (np.abs(close) > 2 * learnt) & (beyond_range(level, behaviour.extremes) != 0)
        upset = far.sum(axis=1) >= max(_LEAST_UPSET, watched.sum() // 2 + 1)

        excess = np.where(np.abs(close) >= RETURNED * self.limits, close.clip(-suspicious, suspicious), 0)
        # Two sensors that contradict each other both show the whole gap, and each is due only its share.
        echo = (excess * (excess @ close_fit.residuals.weights[:sensors])).sum(axis=1, keepdims=True)
        own = np.square(excess).sum(axis=1, keepdims=True)
        tolerated = excess * own / np.maximum(np.maximum(echo, own), 1e-30)
        suspect = np.broadcast_to(self.flags, close.shape)
        return Deviations(
            level, close, parts[1][WINDOW - 1 :], limit, suspicious, loose, joint_limit, tolerated, suspect, upset
        )


def positions(flags: np.ndarray) -> tuple[int, ...]:
    return tuple(np.flatnonzero(flags).tolist())


def beyond_range(values: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    """How far each lies above the upper bound or, as a negative number, below the lower; 0 if unknown."""
    return np.nan_to_num(values - np.clip(values, bounds[0], bounds[1]))


def _first(flags: np.ndarray) -> int:
    """The position of the first true flag, or their number."""
    return int(flags.argmax()) if flags.any() else len(flags)
