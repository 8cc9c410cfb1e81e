"""Small choices made on the pages, such as a report's title, which outlast a reload."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tsad_core.storage.store import locked, read_json, write_json


@dataclass(frozen=True)
class Preferences:
    """JSON values by name, shared by every tab."""

    path: Path

    def get(self, name: str, default: Any = None) -> Any:
        return read_json(self.path, {}).get(name, default)

    def update(self, name: str, change: Callable[[Any], Any], default: Any = None) -> None:
        """Store `change(current value)`. The default is not stored, so that it can change later."""
        with locked(self.path.parent):
            values = read_json(self.path, {})
            if (value := change(values.pop(name, default))) != default:
                values[name] = value
            write_json(self.path, values)
