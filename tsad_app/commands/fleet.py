"""The `tsad fleet` command."""

import argparse
from pathlib import Path
from typing import Any

from tsad_app.commands import arguments as shared
from tsad_app.commands.terminal import progress_bar, say
from tsad_core.fleet import EXPLANATION, RANKING, FleetOutcome, read_ranking, score_fleet, train_fleet

_SOURCE = "a folder with a file or a subfolder for each machine, or one file with an ID column"
_SHOWN = 20
SOME_FAILED = 3  # the exit status; 1 means that the command as a whole failed


def add_arguments(parser: argparse.ArgumentParser) -> None:
    steps = parser.add_subparsers(title="steps", metavar="STEP", required=True)
    train = steps.add_parser("train", help=_train.__doc__, description=_train.__doc__)
    train.add_argument("source", type=Path, metavar="HEALTHY", help=_SOURCE)
    train.add_argument("-o", "--output", type=Path, required=True, metavar="MODELS", help="the folder for the models")
    score = steps.add_parser("score", help=_score.__doc__, description=_score.__doc__)
    score.add_argument("models", type=Path, metavar="MODELS", help="the folder that `tsad fleet train` wrote")
    score.add_argument("source", type=Path, metavar="NEW", help=_SOURCE)
    score.add_argument("-o", "--output", type=Path, required=True, metavar="RESULTS", help="the folder for the results")
    for step, work in ((train, _train), (score, _score)):
        step.set_defaults(work=work)
        step.add_argument("--files", default="*", metavar="PATTERN", help='only files named like this, such as "*.csv"')
        where = step.add_mutually_exclusive_group()
        where.add_argument("--workers", type=int, metavar="N", help="local processes (default: one a core)")
        where.add_argument("--scheduler", metavar="ADDRESS", help="run on this Dask cluster, such as tcp://HOST:8786")
        shared.add_reading(step)
        shared.add_tuning(step)
    shared.add_training(train)


def run(arguments: argparse.Namespace) -> int:
    outcome: FleetOutcome = arguments.work(arguments)
    say(f"{machine}: {problem}" for machine, problem in sorted(outcome.failed.items()))
    print(f"{len(outcome.done):,} done, {len(outcome.skipped):,} already up to date, {len(outcome.failed):,} failed.")
    return SOME_FAILED if outcome.failed else 0


def _train(arguments: argparse.Namespace) -> FleetOutcome:
    """Train a model for each machine."""
    keywords = shared.training_keywords(arguments) | _common(arguments)
    with progress_bar("Training") as progress:
        return train_fleet(arguments.source, arguments.output, progress=progress, **keywords)


def _score(arguments: argparse.Namespace) -> FleetOutcome:
    """Score each machine, and rank them by need of attention."""
    with progress_bar("Scoring") as progress:
        outcome = score_fleet(
            arguments.models, arguments.source, arguments.output, progress=progress, **_common(arguments)
        )
    top = read_ranking(arguments.output).head(_SHOWN)
    top["time in alarm"] = top["time_in_alarm"].map("{:.1%}".format, na_action="ignore")
    top["worst condition"] = top["worst_condition"]
    shown = (
        top[["machine", "status", "events", "time in alarm", "sensors", "worst condition"]].astype("string").fillna("–")
    )
    print(shown.reset_index().to_string(index=False), EXPLANATION, sep="\n")
    print(f"The whole ranking is in {arguments.output / RANKING}")
    return outcome


def _common(arguments: argparse.Namespace) -> dict[str, Any]:
    return {
        "files": arguments.files,
        "reading": shared.reading(arguments),
        "tuning": shared.tuning(arguments),
        "workers": arguments.workers,
        "scheduler": arguments.scheduler,
    }
