"""A Dataset's readings as a file that reads back the same, wherever they first came from."""

from pathlib import Path
from typing import Any

from tsad_core.dataset import Dataset
from tsad_core.exports.tables import row_table, write_table
from tsad_core.ingest.options import NONE
from tsad_core.storage.files import replacing


def write_snapshot(data: Dataset, path: Path) -> dict[str, Any]:
    """Write Parquet, or by the name's ending CSV or Excel, and give the reading options that bring the data back."""
    table = row_table(data.frame) if data.has_time else data.frame.reset_index(drop=True)
    options: dict[str, Any] = {"time": [table.columns[0] if data.has_time else NONE], "tag": NONE}
    for name, numbers in data.states.items():
        words = table[name].map({number: word for word, number in numbers.items()})
        if words.count() == table[name].count():  # or it has numbers as well
            table[name] = words.astype("str")
            options.setdefault("states", []).append(name)
    for role, series in (("label", data.labels), ("id", data.runs)):
        name = role
        while name in table:
            name += "_"
        options[role] = NONE if series is None else name
        if series is not None:
            table[name] = series.array
    if path.suffix.lower() == ".parquet":
        with replacing(path) as draft:
            table.to_parquet(draft, index=False)
    else:
        write_table(path, table)
    return options | ({} if data.runs is None else {"runs": True})
