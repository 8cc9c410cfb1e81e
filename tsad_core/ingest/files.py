"""Read whole files."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from tsad_core.dataset import Dataset
from tsad_core.errors import TsadError
from tsad_core.ingest.assembly.assembler import Assembler
from tsad_core.ingest.assembly.joining import joined
from tsad_core.ingest.assembly.label_files import LabelsFile
from tsad_core.ingest.formats.opening import Opener, files_in, whole_table
from tsad_core.ingest.limits import check_limit
from tsad_core.ingest.options import Choices, Question, Remembered

type Paths = str | Path | Sequence[str | Path]


def read(source: Paths, remembered: Remembered = None, **overrides: Any) -> Dataset:
    """Read a file, or several files of one machine joined in time.

    `overrides` are any of `OPTIONS`. `remembered` are an earlier file's options: they settle what this one leaves
    open, and those that were set by hand beat any guess. What stays ambiguous raises a `Question`, and a file that
    can't be read a `TsadError`.

    >>> data = read("plant_faults.csv", time_zone="Europe/Berlin")  # doctest: +SKIP
    """
    choices = Choices(overrides, remembered)
    try:
        return _read(source, choices)
    except Question as question:
        for answer in question.answers.values():
            if "drop" in answer:  # or answering would bring back what an earlier answer left out
                answer["drop"] = [*(choices.preferred("drop") or ()), *answer["drop"]]
        raise


def _read(source: Paths, choices: Choices) -> Dataset:
    paths = source if isinstance(source, list | tuple) else [source]
    files = [file for path in paths for file in files_in(path)]  # type: ignore[arg-type]
    if not files:
        raise TsadError("The list of files is empty. Give at least one path.")
    labels = LabelsFile(choices.given["labels_file"]) if "labels_file" in choices.given else None
    if len(files) == 1:
        data = Assembler(choices).dataset(whole_table(files[0], choices), labels if labels and labels.by_row else None)
    elif labels and labels.by_row:
        raise TsadError("One label for each row needs a single data file. Give the faults' start and end times.")
    else:
        data = joined(_read_each(files, choices))
    if labels is None or labels.by_row:
        return data
    choices.made, choices.notes = data.options, list(data.notes)
    values = pd.Series(labels.for_index(data.frame.index, choices), data.frame.index, name="label")
    return replace(data, labels=values, notes=tuple(choices.notes))


def _read_each(files: list[Opener], choices: Choices) -> list[Dataset]:
    """A file that raises a question is tried again, with what the others have shown about dates and decimals."""
    parts: dict[int, Dataset] = {}
    hints = dict(choices.hints)
    for last_try in (False, True):
        for number, file in enumerate(files, 1):
            if number in parts:
                continue
            own = Choices(choices.given, hints)
            try:
                parts[number] = Assembler(own).dataset(whole_table(file, own))
            except Question as question:
                if last_try:
                    raise Question(f"File {number}: {question}", question.option, question.answers) from question
            except TsadError as error:
                raise TsadError(f"File {number}: {error}") from error
            hints |= {name: own.made[name] for name in ("day_first", "decimal", "states") if name in own.made}
            check_limit("cells", sum(part.frame.size for part in parts.values()))
    return [parts[number] for number in sorted(parts)]


def split_machines(source: Paths, remembered: Remembered = None, **overrides: Any) -> Iterator[tuple[str, Dataset]]:
    """Each ID of a file with its own Dataset, from a single reading. The arguments are those of `read`.

    >>> machines = dict(split_machines("fleet.csv"))  # doctest: +SKIP
    """
    data = read(source, remembered, **overrides | {"runs": True})
    assert data.runs is not None
    options = {name: value for name, value in data.options.items() if name != "runs"}
    starts = np.flatnonzero(np.diff(pd.factorize(data.runs)[0], prepend=-1))
    for start, stop in zip(starts, [*starts[1:], len(data)], strict=True):
        machine, own = str(data.runs.iloc[start]), data.take(slice(start, stop))
        own = own.take(slice(None), None if data.has_time else pd.RangeIndex(len(own)))
        frame = own.frame.dropna(axis=1, how="all") if "tag" in options else own.frame
        yield machine, replace(own, frame=frame, runs=None, options=options | {"machine": machine})
