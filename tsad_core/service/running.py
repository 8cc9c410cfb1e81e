"""The service: a thread for each source and each recipient, so that one that hangs holds up no other."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from filelock import FileLock, Timeout

from tsad_core.errors import TsadError
from tsad_core.service.config import Config
from tsad_core.service.machine import Machine
from tsad_core.service.outbox import Recipient
from tsad_core.service.store import Store

log = logging.getLogger("tsad.service")

BEAT_SECONDS = 5
_SEND_SECONDS = 1
_STOP_SECONDS = 10  # for threads to finish their step; one that is cut short loses nothing


class Service:
    """Watches the machines of a TOML file, and keeps their findings in `folder`.

    Example:
        Service(Config.read(Path("plant.toml")), workspace.root).run_once()
    """

    def __init__(self, config: Config, folder: Path) -> None:
        self.config, self.store, self._folder = config, Store(folder), folder
        self.machines = [Machine(one, self.store, config.keep) for one in config.machines.values()]
        self.recipients: dict[str, Recipient] = {}
        for machine in config.machines.values():
            for at, url in enumerate(machine.notify):
                if url not in self.recipients:
                    label = f"notify URL {at + 1} of [machines.{machine.name}]"
                    self.recipients[url] = Recipient(url, label, config.dashboard)
                self.recipients[url].names.append((machine.name, at))
        self._told_of_full_disk = False

    def run(self, stop: threading.Event) -> None:
        """Until `stop` is set."""
        with self.alone():
            work: list[tuple[Callable[[], bool | None], float]]
            work = [(partial(_round, machines), self.config.every) for machines in self._by_source()]
            work += [(partial(self._deliver, one), _SEND_SECONDS) for one in self.recipients.values()]
            threads = [threading.Thread(target=_repeat, args=[*one, stop], daemon=True) for one in work]
            for thread in threads:
                thread.start()
            log.info("Watching %d machines, every %g s.", len(self.machines), self.config.every)
            _repeat(self._beat, BEAT_SECONDS, stop)
            deadline = time.monotonic() + _STOP_SECONDS
            for thread in threads:
                thread.join(max(0, deadline - time.monotonic()))

    def run_once(self) -> bool:
        """Catch up, and send what there is to send. Says whether every machine was read and every message sent."""

        def catch_up(machines: list[Machine]) -> None:
            while _round(machines):
                self._beat()

        with self.alone(), ThreadPoolExecutor() as pool:
            list(pool.map(catch_up, self._by_source()))
            self._beat()
            sent = list(pool.map(lambda one: one.deliver(self.store, at_once=True), self.recipients.values()))
        return all(sent) and not any(machine.failure for machine in self.machines)

    def send_test(self) -> list[str]:
        """Send each recipient a test message. Gives those that did not take it."""
        body = f"This is a test of the messages from tsad. Findings will be at {self.config.dashboard}/live"
        return [one.label for one in self.recipients.values() if not one.send("tsad: Test message", body)]

    @contextmanager
    def alone(self) -> Iterator[None]:
        """Hold the workspace, and bring its list of machines and its outbox into line with the file."""
        try:
            lock = FileLock(self._folder / "service.lock").acquire(blocking=False)
        except Timeout as error:
            raise TsadError(f"Another `tsad service` is using {self._folder}. Stop it, or give --workspace.") from error
        with lock:
            with self.store.transaction() as connection:
                connection.execute("UPDATE machines SET watched = 0")
                for name, one in self.config.machines.items():
                    connection.execute(
                        "INSERT INTO machines (name) VALUES (?) ON CONFLICT DO UPDATE SET watched = 1", [name]
                    )
                    moved = "UPDATE outbox SET recipient = min(recipient, ?) WHERE machine = ?"
                    connection.execute(moved, [max(len(one.notify) - 1, 0), name])
            yield

    def _by_source(self) -> list[list[Machine]]:
        """Files in one folder hang together, as on a network drive."""
        groups: dict[object, list[Machine]] = {}
        for machine in self.machines:
            source = machine.config.source
            groups.setdefault(source.parent if isinstance(source, Path) else source.name, []).append(machine)
        return list(groups.values())

    def _deliver(self, recipient: Recipient) -> None:
        recipient.deliver(self.store)

    def _beat(self) -> None:
        """With no room for the outbox, that news alone goes out directly."""
        try:
            with self.store.transaction() as connection:
                connection.execute("INSERT OR REPLACE INTO service VALUES (1, ?, ?)", [time.time(), self.config.every])
            self._told_of_full_disk = False
        except TsadError as error:
            if not self._told_of_full_disk:
                log.error("%s", error)
                body = f"No machine is monitored. {error} The service will catch up once it can."
                told = [one.send("tsad: Not monitoring", body, "failure") for one in self.recipients.values()]
                self._told_of_full_disk = any(told) or not told


def _round(machines: list[Machine]) -> bool:
    """A turn for each. Says whether any has more rows waiting."""
    return any([machine.turn() for machine in machines])  # noqa: C419 - none may be skipped


def _repeat(work: Callable[[], bool | None], seconds: float, stop: threading.Event) -> None:
    """So often, or at once while `work` says that there is more to do."""
    while not stop.is_set():
        began, more = time.monotonic(), False
        try:
            more = bool(work())
        except Exception:
            log.exception("A step of the service failed. It will be tried again.")
        stop.wait(0 if more else began + seconds - time.monotonic())
