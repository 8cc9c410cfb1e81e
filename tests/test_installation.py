"""Computers unlike the developer's: an unusable GPU, no folder for a cache, and Windows' file sharing."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
import torch

import tsad_core as tsad
from tests.plants import plant
from tests.test_model_file import FIXTURES, NEW
from tsad_core.models.pca import PCA
from tsad_core.storage.store import read_json, write_json


def test_a_gpu_that_cuda_cannot_use_is_left_alone(monkeypatch):
    def refuse(*_):
        raise RuntimeError("The NVIDIA driver on your system is too old")

    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.cuda, "get_rng_state", refuse)
    for monitor in (tsad.fit(plant(300), "gdn"), tsad.load(FIXTURES / "gdn.tsad")):
        assert monitor.score(NEW).score.notna().any()


def test_kernels_work_with_no_folder_for_their_cache():
    script = f"""
import tsad_core as tsad, tsad_core.models.rrcf, tsad_core.models.tck
folder = {str(FIXTURES.with_name("streams-v1"))!r}
print(len(tsad.load(folder + "/binned.tsad").score(tsad.read(folder + "/rows.csv")).events))
"""
    nowhere = {"NUMBA_CACHE_LOCATOR_CLASSES": "UserProvidedCacheLocator", "NUMBA_CACHE_DIR": ""}
    done = subprocess.run([sys.executable, "-c", script], env=os.environ | nowhere, capture_output=True, text=True)
    assert done.stdout == "2\n", done.stderr


@pytest.mark.parametrize("fault", [RuntimeError("no locator"), ImportError("no locator"), ValueError("no locator")])
def test_a_good_model_is_never_called_damaged(monkeypatch, fault):
    def fail(*_):
        raise fault

    monkeypatch.setattr(PCA, "restore", fail)
    with pytest.raises(tsad.TsadError, match="no locator") as refusal:
        tsad.load(FIXTURES / "pca.tsad")
    assert "damaged" not in str(refusal.value)


@pytest.mark.parametrize("method", ["replace", "open"])
def test_a_file_that_another_process_holds_for_a_moment_is_waited_for(tmp_path, monkeypatch, method):
    path, real, refusals = tmp_path / "status.json", getattr(Path, method), [1, 2, 3]

    def shared(self, *more, **keywords):
        if path in (self, *more) and refusals:
            refusals.pop()
            raise PermissionError(13, "Access is denied")
        return real(self, *more, **keywords)

    write_json(path, "queued")
    monkeypatch.setattr(Path, method, shared)
    write_json(path, "running")
    assert (read_json(path), refusals) == ("running", [])
