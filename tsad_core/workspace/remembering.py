"""Read next week's file as last week's was read. Choices carry over only between files with the same sensors."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from tsad_core.dataset import Dataset
from tsad_core.errors import TsadError
from tsad_core.ingest import carry_over
from tsad_core.prepare.names import positions
from tsad_core.workspace.datasets import Datasets

_DOCUMENT = "export"
_SAME_EXPORT = 0.8  # share of the earlier file's sensors
_MOST_TRIES = 4  # each is a reading of the whole file


def load_remembering(datasets: Datasets, id: str) -> Dataset:
    """As `Datasets.load`, but a new file first takes on the choices made for the latest one like it."""
    entry, known = datasets.entry(id), datasets.document(id, _DOCUMENT)
    is_new = not (known or entry.options or entry.remembered)
    data = _recalling(datasets, id) if is_new else datasets.load(id)
    export = {"sensors": data.sensors, "choices": carry_over(data.options)}
    if export != known:
        datasets.update_document(id, _DOCUMENT, lambda _: export)
    return data


def is_like(datasets: Datasets, id: str | None, data: Dataset) -> bool:
    """Whether the data has the sensors of that dataset, as far as is known without reading it."""
    export = datasets.find(id) and datasets.document(str(id), _DOCUMENT)
    return bool(export and _has(data, export["sensors"]))


def _recalling(datasets: Datasets, id: str) -> Dataset:
    exports = [export for entry in datasets.all() if (export := datasets.document(entry.id, _DOCUMENT))]
    try:
        plain = datasets.load(id)
    except TsadError:
        tried: list[dict[str, Any]] = []
        for export in exports:
            if export["choices"] not in tried and len(tried) < _MOST_TRIES:
                tried.append(export["choices"])
                alike = [other["sensors"] for other in exports if other["choices"] == export["choices"]]
                if (data := _trying(datasets, id, export["choices"], alike)) is not None:
                    return data
        raise
    export = next((export for export in exports if _has(plain, export["sensors"])), None)
    if export is None or all(plain.options.get(name) == value for name, value in export["choices"].items()):
        return plain
    hinted = _trying(datasets, id, export["choices"], [export["sensors"]])
    return plain if hinted is None else hinted


def _trying(datasets: Datasets, id: str, choices: dict[str, Any], alike: list[list[str]]) -> Dataset | None:
    """Keep these choices if, read with them, the file has one of these sets of sensors."""
    datasets.change(id, remembered=choices)
    with suppress(TsadError):
        data = datasets.load(id)
        if any(_has(data, sensors) for sensors in alike):
            if "machine" in data.options:  # a dataset's documents are kept by the machine in its own options
                datasets.change(id, options={name: data.options[name] for name in ("id", "machine")})
            return data
    datasets.change(id, remembered={})
    return None


def _has(data: Dataset, sensors: Sequence[str]) -> bool:
    return sum(at >= 0 for at in positions(sensors, data.sensors)) >= _SAME_EXPORT * len(sensors)
