"""Bring a finding into the workspace, with its rows and the model that made it, so that any page can show it."""

import io

import pandas as pd

from tsad_core.api import Monitor
from tsad_core.errors import TsadError
from tsad_core.service import kept_rows
from tsad_core.service.describing import judging_on_top
from tsad_core.service.overview import Finding, Overview
from tsad_core.storage.archive import unpack
from tsad_core.workspace import Workspace


def open_finding(workspace: Workspace, overview: Overview, finding: Finding) -> tuple[str, str]:
    """The IDs of its data and its model. Opening the same rows again gives the same, with any tuning and verdicts."""
    ((first, last, digest, file),) = overview.store.query(
        "SELECT first_stamp, last_stamp, model, file FROM findings JOIN models ON model = digest WHERE number = ?",
        finding.number,
    )
    monitor = Monitor.from_state(unpack(io.BytesIO(file), "model"))
    last = first + (kept_rows.LEAD_ROWS + kept_rows.MOST_ROWS) * (monitor.step or 0) if finding.open else last
    if (rows := kept_rows.between(overview.store, finding.machine, first, last)).empty:
        raise TsadError("The rows of this finding are no longer kept. Fetch them from their source on the Data page.")
    name = f"{finding.machine}, {finding.type} of {pd.Timestamp(finding.details['onset']):%Y-%m-%d %H:%M}"
    content = io.BytesIO(rows.rename_axis("time").reset_index().to_parquet())
    dataset = workspace.datasets.add([("rows.parquet", content)], name).id

    def with_model(models: dict[str, str]) -> dict[str, str]:
        if workspace.models.find(models.get(digest)):
            return models
        return models | {digest: workspace.models.add(judging_on_top(monitor, finding.details["standing"]), name).id}

    return dataset, workspace.datasets.update_document(dataset, "service models", with_model, {})[digest]
