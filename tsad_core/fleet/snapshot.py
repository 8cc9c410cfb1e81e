"""A copy of a machine's data among its results, so that the dashboard needs nothing outside that folder."""

from pathlib import Path
from typing import Any

from tsad_core.dataset import Dataset
from tsad_core.exports import row_table
from tsad_core.ingest.options import NONE
from tsad_core.storage.files import replacing


def write_snapshot(data: Dataset, path: Path) -> dict[str, Any]:
    """Write a Parquet file, and give the reading options that bring the same data back."""
    table = row_table(data.frame) if data.has_time else data.frame.reset_index(drop=True)
    options: dict[str, Any] = {"time": [table.columns[0] if data.has_time else NONE], "tag": NONE}
    for role, series in (("label", data.labels), ("id", data.runs)):
        name = role
        while name in table:
            name += "_"
        options[role] = NONE if series is None else name
        if series is not None:
            table[name] = series.array
    with replacing(path) as draft:
        table.to_parquet(draft, index=False)
    return options | ({} if data.runs is None else {"runs": True})
