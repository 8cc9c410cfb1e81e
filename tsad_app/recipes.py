"""The Python and the command line that repeat what was set up in the dashboard."""

import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from tsad_app.name_lists import joined
from tsad_core import Monitor

MODEL_FILE, EDGES_FILE = "model.tsad", "edges.csv"
_WIDTH = 70


@dataclass(frozen=True)
class Files:
    """A dataset as the user has it on their own disk."""

    names: Sequence[str]
    options: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Recipe:
    python: str
    command: str


def training(healthy: Files, keywords: Mapping[str, Any]) -> Recipe:
    """`keywords` are those of `tsad.fit`."""
    python = [
        _read("healthy", healthy),
        _call("monitor = tsad.fit", ["healthy"], keywords),
        f"monitor.save({MODEL_FILE!r})",
    ]
    flags = [*_reading_flags(healthy), *_training_flags(keywords), ["-o", MODEL_FILE]]
    return _recipe(python, ["tsad", "train", *_paths(healthy)], flags)


def scoring(data: Files, monitor: Monitor) -> Recipe:
    """The tuning is spelt out, so that the recipe also holds for a model file that was saved before it."""
    policy = asdict(monitor.policy)
    python = [
        f"monitor = tsad.load({MODEL_FILE!r})",
        _call("monitor = monitor.tuned", [], policy),
        *([f"monitor = monitor.muting({list(monitor.muted)!r})"] if monitor.muted else []),
        *([f"monitor = monitor.renaming({monitor.renames!r})"] if monitor.renames else []),
        _read("data", data, "remembered=monitor.provenance.reading"),
        "result = monitor.score(data)",
        "print(result.events)",
    ]
    flags = [
        *_reading_flags(data),
        *(_flag(name.replace("_", "-"), value) for name, value in policy.items()),
        *(_flag("mute", sensor) for sensor in monitor.muted),
        *(_flag("rename", joined(pair, "=")) for pair in monitor.renames.items()),
        ["-o", "scores.csv", "--events", "events.csv"],
    ]
    return _recipe(python, ["tsad", "score", MODEL_FILE, *_paths(data)], flags)


def _recipe(statements: list[str], command: list[str], flags: list[list[str]]) -> Recipe:
    lines = [shlex.join(command)]
    for flag in map(shlex.join, flags):
        if len(lines[-1]) + len(flag) < _WIDTH:
            lines[-1] += f" {flag}"
        else:
            lines.append(f"    {flag}")
    return Recipe("\n".join(["import tsad_core as tsad", "", *statements]), " \\\n".join(lines))


def _call(function: str, arguments: list[str], keywords: Mapping[str, Any]) -> str:
    parts = [*arguments, *(f"{name}={value!r}" for name, value in keywords.items())]
    line = f"{function}({', '.join(parts)})"
    return line if len(line) <= _WIDTH else "\n".join([f"{function}(", *(f"    {part}," for part in parts), ")"])


def _read(variable: str, files: Files, *more: str) -> str:
    source = files.names[0] if len(files.names) == 1 else list(files.names)
    return _call(f"{variable} = tsad.read", [repr(source), *more], files.options)


def _paths(files: Files) -> list[str]:
    return [f"./{name}" if name.startswith("-") else name for name in files.names]


def _flag(name: str, value: object) -> list[str]:
    return [f"--{name}={value}"] if str(value).startswith("-") else [f"--{name}", str(value)]


def _reading_flags(files: Files) -> Iterator[list[str]]:
    for name, value in files.options.items():
        yield _flag("read", f"{name}={joined(value, ',') if isinstance(value, list) else value}")


def _training_flags(keywords: Mapping[str, Any]) -> Iterator[list[str]]:
    for name, value in keywords.items():
        match name:
            case "model" | "seed" | "budget" | "off" | "step":
                yield _flag(name, value)
            case "ranges" | "exclude":
                yield from ([f"--{name.removesuffix('s')}", *map(str, span)] for span in value)
            case "screen":
                yield from [] if value else [["--no-screen"]]
            case "actions" | "kinds" | "calculated" | "limits":
                yield from (_flag(name.removesuffix("s"), f"{sensor}={text}") for sensor, text in value.items())
            case "drivers":
                yield from (_flag("driver", sensor) for sensor in value)
            case "groups":
                yield from (_flag("group", joined(group, ",")) for group in value)
            case "prior":
                yield _flag("prior", EDGES_FILE)
            case _:
                yield _flag("set", f"{name}={value}")
