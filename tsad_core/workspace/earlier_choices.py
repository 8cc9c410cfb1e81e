"""Read next week's file as last week's was read. Choices carry over only with the same sensors and layout."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import takewhile

from tsad_core.dataset import Dataset
from tsad_core.errors import TsadError
from tsad_core.ingest import carry_over
from tsad_core.prepare.names import positions
from tsad_core.storage.store import digest
from tsad_core.workspace.datasets import Datasets

_DOCUMENT = "export"
_SAME_EXPORT = 0.8  # share of the earlier file's sensors
_LAYOUT = ("sheet", "time", "tag", "value", "id")
_MOST_TRIES = 4  # each is a reading of the whole file


def load_with_earlier_choices(datasets: Datasets, id: str) -> Dataset:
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
    with suppress(TsadError):  # a file that can't be read alone may yet be read with an earlier one's choices
        plain = datasets.load(id)
        alike = (export for export in exports if _has(plain, export["sensors"]))
        exports = list(takewhile(lambda export: not export["choices"].items() <= plain.options.items(), alike))
    distinct = {digest(export): export for export in exports}
    for export in list(distinct.values())[:_MOST_TRIES]:
        datasets.change(id, remembered=export["choices"])
        with suppress(TsadError):
            data = datasets.load(id)
            if _has(data, export["sensors"]) and all(data.options.get(r) == export["choices"].get(r) for r in _LAYOUT):
                if "machine" in data.options:  # a dataset's documents are kept by the machine in its own options
                    datasets.change(id, options={name: data.options[name] for name in ("id", "machine")})
                return data
        datasets.change(id, remembered={})
    return datasets.load(id)


def _has(data: Dataset, sensors: Sequence[str]) -> bool:
    return sum(at >= 0 for at in positions(sensors, data.sensors)) >= _SAME_EXPORT * len(sensors)
