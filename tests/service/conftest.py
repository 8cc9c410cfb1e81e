"""A plant on disk, and a mail server and a webhook on this computer."""

import json
import socket
import threading
from email import message_from_bytes, policy
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from aiosmtpd.controller import Controller

import tsad_core as tsad
from tests.plants import plant
from tsad_core.service import Config, Overview, Service


class Hook(ThreadingHTTPServer):
    def __init__(self):
        self.taken, self.status = [], 200
        super().__init__(("127.0.0.1", 0), HookHandler)
        self.url = f"json://127.0.0.1:{self.server_port}/hook"

    @property
    def titles(self):
        return [message["title"] for message in self.taken]


class HookHandler(BaseHTTPRequestHandler):
    def do_POST(self):
        message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.taken += [message] * (self.server.status == 200)
        self.send_response(self.server.status)
        self.end_headers()

    def log_message(self, *_):
        pass


class Mail:
    def __init__(self):
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.taken, self.answer = [], "250 OK"
        self.url = f"mailto://127.0.0.1:{self.port}?from=tsad@example.com&to=shift@example.com"

    async def handle_DATA(self, server, session, envelope):
        self.taken += [message_from_bytes(envelope.content, policy=policy.default)] * self.answer.startswith("250")
        return self.answer


@pytest.fixture
def hook():
    with Hook() as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def mail():
    box = Mail()
    controller = Controller(box, "127.0.0.1", box.port, server_hostname="localhost", ready_timeout=60)
    controller.start()
    yield box
    controller.stop()


@pytest.fixture(scope="session")
def monitor():
    return tsad.fit(plant(3000), "pca").tuned(threshold=8)


class Site:
    """Machines that each write a CSV file."""

    def __init__(self, folder, monitor, hook):
        self.folder, self.file, self.overview = folder, folder / "plant.toml", Overview(folder)
        monitor.save(folder / "pump.tsad")
        self.configure(["pump"], hook.url)

    def configure(self, machines, *urls, since="2020-01-01T00:00:00", service=""):
        tables = (
            f'[machines."{name}"]\nmodel = "pump.tsad"\nfile = "{name}.csv"\nsince = {since}\n' for name in machines
        )
        self.file.write_text(f"[service]\nnotify = {json.dumps(urls)}\n{service}\n" + "".join(tables), "utf-8")

    def write(self, rows, machine="pump"):
        path = self.folder / f"{machine}.csv"
        rows.to_csv(path, mode="a", header=not path.exists())

    def service(self):
        return Service(Config.read(self.file), self.folder)

    def once(self):
        return self.service().run_once()

    def findings(self):
        return sorted([*self.overview.findings(), *self.overview.findings(ended=1000)], key=lambda one: one.number)


@pytest.fixture
def site(tmp_path, monitor, hook):
    return Site(tmp_path, monitor, hook)
