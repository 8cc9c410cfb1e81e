"""How long work reports on itself, and is stopped."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

from tsad_core.errors import Cancelled


@dataclass(frozen=True)
class Progress:
    stage: str
    done: float  # of the whole job, 0 to 1
    loss: float | None = None
    held_out_loss: float | None = None


@dataclass(frozen=True)
class Reporter:
    """Passes progress on, and raises Cancelled at the next report once `cancel` returns True."""

    progress: Callable[[Progress], None] | None = None
    cancel: Callable[[], bool] | None = None
    stage: str = "Training"
    start: float = 0.0
    end: float = 1.0

    def __call__(self, done: float, loss: float | None = None, held_out_loss: float | None = None) -> None:
        if self.cancel and self.cancel():
            raise Cancelled("Cancelled. Nothing was saved.")
        if self.progress:
            self.progress(Progress(self.stage, self._overall(done), loss, held_out_loss))

    def part(self, stage: str, start: float, end: float) -> Self:
        """A reporter for the step that fills `start` to `end` of this one's work."""
        return replace(self, stage=stage, start=self._overall(start), end=self._overall(end))

    def _overall(self, done: float) -> float:
        return self.start + done * (self.end - self.start)
