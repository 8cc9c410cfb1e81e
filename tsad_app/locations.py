"""Where the dashboard's files are, and which workspace it was started on."""

import os
from functools import cache
from pathlib import Path

from tsad_core.workspace import Workspace
lazy from tsad_core.databases import Database, read_sources

STATIC = Path(__file__).parent / "static"
_PACKAGED = Path(__file__).parent / "site"  # a wheel keeps app.py, pages and the sample here
SITE = _PACKAGED if (_PACKAGED / "app.py").exists() else Path(__file__).parent.parent
DEFAULT_WORKSPACE = "~/tsad-workspace"


def workspace() -> Workspace:
    """The one that TSAD_WORKSPACE and TSAD_FOLDERS name, shared by every tab."""
    return _opened(os.environ.get("TSAD_WORKSPACE") or DEFAULT_WORKSPACE, os.environ.get("TSAD_FOLDERS", ""))


def sources_file() -> Path | None:
    """The TOML file that TSAD_SOURCES names."""
    return Path(path).expanduser().resolve() if (path := os.environ.get("TSAD_SOURCES")) else None


def databases() -> dict[str, Database]:
    """As that file had them when the server started."""
    return _databases(file) if (file := sources_file()) else {}


@cache
def _databases(file: Path) -> dict[str, Database]:
    return read_sources(file)


@cache
def _opened(root: str, folders: str) -> Workspace:
    return Workspace(root, filter(None, folders.split(os.pathsep)))
