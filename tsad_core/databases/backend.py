"""The few queries that every kind of database answers, and the limit on how long one may take."""

import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from concurrent.futures import Future, wait
from dataclasses import dataclass

import numpy as np
import polars as pl

from tsad_core.databases.settings import Settings
from tsad_core.errors import TsadError

TIME, TAG, VALUE, QUALITY = "time", "tag", "value", "quality"


def microseconds(times: pl.Series) -> np.ndarray:
    return times.to_numpy().view(np.int64)


@dataclass(frozen=True)
class Selection:
    tags: tuple[str, ...] | None = None  # None for all
    machine: str | None = None


class Backend(ABC):
    """Times are microseconds since 1970: in UTC if the database's times have a zone, and by its own clock if not."""

    long = True  # whether `rows` gives TIME, TAG and VALUE, and not TIME and a column for each tag

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._timeouts, self._resting_until = 0, 0.0

    @abstractmethod
    def has_zone(self) -> bool | None:
        """None while there is no row to tell by."""

    @abstractmethod
    def tags(self, machine: str | None) -> list[str]: ...

    @abstractmethod
    def machines(self) -> list[str]: ...

    @abstractmethod
    def first(self, selection: Selection, start: int | None) -> int | None:
        """A time from `start` on before which there is no reading; None if there is none at all."""

    @abstractmethod
    def last(self, selection: Selection, stop: int) -> int | None:
        """The time of the last reading before `stop`."""

    @abstractmethod
    def rows(self, selection: Selection, start: int, stop: int) -> pl.DataFrame:
        """The readings from `start` to just before `stop`, in any order."""

    @abstractmethod
    def close(self) -> None:
        """Drop the connections. The next query makes a new one."""

    def _ask[Answer](self, query: Callable[[], Answer]) -> Answer:
        """No driver's timeout covers a server that stops with its connections open, so the query gets a thread."""
        settings, answer = self.settings, Future[Answer]()

        def ask() -> None:
            try:
                answer.set_result(query())
            except BaseException as error:
                answer.set_exception(error)

        if time.monotonic() >= self._resting_until:
            threading.Thread(target=ask, daemon=True).start()
            self._timeouts = 0 if wait([answer], settings.seconds_allowed).done else self._timeouts + 1
            if self._timeouts > 1:  # or each of a plant's machines would wait its turn
                self._resting_until = time.monotonic() + settings.seconds_allowed
        if not answer.done():
            raise self._refusal(f"did not answer within {settings.timeout}. Check the server, or raise its timeout.")
        if (error := answer.exception()) is None:
            return answer.result()
        self.close()
        cause = str(getattr(error, "orig", None) or error).strip().partition("\n")[0] or type(error).__name__
        raise self._refusal(f"could not be read: {settings.without_secrets(cause)[:400].rstrip('.')}.")

    def _refusal(self, problem: str) -> TsadError:
        return TsadError(f"The source '{self.settings.name}' {problem}")
