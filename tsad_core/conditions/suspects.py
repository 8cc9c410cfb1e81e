"""A sensor that is off makes its neighbours look off too. This finds the few without which the rest look healthy."""

from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from tsad_core.conditions.behaviour import RETURNED, Behaviour
from tsad_core.conditions.blocks import WINDOW, Blocks
from tsad_core.conditions.deviations import Deviations, deviations, positions

_BLIND_BLOCKS = 3  # of a window; a median shrugs off fewer
_MOST_PICKS = 8  # in one block
_LEAST_REACH = 0.03  # of a sensor's spread
_FEW = 3  # sensors
_FIRST_LOOK = 16  # blocks


class Suspects:
    """A suspect explains no other sensor, from when it passes its limit until it has returned."""

    def __init__(self, behaviour: Behaviour, given: np.ndarray) -> None:
        """`given` holds the user's limits, and NaN for the sensors without one."""
        self.behaviour, self.given = behaviour, given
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
            calm = _first((found.cleared | _beyond(found)).any(axis=1))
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

    def _settle(self, window: Blocks, blind: np.ndarray, found: Deviations) -> Deviations:
        """Release those that are cleared. Then, while any sensor is beyond its limit, set the oddest aside."""
        behaviour, readings = self.behaviour, window.means[:, : len(blind)]
        moved, swing = np.nan_to_num(readings[-1] - readings[0]), np.ptp(behaviour.edges, axis=0) / 2
        if found.cleared.any():
            self.flags = self.flags & ~found.cleared[0]
            found = self._look(window, blind)
        for _ in range(_MOST_PICKS):
            if not (beyond := _beyond(found)[0]).any():
                break
            able = ~self.flags & (np.abs(found.close[0]) > RETURNED * found.suspicious[0])
            if (measured := able & ~behaviour.calculated).any():
                able = measured
            reach = behaviour.without(positions(self.flags | blind))[0].reach + _LEAST_REACH * behaviour.unit
            oddness = np.hypot(found.close[0] / reach, found.level[0] / swing)
            if len(blind) <= _FEW:  # no others can decide, so suspect the one whose own reading has gone that way
                oddness *= 1 + np.clip((found.level[0] + moved) * np.sign(found.close[0]) / swing, 0, 2) / 2
            picks = min(able.sum(), beyond.sum(), max(1, self.flags.sum() // 4))
            self.flags = self.flags.copy()
            self.flags[np.argsort(np.where(able, -oddness, np.inf))[:picks]] = True
            found = self._look(window, blind)
        return found

    def _look(self, blocks: Blocks, blind: np.ndarray) -> Deviations:
        return deviations(self.behaviour, self.given, blocks, self.flags, blind)


def _beyond(found: Deviations) -> np.ndarray:
    return ~found.suspect & (np.abs(found.close) > found.suspicious) & ~found.upset[:, None]


def _first(flags: np.ndarray) -> int:
    """The position of the first true flag, or their number."""
    return int(flags.argmax()) if flags.any() else len(flags)
