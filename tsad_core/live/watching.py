"""A runner on a growing file, which keeps its place in a file of its own."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from tsad_core.engine import Stream
from tsad_core.errors import Damaged, TsadError
from tsad_core.ingest import FileTail
from tsad_core.live.runner import Runner
from tsad_core.storage.archive import read_archive, write_archive
from tsad_core.storage.files import replacing


class Watch:
    """`fresh` is the stream to start with if `saved` does not exist yet. `reading` are options of `tsad.read`."""

    def __init__(self, fresh: Stream, file: Path, saved: Path, reading: dict[str, Any], patience: float | None) -> None:
        self._file, self._saved = str(file.absolute()), saved
        stream, state = self._resumed(fresh) if saved.exists() else (fresh, {})
        cursor = state.get("cursor") or state.get("follower")  # as format 1 called it
        source = FileTail(file, fresh.monitor.provenance.reading, cursor=cursor, **reading)
        self.runner = Runner(stream, source, patience)
        if "heard" in state:
            self.runner.restore(state)

    @contextmanager
    def moving_on(self) -> Iterator[None]:
        """Save the runner's place, if the block succeeds. Tell of findings inside it, and none can be lost."""
        with replacing(self._saved) as draft:
            write_archive(draft, "watch", {"file": self._file} | self.runner.state())
            yield

    def _resumed(self, fresh: Stream) -> tuple[Stream, dict[str, Any]]:
        def build(state: dict[str, Any]) -> tuple[Stream, dict[str, Any]]:
            if state["file"] != self._file:
                raise TsadError(f"It was kept for {state['file']}.")
            stream = Stream.from_state(state["stream"], fresh.monitor)
            if bool(stream.engine.learner) != bool(fresh.engine.learner):
                raise TsadError("It was kept with another choice of --learn.")
            return stream, state

        try:
            return read_archive(self._saved, "watch", build)
        except TsadError as error:
            cause = "It is damaged" if isinstance(error, Damaged) else str(error).partition(". ")[0].removesuffix(".")
            remedy = "Delete it to start over, or give --state."
            raise TsadError(f"Cannot go on from {self._saved}. {cause}. {remedy}") from error


@contextmanager
def watching_alone(saved: Path) -> Iterator[None]:
    try:
        lock = FileLock(f"{saved}.lock").acquire(blocking=False)
    except Timeout as error:
        raise TsadError(f"Another `tsad watch` is using {saved}. Stop it, or give another --state.") from error
    except OSError as error:
        raise TsadError(f"Could not write {saved}: {error.strerror}. Give another --state.") from error
    with lock:
        yield
