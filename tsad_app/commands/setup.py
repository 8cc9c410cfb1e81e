"""The `tsad setup` command."""

import argparse
from dataclasses import fields
from pathlib import Path

import tsad_core as tsad
from tsad_app import recipes
from tsad_app.commands import arguments as shared
from tsad_app.commands.terminal import progress_bar, say
from tsad_core.api import fit_tuned
from tsad_core.prepare import Plan, read_period
from tsad_core.storage import replacing

_NOTHING: dict[str, object] = {"off": None, "drivers": [], "exclude": []}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    shared.add_files(parser)
    parser.add_argument(
        "-o", "--output", type=Path, metavar="MODEL", help="accept it, train, and write this model file"
    )
    parser.add_argument("--picture", type=Path, metavar="FILE.html", help="write a chart of the proposal")
    parser.add_argument(
        "--without", choices=_NOTHING, action="append", default=[], help="propose nothing for this part"
    )
    shared.add_training(parser)
    shared.add_reading(parser)


def run(arguments: argparse.Namespace) -> None:
    shared.check_outputs(arguments, [arguments.output, arguments.picture], [*arguments.files, arguments.prior])
    keywords, reading = shared.training_keywords(arguments), shared.reading(arguments)
    data = tsad.read(arguments.files, **reading)
    say(data.notes)
    parts = {item.name: keywords.pop(item.name) for item in fields(Plan) if item.name in keywords}
    parts |= {name: [read_period(span, data) for span in parts[name]] for name in ("ranges", "exclude")}
    given = {name: value for name, value in parts.items() if value or name == "screen"}
    proposal = tsad.propose(data, **{name: _NOTHING[name] for name in arguments.without} | given)
    print(proposal)
    if arguments.picture:
        with replacing(arguments.picture) as draft:
            proposal.figure().write_html(draft, config={"showSendToCloud": False})
    keywords = {name: value for name, value in keywords.items() if value is not None} | proposal.keywords
    if arguments.output is None:
        command = recipes.training(recipes.Files(list(map(str, arguments.files)), reading), keywords).command
        print(f"\nTo accept it, add -o MODEL. To change it, edit and run:\n{command}")
        return
    with progress_bar("Preparing") as progress:
        monitor = fit_tuned(data, {}, progress=progress, **keywords)
    monitor.save(arguments.output)
    print(f"\n{monitor}\nSaved {arguments.output}\n\nIn this file: {monitor.score(data)}")
