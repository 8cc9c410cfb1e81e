"""The `tsad fetch` command."""

import argparse
from pathlib import Path

import tsad_core as tsad
from tsad_app.commands.terminal import progress_bar, say
from tsad_core.databases import named_source
from tsad_core.exports import write_snapshot
from tsad_core.ingest import NONE

_ENDINGS = (".parquet", ".csv", ".xlsx")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("sources", type=Path, metavar="SOURCES.toml", help="the file that names the sources")
    parser.add_argument("source", metavar="NAME", help="the source, as in [sources.NAME]")
    what = parser.add_mutually_exclusive_group(required=True)
    what.add_argument("-o", "--output", type=Path, metavar="FILE", help=f"the file to write: {', '.join(_ENDINGS)}")
    what.add_argument("--list", nargs="?", const="", metavar="TEXT", help="only list the tags, or those with this text")
    what.add_argument("--machines", action="store_true", help="only list the machines")
    parser.add_argument("--machine", metavar="ID", help="the machine, in a source that holds several")
    parser.add_argument("--tag", action="append", metavar="TAG", help="a tag to fetch; repeat it (default: all)")
    parser.add_argument("--since", metavar="TIME", help='the first time, such as 2025-03-11 or "2025-03-11 08:00"')
    parser.add_argument("--until", metavar="TIME", help="the last time (default: the newest)")
    parser.add_argument("--step", metavar="TIME", help="take means over this long, such as 10min")
    parser.add_argument("--newer", action="store_true", help="keep the rows that FILE has, and add those after them")


def run(arguments: argparse.Namespace) -> None:
    database, output = named_source(arguments.sources, arguments.source), arguments.output
    if output is None:
        names = database.machines() if arguments.machines else database.tags(arguments.machine)
        print(*(name for name in names if (arguments.list or "").casefold() in name.casefold()), sep="\n")
        return
    if output.suffix.lower() not in _ENDINGS or not output.parent.is_dir():
        raise tsad.TsadError(f"Cannot write {output}: give a {' or '.join(_ENDINGS)} file in a folder that exists.")
    earlier = tsad.read(output, tag=NONE, id=NONE) if arguments.newer and output.exists() else None
    query = {name: getattr(arguments, name) for name in ("machine", "since", "until", "step")}
    with progress_bar("Connecting") as progress:
        data = database.read(arguments.tag, **query, earlier=earlier, progress=progress)
    say(data.notes)
    write_snapshot(data, output)
    print(f"{data}\nSaved {output}")
