"""Where the dashboard's files are, and which workspace it was started on."""

import os
from functools import cache
from pathlib import Path

from tsad_core.workspace import Workspace

STATIC = Path(__file__).parent / "static"
_PACKAGED = Path(__file__).parent / "site"  # a wheel keeps app.py, pages and the sample here
SITE = _PACKAGED if (_PACKAGED / "app.py").exists() else Path(__file__).parent.parent
DEFAULT_WORKSPACE = "~/tsad-workspace"


def workspace() -> Workspace:
    """The one that TSAD_WORKSPACE and TSAD_FOLDERS name, shared by every tab."""
    return _opened(os.environ.get("TSAD_WORKSPACE") or DEFAULT_WORKSPACE, os.environ.get("TSAD_FOLDERS", ""))


@cache
def _opened(root: str, folders: str) -> Workspace:
    return Workspace(root, filter(None, folders.split(os.pathsep)))
