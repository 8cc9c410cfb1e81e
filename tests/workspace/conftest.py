import io

import pytest

import tsad_core as tsad
from tests.plants import plant, with_offset
from tsad_core.workspace import Workspace


@pytest.fixture
def workspace(tmp_path):
    (tmp_path / "named").mkdir()
    return Workspace(tmp_path / "workspace", [tmp_path / "named"])


@pytest.fixture
def upload(workspace):
    def add(frame, name="plant.csv", **fields):
        return workspace.datasets.add([(name, io.BytesIO(frame.to_csv().encode()))], **fields).id

    return add


@pytest.fixture
def healthy(upload):
    return upload(plant(), "healthy.csv")


@pytest.fixture
def faulty(upload):
    return upload(with_offset(plant(600, seed=1, start="2025-02-01"), "heat", slice(300, 340), 8), "faulty.csv")


@pytest.fixture
def model(workspace, healthy):
    return workspace.models.add(tsad.fit(workspace.datasets.load(healthy), "pca"), "Baseline", dataset=healthy).id
