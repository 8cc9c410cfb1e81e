"""The `tsad service` command."""

import argparse
import logging
import os
import signal
import threading
from pathlib import Path

from tsad_app.locations import DEFAULT_WORKSPACE
from tsad_core import TsadError
from tsad_core.service import Config, Overview, Service
from tsad_core.workspace import Workspace

_SOME_FAILED = 3


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="PLANT.toml", help="the sources, machines and recipients")
    parser.add_argument(
        "--workspace", metavar="DIR", default=argparse.SUPPRESS, help=f"for the findings (default: {DEFAULT_WORKSPACE})"
    )
    instead = parser.add_mutually_exclusive_group()
    instead.add_argument("--once", action="store_true", help="catch up, send the messages and stop")
    instead.add_argument("--check", action="store_true", help="say whether a running service monitors every machine")
    instead.add_argument("--test-message", action="store_true", help="send each recipient a test message")


def run(arguments: argparse.Namespace) -> int:
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    logging.getLogger("tsad").setLevel(logging.INFO)
    folder = Workspace(arguments.workspace or os.environ.get("TSAD_WORKSPACE") or DEFAULT_WORKSPACE).root
    if arguments.check:
        problems = Overview(folder).problems()
        print(*problems or ["Every machine is monitored."], sep="\n")
        return _SOME_FAILED * bool(problems)
    service = Service(Config.read(arguments.file), folder)
    if arguments.test_message:
        if (failed := service.send_test()) or not service.recipients:
            raise TsadError(f"No test message was taken by {', '.join(failed) or 'anyone: no machine has a notify'}.")
        print("Each recipient has taken a test message.")
    elif arguments.once:
        return 0 if service.run_once() else _SOME_FAILED
    else:
        stop = threading.Event()
        for kind in (signal.SIGINT, signal.SIGTERM):
            signal.signal(kind, lambda *_: stop.set())
        service.run(stop)
    return 0
