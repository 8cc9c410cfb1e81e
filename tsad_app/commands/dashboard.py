"""`tsad` without a command, which opens the dashboard."""

import argparse
import os

lazy from streamlit.web import cli

lazy from tsad_app import locations
lazy from tsad_core import TsadError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    dashboard = parser.add_argument_group("the dashboard")
    dashboard.add_argument(
        "--port", type=int, metavar="N", help="the port to listen on (default: the first free one from 8501)"
    )
    dashboard.add_argument("--no-browser", action="store_true", help="don't open a browser")
    dashboard.add_argument(
        "--workspace", metavar="DIR", help="where data and models are kept (default: ~/tsad-workspace)"
    )
    dashboard.add_argument(
        "--folder",
        dest="folders",
        nargs="+",
        action="extend",
        metavar="DIR",
        help="let the dashboard open files in these folders, without an upload",
    )
    dashboard.add_argument(
        "--sources", dest="sources_file", metavar="FILE.toml", help="let the dashboard read the databases in this file"
    )
    dashboard.add_argument(
        "--host",
        default="127.0.0.1",
        metavar="ADDRESS",
        help="the address to listen on (default: 127.0.0.1); beyond this computer, users sign in",
    )


def run(arguments: argparse.Namespace) -> None:
    if arguments.port is not None and not 0 <= arguments.port < 2**16:
        raise TsadError(f"The port must be from 0 to 65535, not {arguments.port}.")
    if arguments.workspace:
        os.environ["TSAD_WORKSPACE"] = arguments.workspace
    if arguments.folders:
        os.environ["TSAD_FOLDERS"] = os.pathsep.join(arguments.folders)
    if arguments.sources_file:
        os.environ["TSAD_SOURCES"] = arguments.sources_file
    locations.databases()  # a file or folder that won't do is refused here, in plain words
    locations.workspace()
    options = [f"--server.address={arguments.host}"]
    options += [] if arguments.port is None else [f"--server.port={arguments.port}"]
    options += ["--server.headless=true"] if arguments.no_browser else []
    try:
        cli.main(["run", str(locations.SITE / "app.py"), *options], standalone_mode=False)
    except OSError as error:
        raise TsadError(f"Could not listen on {arguments.host}: {error.strerror}. Check --host.") from error
