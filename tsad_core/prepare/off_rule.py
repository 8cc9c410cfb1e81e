"""When the machine is off."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from tsad_core.compute.streaks import streak_lengths
from tsad_core.errors import TsadError
from tsad_core.prepare import formulas, timeline
from tsad_core.prepare.gaps import HELD_ROWS
from tsad_core.prepare.names import positions

LONGEST_WAIT = 1_000_000  # rows; a stream keeps the rows of the wait
_WAIT = re.compile(r"\sfor\s(?P<hold>[^<>=`\"']+)$", re.IGNORECASE)
_ONE_LIMIT = re.compile(r"(?P<sensor>.+)(?P<sign>[<>])\s*(?P<limit>[-+]?\d*\.?\d+(?:e[-+]?\d+)?)")


class Limit(NamedTuple):
    sensor: str
    below: bool
    value: float


@dataclass(frozen=True)
class OffRule:
    """The machine is off while a test holds, and for a while after."""

    test: formulas.Formula
    hold: timeline.Duration = 0

    @classmethod
    def parse(cls, text: str) -> Self:
        """A rule as `spelled_rule` gives it."""
        test, _, hold = _parts(text)
        if not (formula := formulas.parse(test)).is_test:
            raise _unreadable(text)
        return cls(formula, hold)

    @property
    def sensors(self) -> tuple[str, ...]:
        return self.test.sensors

    @property
    def limit(self) -> Limit | None:
        """If the test is just one sensor under or over a number."""
        match, sensor = _ONE_LIMIT.fullmatch(self.test.text), self.sensors[0]
        if match and match["sensor"].strip() == formulas.quoted(sensor):
            return Limit(sensor, match["sign"] == "<", float(match["limit"]))
        return None

    def hold_rows(self, step: int | None) -> int:
        if (rows := timeline.in_rows(self.hold, step, "the off rule's wait")) > LONGEST_WAIT:
            raise TsadError(f"The off rule may wait for {LONGEST_WAIT:,} rows at most, not for {self.hold}.")
        return rows

    def applies(
        self, readings: Mapping[str, np.ndarray], clock: np.ndarray, starts: np.ndarray, step: int | None
    ) -> np.ndarray:
        """Flags for the rows that are off. The wait never reaches into another run."""
        verdict = self.test(readings)
        skipped = streak_lengths(np.isnan(verdict) & ~starts)  # a skipped reading or two doesn't restart the machine
        stopped = verdict[np.maximum(0, np.arange(len(clock)) - np.where(skipped <= HELD_ROWS, skipped, 0))] == 1
        last = np.maximum.accumulate(np.where(stopped | starts, np.arange(len(clock)), 0))
        return stopped[last] & (clock - clock[last] <= self.hold_rows(step) + 1e-6)


def spelled_rule(text: str, sensors: Sequence[str] | None) -> str:
    """The rule with each name as the data spells it. All that stands before a lone limit may be one name.

    `sensors` is None for a rule of format 1, which always has that form.
    """
    text = str(text).strip()
    test, wait, _ = _parts(text)
    if match := _ONE_LIMIT.fullmatch(test):
        name = match["sensor"].strip()
        known = [name] if sensors is None else sensors
        if (at := positions([name], known)[0]) >= 0:
            return formulas.quoted(known[at]) + text[len(name) :]
    return formulas.spelled(test, sensors or (), "the off rule") + wait


def _parts(text: str) -> tuple[str, str, timeline.Duration]:
    """The test, the words that give the wait, and its length."""
    if len(text) > formulas.MOST_CHARACTERS or not re.search(r"[<>=]|\bnot\b", text, re.IGNORECASE):
        raise _unreadable(text)
    wait = _WAIT.search(text)
    return (text[: wait.start()].strip(), wait[0], wait["hold"].strip()) if wait else (text, "", 0)


def _unreadable(text: str) -> TsadError:
    return TsadError(
        f'Write the off rule like "speed < 200" or "speed < 200 and flow < 5 for 30min", not {text[:200]!r}.'
    )
