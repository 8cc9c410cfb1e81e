"""Several sensor names in one argument. One that holds the separating mark stands in double quotes, as in CSV."""

import csv
import io
from collections.abc import Collection, Iterable


def joined(names: Iterable[str], mark: str) -> str:
    line = io.StringIO()
    csv.writer(line, delimiter=mark).writerow(names)
    return line.getvalue().removesuffix("\r\n")


def parted(text: str, mark: str) -> list[str]:
    return next(csv.reader(io.StringIO(text), delimiter=mark), [])


def renaming(text: str, sensors: Collection[str]) -> tuple[str, str]:
    """NEW=OLD. Names such as ns=2;s=TI204 need no quotes where OLD is among `sensors`."""
    parts = parted(text, "=")
    splits = [("=".join(parts[:at]).strip(), "=".join(parts[at:])) for at in range(1, len(parts))] or [(text, "")]
    return next((split for split in splits if split[1] in sensors), splits[0])
