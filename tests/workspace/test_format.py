"""A workspace of every released format keeps opening. Run this file to add the current format's."""

import io
import json
import shutil
from pathlib import Path

import pytest

import tsad_core as tsad
from tests.plants import plant, with_offset
from tsad_core.workspace import Workspace
from tsad_core.workspace.reviews import change_review, load_review
from tsad_core.workspace.root import FORMAT_VERSION

SAVED = Path(__file__).parent / "saved"


@pytest.mark.parametrize("saved", sorted(SAVED.glob("version-*")), ids=lambda path: path.name)
def test_a_saved_workspace_opens_whole(saved, tmp_path):
    workspace = Workspace(shutil.copytree(saved, tmp_path / "workspace"))
    assert json.loads((workspace.root / "workspace.json").read_text())["version"] == FORMAT_VERSION
    (faulty, healthy), (model,) = workspace.datasets.all(), workspace.models.all()
    assert workspace.datasets.healthy_for(faulty.id) == healthy
    assert workspace.datasets.plan(healthy.id) == {"off": "flow < 50"}
    result = workspace.results.get(model.id, faulty.id)
    assert result.monitor.policy.threshold == 8
    (event,) = load_review(workspace, faulty.id).events(result).itertuples()
    assert (event.first_row, event.sensors[0], event.verdict, event.note) == (60, "level", "fault", "Overfilled")


def save_workspace(folder):
    shutil.rmtree(folder, ignore_errors=True)
    workspace = Workspace(folder)
    frames = {
        "healthy.csv": plant(400),
        "faulty.csv": with_offset(plant(120, 1, "2025-02-01"), "level", slice(60, 80), 20),
    }
    healthy, faulty = (
        workspace.datasets.add([(name, io.BytesIO(frame.round(2).to_csv().encode()))]).id
        for name, frame in frames.items()
    )
    workspace.datasets.change(faulty, healthy=healthy)
    plan = workspace.datasets.update_plan(healthy, off="flow < 50")
    monitor = tsad.fit(workspace.datasets.load(healthy), "pca", **plan).tuned(threshold=8)
    workspace.models.add(monitor, "Baseline", dataset=healthy, keywords=plan | {"model": "pca"})
    data = workspace.datasets.load(faulty)
    change_review(workspace, faulty, lambda review: review.judging(data, 60, 80, "fault", "Overfilled"))
    shutil.rmtree(folder / "cache")
    for lock in folder.rglob(".lock"):
        lock.unlink()


if __name__ == "__main__":
    save_workspace(SAVED / f"version-{FORMAT_VERSION}")
