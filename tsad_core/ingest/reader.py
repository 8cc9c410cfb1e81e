"""Read a clean delimited or Parquet file."""

from pathlib import Path
from typing import Any

import pandas as pd

from tsad_core.dataset import Dataset
from tsad_core.errors import TsadError


def read(source: str | Path, remembered: dict[str, Any] | None = None, **overrides: Any) -> Dataset:
    try:
        with Path(source).open("rb") as file:
            first = file.readline()
        if first.startswith(b"PAR1"):
            frame = pd.read_parquet(source)
        elif marks := [mark for mark in "\t;," if mark.encode() in first]:
            frame = pd.read_csv(source, sep=marks[0])
        else:
            frame = pd.read_csv(source, sep=r"\s+", header=None).rename(columns=lambda n: f"sensor_{n + 1}")
        frame = frame.rename(columns=str.strip).drop(columns="changepoint", errors="ignore")
        stamps = frame.iloc[:, 0]
        if not pd.api.types.is_numeric_dtype(stamps):
            form = "%d/%m/%y %H" if "/" in str(stamps.iloc[0]) else None
            frame = frame.iloc[:, 1:].set_index(pd.DatetimeIndex(pd.to_datetime(stamps, format=form), name="time"))
        named = [frame.pop(name) for name in frame.columns if name.lower() in ("label", "anomaly", "att_flag")]
        labels = named[0].astype(float).where(named[0] >= 0) if named else None
        return Dataset(frame.select_dtypes("number").astype(float), labels)
    except (OSError, ValueError, IndexError) as error:
        raise TsadError(f"The file can't be read as a table: {error}") from error
