"""Jobs that bring a database's rows into the workspace. What is kept names the source, and never its address."""

from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from tsad_core.databases import named_source
from tsad_core.exports import write_snapshot
from tsad_core.ingest import read
from tsad_core.jobs import Job
from tsad_core.progress import Progress
from tsad_core.storage.store import writing
from tsad_core.workspace.root import Workspace


def start_fetching(workspace: Workspace, sources: str, source: str, **query: Any) -> Job:
    """`query` is keywords of `Database.read`, in JSON. The finished job's `outcome["dataset"]` is the new data's ID."""
    fetched = {"source": source, "query": query}
    return workspace.jobs.submit(_fetch, f"Data from {source}", sources=sources, fetched=fetched, dataset=None)


def start_fetching_newer(workspace: Workspace, sources: str, dataset: str) -> Job:
    """Add to fetched data all that has come since. Its verdicts and plan stay. `outcome["added"]` counts the rows."""
    entry = workspace.datasets.entry(dataset)
    fetched = entry.fetched | {"query": entry.fetched["query"] | {"until": None}}
    title = f"Newer rows for {entry.name}"
    return workspace.jobs.submit(_fetch, title, sources=sources, fetched=fetched, dataset=dataset)


def _fetch(
    workspace: Workspace,
    progress: Callable[[Progress], None],
    cancel: Callable[[], bool],
    *,
    sources: str,
    fetched: dict[str, Any],
    dataset: str | None,
) -> dict[str, Any]:
    datasets, source, query = workspace.datasets, fetched["source"], fetched["query"]
    earlier = read(datasets.paths(dataset), **datasets.entry(dataset).fetched["reading"]) if dataset else None
    data = named_source(sources, source).read(**query, earlier=earlier, progress=progress, cancel=cancel)
    progress(Progress("Saving", 1))
    if dataset and earlier and any(model.dataset == dataset for model in workspace.models.all()):
        vouched = [[str(time) for time in earlier.frame.index[[0, -1]]]]  # nobody has called the newer rows healthy
        datasets.update_document(dataset, "plan", lambda plan: {"ranges": vouched} | plan, {})
    name = f"{query.get('machine') or source} from {data.frame.index[0].date()}"
    with writing(), TemporaryDirectory(".part", ".", workspace.root) as folder:
        reading = write_snapshot(data, file := Path(folder, "readings.parquet"))
        reading |= {"on_change": data.on_change} if data.on_change else {}
        with file.open("rb") as content:
            about = fetched | {"reading": reading, "notes": data.notes}
            dataset = datasets.keep_fetched(dataset, name, (file.name, content), about).id
    return {"dataset": dataset} if earlier is None else {"added": len(data) - len(earlier)}
