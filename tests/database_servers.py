"""Real PostgreSQL and Prometheus servers on loopback ports, which a test can stop, freeze and start again."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

import psutil
import psycopg
import pytest
import requests
from sqlalchemy import NullPool, create_engine

from tests.servers import wait_for


def installed(program, *folders):
    """A test is skipped without the program, except in CI."""
    path = shutil.which(program, path=os.pathsep.join([os.environ["PATH"], *map(str, folders)]))
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{program} is not installed")
    return Path(path).resolve()


class DatabaseServer:
    user = None

    def __init__(self):
        self.folder, self.process = Path(tempfile.mkdtemp()), None
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]

    def start(self):
        """Also after `stop`, with the same data and port."""
        with (self.folder / "log.txt").open("ab") as log:
            self.process = subprocess.Popen(self.command, stdout=log, stderr=log, cwd=self.folder, user=self.user)
        wait_for(lambda: self.process.poll() is not None or self.answers())
        assert self.process.poll() is None, (self.folder / "log.txt").read_text()

    def stop(self):
        """At once, as in a crash: connections are cut."""
        if self.process and self.process.poll() is None:
            self.thaw()
            self.process.send_signal(self.crash)
            self.process.wait()

    def freeze(self):
        """Connections stay open, and nothing answers."""
        self._signal_all(signal.SIGSTOP)

    def thaw(self):
        self._signal_all(signal.SIGCONT)

    def _signal_all(self, number):
        server = psutil.Process(self.process.pid)
        for process in (server, *server.children()):
            with suppress(psutil.NoSuchProcess):
                process.send_signal(number)

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *error):
        self.stop()
        shutil.rmtree(self.folder)


class Postgres(DatabaseServer):
    """`url` has the password, and `engine` may write: `frame.to_sql("readings", postgres.engine, index=False)`."""

    password = "swordfish-4711"
    crash = signal.SIGQUIT
    user = "nobody" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root

    def __init__(self):
        programs = installed("initdb", *Path("/usr/lib/postgresql").glob("*/bin")).parent
        super().__init__()
        if self.user:
            shutil.chown(self.folder, self.user)
        (self.folder / "password").write_text(self.password)
        options = ["-Ddata", "-Uplant", "--pwfile=password", "-Ascram-sha-256", "-EUTF8", "--no-locale", "--no-sync"]
        subprocess.run(
            [programs / "initdb", *options], cwd=self.folder, user=self.user, check=True, capture_output=True
        )
        self.command = [programs / "postgres", "-Ddata", "-h127.0.0.1", f"-p{self.port}", "-k", "", "-F"]
        self.url = f"postgresql://plant:{self.password}@127.0.0.1:{self.port}/postgres"
        self.engine = create_engine(self.url, poolclass=NullPool)

    def answers(self):
        with suppress(psycopg.OperationalError), psycopg.connect(self.url):
            return True


class Prometheus(DatabaseServer):
    """It holds `series`: {'name{label="value"}': a pandas Series indexed by time}. Times without a zone are UTC."""

    crash = signal.SIGKILL

    def __init__(self, series, *options):
        program, loader = installed("prometheus"), installed("promtool")
        super().__init__()
        lines = [f"{name} {value} {time.timestamp()}\n" for name in series for time, value in series[name].items()]
        (self.folder / "samples.txt").write_text("".join(lines) + "# EOF\n", encoding="utf-8")
        (self.folder / "prometheus.yml").touch()
        load = [loader, "tsdb", "create-blocks-from", "--max-block-duration=1000h", "openmetrics", "samples.txt"]
        subprocess.run(load, cwd=self.folder, check=True, capture_output=True)
        self.url = f"http://127.0.0.1:{self.port}"
        storage = ["--storage.tsdb.path=data", "--storage.tsdb.retention.time=100y", "--config.file=prometheus.yml"]
        self.command = [program, f"--web.listen-address=127.0.0.1:{self.port}", *storage, *options]

    def answers(self):
        with suppress(requests.ConnectionError):
            return requests.get(f"{self.url}/-/ready", timeout=60).ok
