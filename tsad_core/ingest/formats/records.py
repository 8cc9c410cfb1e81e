"""JSON: a record on each line, a list of records, or the answer to a Prometheus query."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import batched, zip_longest
from typing import IO, Any

import polars as pl

from tsad_core.errors import TsadError
from tsad_core.ingest.formats.header import Header
from tsad_core.ingest.formats.text import Decoder
from tsad_core.ingest.limits import check_limit, check_shape
from tsad_core.ingest.options import Choices
from tsad_core.ingest.table import Table, tidied, unique_names

type Record = dict[str, Any]


def is_json(start: str) -> bool:
    return re.match(r'\ufeff?\s*(\[\s*)?\{\s*"', start) is not None


def json_tables(stream: IO[bytes], choices: Choices) -> Iterator[Table]:
    content = b""
    while block := stream.read(max(2**20, len(content) // 2)):
        check_limit("bytes of JSON", len(content) + len(block))
        content += block
    text, parser = Decoder(choices).text(content, last=True).lstrip("\ufeff"), RecordParser(choices)
    try:
        whole = json.loads(text)
    except json.JSONDecodeError as error:
        if not any(isinstance(_parsed(line), dict) for line in text.split("\n", 2)[:2]) or text.lstrip()[0] == "[":
            raise TsadError(f"The file's JSON is damaged at line {error.lineno}. Export it again.") from error
        yield from (parser.live_table("\n".join(lines)) for lines in batched(text.split("\n"), 50_000, strict=False))
    else:
        yield parser.table(_records(whole))


class RecordParser:
    """Turns lines of JSON into Tables, as a LineParser does delimited ones. A nested key is joined by dots."""

    def __init__(self, choices: Choices) -> None:
        self._choices, self.header = choices, Header([], 0)

    def after_header(self, first: str) -> str:
        return first

    def live_table(self, text: str) -> Table:
        lines = [line for line in text.split("\n") if line.strip()]
        records = [record for line in lines if isinstance(record := _parsed(line), dict)]
        self._choices.lose(len(lines) - len(records), "line", "Skipped {} of damaged JSON.")
        return self.table(records)

    def table(self, records: Iterable[Record]) -> Table:
        rows = [dict(_flat(record, "")) for record in records]
        keys = self.header.names = list(dict.fromkeys([*self.header.names, *(key for row in rows for key in row)]))
        check_shape(len(rows), len(keys))
        return Table(
            dict(zip(unique_names(keys), (_cells([row.get(key) for row in rows]) for key in keys), strict=True))
        )


def _parsed(line: str) -> Any:
    with suppress(json.JSONDecodeError, RecursionError):
        return json.loads(line)
    return None


def _flat(record: Record, prefix: str) -> Iterator[tuple[str, Any]]:
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _flat(value, f"{prefix}{key}.")
        elif not isinstance(value, list):
            yield prefix + key, value


def _cells(values: list[Any]) -> pl.Series:
    if any(isinstance(value, str) for value in values):
        return tidied(pl.Series([None if value is None else str(value) for value in values]))
    return pl.Series(values, dtype=pl.Float64, strict=False)


def _records(whole: Any) -> Iterable[Record]:
    """The first list of records in a document, however deep; else its lists as columns, or itself as one record."""
    if (found := next(_lists(whole), None)) is None:
        columns = (
            {key: value for key, value in whole.items() if isinstance(value, list)} if isinstance(whole, dict) else {}
        )
        found = [dict(zip(columns, row, strict=True)) for row in zip_longest(*columns.values())] or [whole]
    if not found or not isinstance(found[0], dict) or not re.search(r"\d", str(found[0])):
        raise TsadError("The JSON holds no readings. Give a list of records, or the answer to a range query.")
    if not all("metric" in record and isinstance(record.get("values"), list) for record in found):
        return found
    # Prometheus: a series is named by its metric, and by the labels that tell it from others of that name.
    labels = [record["metric"] for record in found]
    names = [_series_name(own, labels) for own in labels]
    series = zip(names, found, strict=True)
    return ({"time": time, "tag": name, "value": value} for name, record in series for time, value in record["values"])


def _lists(node: Any) -> Iterator[list[Record]]:
    if isinstance(node, dict):
        for value in node.values():
            yield from _lists(value)
    elif isinstance(node, list) and all(isinstance(item, dict) for item in node):
        yield node


def _series_name(own: dict[str, str], every: list[dict[str, str]]) -> str:
    name = own.get("__name__", "")
    namesakes = [other for other in every if other.get("__name__", "") == name]
    telling = ",".join(
        f'{key}="{own[key]}"' for key in sorted(own) if any(other.get(key) != own[key] for other in namesakes)
    )
    return f"{name}{{{telling}}}" if telling else name or "value"
