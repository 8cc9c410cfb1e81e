"""What the service's TOML file says. Its [sources] are read by `tsad_core.databases`."""

import tomllib
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import Any, Self

from tsad_core.databases import Database, read_sources
from tsad_core.errors import TsadError
from tsad_core.prepare.timeline import nanoseconds

_SERVICE_KEYS = {"every": str, "keep": str, "dashboard": str, "notify": list}
_MACHINE_KEYS = {
    **dict.fromkeys(["model", "source", "file", "id", "silence"], str),
    "since": date | str,
    "notify": list,
    "read": dict,
}


@dataclass(frozen=True, repr=False)
class MachineConfig:
    name: str
    model: Path
    source: Database | Path
    id: str  # in a table that several machines share
    since: date | str
    notify: list[str]  # Apprise URLs, which may name secrets as ${VARIABLE}
    patience: float | None  # seconds without a row before a notice
    reading: dict[str, Any] = field(default_factory=dict)

    @property
    def origin(self) -> str:
        """A cursor means nothing anywhere else."""
        return str(self.source) if isinstance(self.source, Path) else f"{self.source.name} {self.id}"


@dataclass(frozen=True, repr=False)
class Config:
    machines: dict[str, MachineConfig]
    every: float  # seconds between rounds
    keep: int  # nanoseconds of rows and scores
    dashboard: str  # the address that messages link to

    @classmethod
    def read(cls, path: Path) -> Self:
        sources, text = read_sources(path), tomllib.loads(path.read_text("utf-8-sig"))
        _checked(text, dict.fromkeys(["service", "sources", "machines"], dict), str(path))
        usual = _checked(text.get("service", {}), _SERVICE_KEYS, "[service]")
        if not text.get("machines"):
            raise TsadError(f"{path} names no machine. Add a [machines.NAME] table with a model and a source.")
        folder = path.resolve().parent
        return cls(
            {name: _machine(name, keys, usual, sources, folder) for name, keys in text["machines"].items()},
            max(nanoseconds(usual.get("every", "10s"), "[service] every") / 1e9, 0.05),
            nanoseconds(usual.get("keep", "7 days"), "[service] keep"),
            usual.get("dashboard", "http://localhost:8501").rstrip("/"),
        )


def _machine(name: str, keys: Any, usual: dict[str, Any], sources: dict[str, Database], folder: Path) -> MachineConfig:
    keys = _checked(keys, _MACHINE_KEYS, table := f"[machines.{name}]")
    if "model" not in keys or ("source" in keys) == ("file" in keys):
        raise TsadError(f"{table} needs a model, and either a source or a file.")
    if "source" in keys and keys["source"] not in sources:
        raise TsadError(f"{table} names the source '{keys['source']}', but there is no [sources.{keys['source']}].")
    notify = keys.get("notify", usual.get("notify", []))
    if not all(isinstance(url, str) for url in notify):
        raise TsadError(f"The notify of {table} must be a list of URLs in quotes.")
    return MachineConfig(
        name,
        folder / keys["model"],
        sources[keys["source"]] if "source" in keys else folder / keys["file"],
        keys.get("id", name),
        keys.get("since", "now"),
        notify,
        nanoseconds(keys["silence"], f"{table} silence") / 1e9 if "silence" in keys else None,
        keys.get("read", {}),
    )


def _checked(keys: Any, kinds: dict[str, Any], where: str) -> dict[str, Any]:
    """A misspelt key would otherwise mean, say, that no message is ever sent."""
    if not isinstance(keys, dict):
        raise TsadError(f"{where} must be a table of keys.")
    for key, value in keys.items():
        if key not in kinds:
            raise TsadError(f"{where} has no key '{key}'. Choose from: {', '.join(kinds)}.")
        if not isinstance(value, kinds[key]):
            shape = {str: "text in quotes", list: "a list", dict: "a table"}.get(kinds[key], "a date and time")
            raise TsadError(f"In {where}, {key} must be {shape}.")
    return keys
