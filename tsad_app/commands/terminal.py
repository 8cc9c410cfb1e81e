"""What commands print while they work. It goes to standard error, which leaves standard output for results."""

import signal
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from tqdm import tqdm

from tsad_core.progress import Progress


@contextmanager
def progress_bar(stage: str) -> Iterator[Callable[[Progress], None]]:
    layout = "{desc}: {percentage:3.0f}%|{bar}| {elapsed}, {remaining} left{postfix}"
    pause = 0.1 if sys.stderr.isatty() else 5
    with tqdm(desc=stage, total=1.0, bar_format=layout, mininterval=pause, leave=False) as bar:

        def show(progress: Progress) -> None:
            bar.set_description_str(progress.stage, refresh=False)
            if progress.loss is not None:
                bar.set_postfix_str(f"loss {progress.loss:.3g}", refresh=False)
            bar.update(max(0, min(progress.done, 1) - bar.n))

        yield show
        show(Progress("Done", 1))
        bar.leave = True  # a bar that an error cut short is wiped


def say(lines: Iterable[str]) -> None:
    for line in lines:
        print(line, file=sys.stderr)


@contextmanager
def deferred_signals() -> Iterator[list[int]]:
    received: list[int] = []
    before = {
        kind: signal.signal(kind, lambda got, _: received.append(got)) for kind in (signal.SIGINT, signal.SIGTERM)
    }
    try:
        yield received
    finally:
        for kind, handler in before.items():
            signal.signal(kind, handler)
