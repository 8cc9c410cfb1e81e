"""Find fleets' results in the folders that a workspace may read, and bring a machine into it."""

from contextlib import suppress
from pathlib import Path

from tsad_core.api import load
from tsad_core.errors import TsadError
from tsad_core.fleet.folder import DATA, INDEX, MODEL, FleetFolder
from tsad_core.fleet.machines import file_digest
from tsad_core.workspace.root import Workspace

_DEEPEST = 3  # levels of folders; a named folder may be a whole file server


def find_fleets(workspace: Workspace) -> list[Path]:
    """Folders that `score_fleet` wrote, newest first."""
    found = {}
    for root in (workspace.root, *workspace.folders):
        for index in (path for depth in range(_DEEPEST + 1) for path in root.glob("[!.]*/" * depth + INDEX)):
            with suppress(TsadError, OSError):
                if FleetFolder(_readable(workspace, index).parent, "results").marker.read():
                    found[index.resolve().parent] = index.stat().st_mtime
    return sorted(found, key=found.__getitem__, reverse=True)


def open_machine(workspace: Workspace, results: Path, machine: str) -> tuple[str, str]:
    """The IDs of the machine's data and model in the workspace. Opening it again gives the same, with any tuning."""
    folder = FleetFolder(results, "results")
    record, name = folder.record(machine), f"{machine} ({results.name})"
    data, model = (_readable(workspace, folder.of(machine) / file) for file in (DATA, MODEL))
    if "reading" not in record or not data.is_file():
        raise TsadError(f"There are no results for {machine} to open. Run `tsad fleet score` again.")
    monitor, digest = load(model), file_digest(model)
    with data.open("rb") as content:
        dataset = workspace.datasets.add([(DATA, content)], name, options=record["reading"]).id

    def with_model(models: dict[str, str]) -> dict[str, str]:
        if workspace.models.find(models.get(digest)):
            return models
        return models | {digest: workspace.models.add(monitor, name).id}

    return dataset, workspace.datasets.update_document(dataset, "fleet models", with_model, {})[digest]


def _readable(workspace: Workspace, path: Path) -> Path:
    return path.resolve() if path.resolve().is_relative_to(workspace.root) else workspace.sources.allowed(path)
