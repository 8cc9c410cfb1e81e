"""Read next week's file as last week's was read, or as a model's healthy data was.

Choices carry over only with the same sensors and layout.
"""

from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import takewhile
from pathlib import Path
from typing import Any

from tsad_core.dataset import Dataset
from tsad_core.errors import TsadError
from tsad_core.ingest import carry_over
from tsad_core.prepare.names import positions
from tsad_core.storage.archive import read_archive
from tsad_core.storage.store import digest
from tsad_core.workspace.datasets import Datasets
from tsad_core.workspace.root import Workspace

type Export = dict[str, Any]  # its "sensors", and the "choices" that it is read with

_DOCUMENT, _MODELS_EXPORT = "export", "model export"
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


def take_on_model_choices(workspace: Workspace, id: str, model: str) -> None:
    """From now on, read the dataset as `tsad score` would with this model. The user's own overrides stand.

    A file or model that won't open is left as it is, for whoever needs it to say so.
    """
    datasets = workspace.datasets
    with suppress(TsadError):
        export = _export_of(workspace.models.path(model))
        if datasets.document(id, _MODELS_EXPORT) != digest(export):
            if _may_differ(datasets, id, export):
                _read_as(datasets, id, export)
            datasets.update_document(id, _MODELS_EXPORT, lambda _: digest(export))


def has_sensors_of(workspace: Workspace, id: str, model: str) -> bool:
    """Whether the dataset is of the model's machine, to judge by its sensors."""
    with suppress(TsadError):
        return _has(workspace.datasets.load(id), _export_of(workspace.models.path(model))["sensors"])
    return False


@lru_cache(32)
def _export_of(model_file: Path) -> Export:
    """Without building the model, whose libraries take seconds to import. Tuning changes none of this."""
    return read_archive(
        model_file,
        "model",
        lambda state: {"sensors": state["preparation"]["sensors"], "choices": state["provenance"]["reading"]},
    )


def _may_differ(datasets: Datasets, id: str, export: Export) -> bool:
    """Spares a second reading of the whole file where it could change nothing."""
    entry, choices = datasets.entry(id), export["choices"]
    try:
        data = datasets.load(id)
    except TsadError:
        return entry.remembered != choices
    if not _has(data, export["sensors"]):
        return "corrections" in choices  # made by hand, they may bring the sensors to light
    if entry.remembered:
        return entry.remembered != choices
    return any(data.options.get(name) != choices[name] for name in choices.keys() - {*entry.options, "corrections"})


def _recalling(datasets: Datasets, id: str) -> Dataset:
    exports = [export for entry in datasets.all() if (export := datasets.document(entry.id, _DOCUMENT))]
    with suppress(TsadError):  # a file that can't be read alone may yet be read with an earlier one's choices
        plain = datasets.load(id)
        alike = (export for export in exports if _has(plain, export["sensors"]))
        exports = list(takewhile(lambda export: not export["choices"].items() <= plain.options.items(), alike))
    distinct = {digest(export): export for export in exports}
    for export in list(distinct.values())[:_MOST_TRIES]:
        if _read_as(datasets, id, export, same=_LAYOUT):
            break
    return datasets.load(id)


def _read_as(datasets: Datasets, id: str, export: Export, same: Sequence[str] = ()) -> bool:
    """Keep the export's choices if they bring its sensors, and the `same` options hold."""
    before = datasets.entry(id)
    datasets.change(id, remembered=export["choices"])
    with suppress(TsadError):
        data = datasets.load(id)
        if _has(data, export["sensors"]) and all(data.options.get(o) == export["choices"].get(o) for o in same):
            if "machine" in data.options:  # a dataset's documents are kept by the machine in its own options
                datasets.change(id, options=before.options | {name: data.options[name] for name in ("id", "machine")})
            return True
    datasets.change(id, remembered=before.remembered)
    return False


def _has(data: Dataset, sensors: Sequence[str]) -> bool:
    return sum(at >= 0 for at in positions(sensors, data.sensors)) >= _SAME_EXPORT * len(sensors)
