"""Arguments that several commands share."""

import argparse
from collections.abc import Collection, Iterable
from dataclasses import fields
from functools import partial
from pathlib import Path
from typing import Any

import tsad_core as tsad
from tsad_app.name_lists import parted, renaming
from tsad_core.api import tuned
from tsad_core.findings import Policy
from tsad_core.ingest import OPTIONS, checked
from tsad_core.models import MODELS, detector_class
from tsad_core.prepare import ACTIONS, KINDS, read_edges

_OTHER_FORMATS = (".parquet", ".json", ".xls", ".npy", ".gz", ".zip")


def add_pairs(parser: argparse._ActionsContainer, flag: str, help: str, metavar: str = "KEY=VALUE") -> None:
    """A repeatable option; `dict` of its value gives the pairs. A SENSOR's name may hold an = of its own."""
    split = partial(_pair, at_last=metavar.startswith("SENSOR="))
    parser.add_argument(flag, type=split, action="append", default=[], metavar=metavar, help=help)


def add_model(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", type=Path, metavar="MODEL", help="a model file, from `tsad train` or the Train page")


def add_files(parser: argparse.ArgumentParser, metavar: str = "FILE") -> None:
    parser.add_argument("files", type=Path, nargs="+", metavar=metavar, help="one or more files of one machine")


def load_model(path: Path) -> tsad.Monitor:
    """A command takes several paths, so a refusal says which was taken for the model."""
    try:
        return tsad.load(path)
    except tsad.TsadError as error:
        raise tsad.TsadError(f"{path}: {error}" if path.is_file() else error) from error


def add_reading(parser: argparse.ArgumentParser) -> None:
    add_pairs(parser, "--read", f"override how the file is read: {', '.join(OPTIONS)}")


def reading(arguments: argparse.Namespace) -> dict[str, Any]:
    """What `add_reading` collected, as keyword arguments of `tsad.read`."""
    given = dict(arguments.read)
    lists = [name for name, option in OPTIONS.items() if option.kind == "columns" and '"' in given.get(name, "")]
    return checked(given | {name: parted(given[name], ",") for name in lists})


def add_training(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--model", default="auto", metavar="NAME", help=f"{', '.join(MODELS)} (default: auto)")
    add_pairs(parser, "--set", "a setting of the model; `tsad models NAME` lists them")
    parser.add_argument(
        "--seed", type=int, default=0, metavar="N", help="the same seed gives the same model (default: 0)"
    )
    healthy = parser.add_argument_group("what healthy means")
    span: dict[str, Any] = {"nargs": 2, "action": "append", "default": [], "metavar": ("FIRST", "LAST")}
    healthy.add_argument("--range", **span, help="a healthy period, in times or row numbers (default: all)")
    healthy.add_argument("--exclude", **span, help="a period to leave out")
    healthy.add_argument("--no-screen", action="store_true", help="also learn short periods that look like faults")
    healthy.add_argument("--off", metavar="RULE", help='when the machine is off, such as "speed < 200 for 30min"')
    healthy.add_argument("--step", metavar="TIME", help="resample to this step, such as 10min")
    healthy.add_argument(
        "--driver", action="append", default=[], metavar="SENSOR", help="load or weather, never blamed"
    )
    add_pairs(healthy, "--limit", "the lasting deviation that matters, in the sensor's units", "SENSOR=SIZE")
    add_pairs(healthy, "--action", f"what to do with a sensor: {', '.join(ACTIONS)}", "SENSOR=ACTION")
    add_pairs(healthy, "--kind", f"a sensor's kind of tag: {', '.join(KINDS)}", "SENSOR=KIND")
    add_pairs(healthy, "--calculated", 'a tag worked out from others, such as "rise=outlet - inlet"', "NAME=FORMULA")
    healthy.add_argument("--prior", type=Path, metavar="EDGES.csv", help="source,target pairs that GDN may link")
    healthy.add_argument("--group", action="append", default=[], metavar="A,B,C", help="sensors that GDN may link")
    parser.add_argument("--budget", type=float, metavar="N", help="set the threshold for about N false events a week")


def training_keywords(arguments: argparse.Namespace) -> dict[str, Any]:
    """What `add_training` collected, as keyword arguments of `tsad.fit`."""
    settings = dict(arguments.set)
    seed = settings.pop("seed", arguments.seed)
    detector_class(arguments.model).Settings.parse(settings)  # a slip should not wait for a large file to be read
    return settings | {
        "model": arguments.model,
        "seed": seed,
        "budget": arguments.budget,
        "ranges": arguments.range,
        "exclude": arguments.exclude,
        "screen": not arguments.no_screen,
        "off": arguments.off,
        "step": arguments.step,
        "drivers": arguments.driver,
        "limits": {sensor: _limit(sensor, size) for sensor, size in arguments.limit},
        "actions": dict(arguments.action),
        "kinds": dict(arguments.kind),
        "calculated": dict(arguments.calculated),
        "prior": read_edges(arguments.prior) if arguments.prior else [],
        "groups": [parted(group, ",") for group in arguments.group],
    }


def add_tuning(parser: argparse.ArgumentParser) -> None:
    tuning = parser.add_argument_group("alarm policy (default: the model's own)")
    tuning.add_argument("--threshold", type=float, metavar="SCORE", help="raise the alarm above this score")
    tuning.add_argument("--deadband", type=float, metavar="SHARE", help="clear it this share below the threshold")
    tuning.add_argument("--on-delay", metavar="WAIT", help="raise after so many rows, or a time such as 15min")
    tuning.add_argument("--off-delay", metavar="WAIT", help="clear after so many rows, or such a time")
    tuning.add_argument("--merge", metavar="WAIT", help="alarms this close are one event")
    tuning.add_argument(
        "--extreme", type=float, metavar="TIMES", help="raise at once above so many times the threshold"
    )
    tuning.add_argument("--mute", action="append", default=[], metavar="SENSOR", help="take this sensor as missing")
    help = "read a renamed column as one of the model's sensors"
    tuning.add_argument("--rename", type=_with_equals, action="append", default=[], metavar="NEW=OLD", help=help)


def tuning(arguments: argparse.Namespace, sensors: Collection[str] = ()) -> dict[str, Any]:
    """What `add_tuning` collected. `sensors` are the model's, if they are known."""
    policy = {item.name: value for item in fields(Policy) if (value := getattr(arguments, item.name)) is not None}
    return policy | {"mute": arguments.mute, "rename": dict(renaming(text, sensors) for text in arguments.rename)}


def tuned_model(arguments: argparse.Namespace) -> tsad.Monitor:
    monitor = load_model(arguments.model)
    return tuned(monitor, tuning(arguments, monitor.preparation.inputs))


def table_path(text: str) -> Path:
    if (path := Path(text)).suffix.lower() in _OTHER_FORMATS:
        raise argparse.ArgumentTypeError(f"tables are written as CSV or .xlsx, not as {path.suffix}")
    return path


def check_outputs(arguments: argparse.Namespace, outputs: Iterable[Path | None], inputs: Iterable[Path | None]) -> None:
    """Refuse, before any work, to write over an input or into a folder that isn't there."""
    taken = [Path(path) for path in [*inputs, reading(arguments).get("labels_file")] if path]
    for path in filter(None, outputs):
        if any(_same_file(path, other) for other in taken):
            raise tsad.TsadError(f"{path} is already in use by this command. Choose another name for the output.")
        if not path.parent.is_dir() or (path.exists() and not path.is_file()):
            raise tsad.TsadError(f"Cannot write {path}: give a file name in a folder that exists.")
        taken.append(path)


def _limit(sensor: str, size: str) -> float:
    try:
        return float(size)
    except ValueError as error:
        raise tsad.TsadError(f"The limit for {sensor} must be a number, such as 4.5, not {size!r}.") from error


def _same_file(one: Path, other: Path) -> bool:
    """Names that differ in case alone may be one file."""
    return one.samefile(other) if one.exists() and other.exists() else one.resolve() == other.resolve()


def _pair(text: str, at_last: bool) -> tuple[str, str]:
    key, _, value = _with_equals(text).rpartition("=") if at_last else _with_equals(text).partition("=")
    return key.strip(), value


def _with_equals(text: str) -> str:
    if "=" not in text:
        raise argparse.ArgumentTypeError(f"{text!r} needs an = between a name and a value")
    return text
