"""The choices of a reading that a user can override, declared once for the form, the command line and the docs."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal
from zoneinfo import ZoneInfo

from tsad_core.errors import TsadError
from tsad_core.plurals import counted

type Remembered = Mapping[str, Any] | None

NONE = "none"  # as a column's name: the file has no such column


class Question(TsadError):
    """The file can be read in more than one way.

    `option` names what is in doubt, and `answers` maps a button's label to the options that settle it:
    `read(path, **question.answers[label])`.
    """

    def __init__(self, text: str, option: str, answers: dict[str, dict[str, Any]]) -> None:
        super().__init__(text, option, answers)  # all three, so that it can pass between processes
        self.option = option
        self.answers = answers

    def __str__(self) -> str:
        return str(self.args[0])


@dataclass(frozen=True)
class Option:
    kind: Literal["choice", "integer", "number", "flag", "text", "column", "columns", "file"]
    help: str
    choices: tuple[str, ...] = ()
    remembered: bool = False  # whether it also holds for next week's file


SEPARATORS = {"tab": "\t", ";": ";", "|": "|", ",": ",", "space": " "}

OPTIONS = {
    "encoding": Option("text", "The text's encoding, such as utf-8 or cp1252.", remembered=True),
    "separator": Option("choice", "What stands between the cells of a text file.", tuple(SEPARATORS)),
    "decimal": Option(
        "choice", "The decimal mark, where 1.234 or 1,234 could be read both ways.", (".", ","), remembered=True
    ),
    "sheet": Option("text", "The workbook's sheet, by name.", remembered=True),
    "header_row": Option("integer", "The row with the columns' names, counted from 1; 0 if there is none."),
    "transpose": Option("flag", "Whether each row is a sensor, and each column a time.", remembered=True),
    "time": Option("columns", "The time column, or a date and a time column; none for even rows.", remembered=True),
    "day_first": Option("flag", "Whether 03/04 is 3 April, and not 4 March.", remembered=True),
    "date_format": Option(
        "text", "A strftime format; ymd for a short year first; s, ms, us, ns or excel for numbers.", remembered=True
    ),
    "half_days": Option("columns", "The words for AM and PM, if they are in another language.", remembered=True),
    "time_zone": Option("text", "The plant's time zone, such as Europe/Berlin.", remembered=True),
    "label": Option("column", "The column that marks faults; none to take it as a sensor.", remembered=True),
    "labels_file": Option("file", "A file of labels: one for each row, or start and end times of faults."),
    "tag": Option("column", "In a long table, the column that names the sensor; none if it is wide.", remembered=True),
    "value": Option("column", "In a long table, the column with the readings.", remembered=True),
    "tag_step": Option(
        "number", "In a long table, the seconds to which times are rounded; 0 for none.", remembered=True
    ),
    "on_change": Option("columns", "In a long table, the tags that are logged only on change.", remembered=True),
    "id": Option("column", "The column that names each row's machine or run; none if there is none.", remembered=True),
    "machine": Option("text", "Keep only the rows with this ID.", remembered=True),
    "runs": Option("flag", "Take each ID as a separate run.", remembered=True),
    "states": Option("columns", "Text columns to read as states, such as Heating and Cooling.", remembered=True),
    "drop": Option("columns", "Columns, or tags of a long table, to leave out.", remembered=True),
    "corrections": Option("columns", "The options that were set by hand, and so beat any guess next week."),
}

_FLAGS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


def carry_over(options: Mapping[str, Any]) -> dict[str, Any]:
    """Of a Dataset's `options`, those worth keeping for next week's file: pass them as `read(remembered=...)`.

    >>> carry_over({"separator": ";", "day_first": True})
    {'day_first': True}
    """
    known = [name for name in options if name in OPTIONS and name not in ("labels_file", "corrections")]
    corrections = [name for name in known if name in options.get("corrections", ())]
    kept = {name: options[name] for name in known if OPTIONS[name].remembered or name in corrections}
    return kept | ({"corrections": sorted(corrections)} if corrections else {})


class Choices:
    """One reading's overrides and hints, and its record of what was chosen and done."""

    def __init__(self, overrides: Mapping[str, Any], remembered: Remembered = None) -> None:
        if not isinstance(remembered, Mapping | None):
            raise TsadError("remembered takes an earlier file's options, such as monitor.provenance.reading.")
        self.given = checked(overrides)
        self.hints = checked(carry_over(remembered or {}))
        self._corrected = self.given.get("corrections", self.hints.get("corrections", []))
        by_hand = sorted({*self.given, *self._corrected} - {"labels_file", "corrections"})
        self.made: dict[str, Any] = self.given | ({"corrections": by_hand} if by_hand else {})
        self.notes: list[str] = []
        self.losses: list[str] = []  # the notes on rows that held readings

    def preferred(self, name: str) -> Any:
        """The override, else the hint, else None."""
        return self.given.get(name, self.hints.get(name))

    def firm(self, name: str) -> Any:
        """What the user set, for this file or an earlier one. The latter gives way only if it can't be followed."""
        return self.preferred(name) if name in self._corrected else self.given.get(name)

    def settle_dates(self) -> None:
        """Read later pieces of the file as the dates so far were read."""
        self.given |= {name: self.made[name] for name in ("day_first", "date_format") if name in self.made}

    def count(self, number: int, noun: str, sentence: str) -> None:
        """Note `sentence` with "{}" replaced by, say, "3 rows"; nothing if there were none."""
        if number:
            self.notes.append(sentence.replace("{}", counted(number, noun), 1))

    def lose(self, number: int, noun: str, sentence: str) -> None:
        self.count(number, noun, sentence)
        self.losses += self.notes[-1:] if number else []

    def dropped(self, names: list[str], why: str) -> None:
        self.count(len(names), "column", f"Left out {{}} {why}: {listed(names)}.")


def listed(names: list[str], most: int = 5) -> str:
    """A few of the user's names or values, quoted for a message."""
    shown = ", ".join(f"'{name[:60]}'" for name in names[:most])
    return shown + (f" and {len(names) - most:,} more" if len(names) > most else "")


def checked(overrides: Mapping[str, Any]) -> dict[str, Any]:
    if unknown := [name for name in overrides if name not in OPTIONS]:
        raise TsadError(f"There is no reading option {listed(unknown)}. Choose from: {', '.join(OPTIONS)}.")
    return {name: _typed(name, value) for name, value in overrides.items() if value is not None}


def _typed(name: str, value: Any) -> Any:
    """An option's value in its own type. Text is accepted for every kind, as the command line has nothing else."""
    option = OPTIONS[name]
    text = str(value) if isinstance(value, str | int | Path) else None
    match option.kind:
        case "choice" if (word := {"\t": "tab", "\\t": "tab", " ": "space"}.get(str(text), text)) in option.choices:
            return word
        case "integer" if text and text.isdecimal() and len(text) < 10:
            return int(text)
        case "number" if re.fullmatch(r"\d{1,9}(\.\d*)?(e-0\d)?", str(value)):
            return float(value)
        case "flag" if str(value).lower() in _FLAGS:
            return _FLAGS[str(value).lower()]
        case "columns" if text is not None:
            return [text] if text else []
        case "columns" if isinstance(value, list | tuple):
            return [str(item) for item in value]
        case "text" | "column" | "file" if text and _exists(name, text):
            return text
    choose = f" Choose from: {' '.join(option.choices)}" if option.choices else ""
    raise TsadError(f"The reading option {name} can't be {value!r}. {option.help}{choose}")


def _exists(option: str, name: str) -> bool:
    if option == "date_format":
        return "%" in name or name in ("ymd", "s", "ms", "us", "ns", "excel")
    try:
        if option == "time_zone":
            ZoneInfo(name)
        elif option == "encoding":
            b"time".decode(name, "replace")
    except LookupError, ValueError, OSError:
        return False
    return True
