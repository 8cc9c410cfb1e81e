"""The pieces that a source gives, as one Dataset."""

from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from tsad_core.dataset import Dataset
from tsad_core.errors import TsadError
from tsad_core.prepare import timeline


def resampled(pieces: Iterator[Dataset], step: int) -> Iterator[Dataset]:
    """The last step's rows wait for the next piece, which may have more of them."""
    waiting: list[Dataset] = []
    for piece in pieces:
        rows = end_to_end([*waiting, piece])
        means = timeline.resample(rows, step)
        waiting = [rows.take(rows.frame.index >= means.frame.index[-1])]
        yield means.take(slice(-1))
    yield from (timeline.resample(rows, step) for rows in waiting)


def end_to_end(pieces: list[Dataset]) -> Dataset:
    frame = pd.concat([piece.frame for piece in pieces])
    states: dict[str, dict[str, float]] = {}
    for name, words in (item for piece in pieces for item in piece.states.items()):
        states[name] = states.get(name, {}) | words

    def beside(name: str) -> pd.DataFrame | None:
        parts = [part for piece in pieces if (part := getattr(piece, name)) is not None]
        return pd.concat(parts).reindex(frame.index) if parts else None

    return replace(
        pieces[-1],
        frame=frame,
        labels=beside("labels"),
        units={name: unit for piece in pieces for name, unit in piece.units.items()},
        notes=tuple(dict.fromkeys(note for piece in pieces for note in piece.notes)),
        states=states,
        out_of_range=None if (flags := beside("out_of_range")) is None else flags.fillna(0).astype("int8"),
    )


def continued(earlier: Dataset, newer: Dataset) -> Dataset:
    """The earlier last row is taken anew, as its time or step may have been unfinished."""
    old, new = earlier.frame.index, newer.frame.index
    if (old.tz is None) != (new.tz is None):
        raise TsadError("The earlier rows and the newer ones differ in having a time zone. Fetch them all again.")
    old = old.tz_convert(new.tz) if new.tz else old
    newer = newer.take(new >= old[-1])
    kept = len(old) - int(old[-1] in new)
    return end_to_end([earlier.take(slice(kept), old[:kept]), newer])
