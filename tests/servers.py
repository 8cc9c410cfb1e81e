"""A real dashboard server in a process of its own."""

import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path


def wait_for(condition, seconds=120):
    """The condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)
    return value


class Server:
    """`tsad` on a free port. `command` replaces it, and `environment` adds variables."""

    def __init__(self, root, *options, command=None, environment=None):
        self.root, self._folder = root, tempfile.TemporaryDirectory()
        self._log = Path(self._folder.name) / "log.txt"
        command = command or ["tsad_app.cli", "--no-browser", "--port", "0", "--workspace", root]
        with self._log.open("wb") as log:
            self.process = subprocess.Popen(
                [sys.executable, "-m", *map(str, [*command, *options])],
                stdout=log,
                stderr=log,
                cwd=self._folder.name,
                env=os.environ | {"TSAD_WORKSPACE": str(root)} | (environment or {}),
            )

    @property
    def log(self):
        return self._log.read_text()

    def __enter__(self):
        wait_for(lambda: "Workspace: " in self.log or self.process.poll() is not None)
        assert self.process.poll() is None, self.log
        self.url = re.search(r"tsad is at (\S+)", self.log)[1]
        return self

    def __exit__(self, *error):
        self.process.kill()
        self.process.wait()
        self._folder.cleanup()
