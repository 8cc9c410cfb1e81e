import json
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import tsad_core as tsad
from tests.plants import plant
from tsad_core.models.registry import MODELS
from tsad_core.storage import archive

FIXTURES = Path(__file__).parent / "fixtures" / "models-v1"
NEW = plant(60, seed=1)


def rewritten(source, target, change):
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(target, "w") as new:
        manifest = json.loads(old.read("manifest.json"))
        change(manifest)
        new.writestr("manifest.json", json.dumps(manifest))
        for name in set(old.namelist()) - {"manifest.json"}:
            new.writestr(name, old.read(name))
    return target


def places(node):
    for key in range(len(node)) if isinstance(node, list) else node:
        yield node, key
        if isinstance(node[key], dict | list):
            yield from places(node[key])


@pytest.mark.parametrize("model", MODELS)
def test_models_of_format_1_keep_opening_with_the_same_scores(model):
    scores = tsad.load(FIXTURES / f"{model}.tsad").score(pd.read_csv(FIXTURES / "new.csv")).score
    np.testing.assert_allclose(scores, pd.read_csv(FIXTURES / "scores.csv")[model], rtol=2e-3)


@pytest.mark.parametrize("content", [b"", b"time,a\n1,2\n", b"PK\x03\x04", b"\x80\x04K\x01."])
def test_a_foreign_file_is_refused(tmp_path, content):
    (tmp_path / "m").write_bytes(content)
    with pytest.raises(tsad.TsadError, match="not a tsad model"):
        tsad.load(tmp_path / "m")


def test_a_pickled_array_is_never_loaded(tmp_path):
    with zipfile.ZipFile(tmp_path / "m", "w") as file:
        file.writestr(
            "manifest.json", json.dumps({"format": "tsad model", "version": 1, "state": {"$array": ["0.npy"]}})
        )
        with file.open("0.npy", "w") as member:
            np.lib.format.write_array(member, np.array([{}]), allow_pickle=True)
    with pytest.raises(tsad.TsadError, match="not a tsad model"):
        archive.read_archive(tmp_path / "m", "model", lambda state: state)


def test_another_kind_of_archive_is_refused(tmp_path):
    with pytest.raises(tsad.TsadError, match="not a tsad model"):
        tsad.load(
            rewritten(FIXTURES / "pca.tsad", tmp_path / "m", lambda manifest: manifest.update(format="tsad watch"))
        )


def test_a_file_that_unpacks_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(archive, "MOST_BYTES", 1000)
    with pytest.raises(tsad.TsadError, match="more than the limit"):
        tsad.load(FIXTURES / "pca.tsad")


def test_a_newer_format_asks_for_an_upgrade(tmp_path):
    with pytest.raises(tsad.TsadError, match=r"version 99.*Upgrade"):
        tsad.load(rewritten(FIXTURES / "pca.tsad", tmp_path / "m", lambda manifest: manifest.update(version=99)))


def test_a_failed_save_leaves_the_old_file_whole(tmp_path, monkeypatch):
    monitor = tsad.load(FIXTURES / "pca.tsad")
    monitor.save(tmp_path / "m")

    def disk_full(*args, **kwargs):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(np.lib.format, "write_array", disk_full)
    with pytest.raises(tsad.TsadError, match="No space left"):
        monitor.tuned(threshold=123).save(tmp_path / "m")
    assert tsad.load(tmp_path / "m").policy == monitor.policy
    assert [path.name for path in tmp_path.iterdir()] == ["m"]


def test_damaged_bytes_are_refused_or_change_nothing(tmp_path):
    rng, whole = np.random.default_rng(0), (FIXTURES / "pca.tsad").read_bytes()
    expected, refused = tsad.load(FIXTURES / "pca.tsad").score(NEW).score, 0
    for trial in range(200):
        damaged = bytearray(whole[: rng.integers(len(whole))] if trial % 4 == 0 else whole)
        damaged[rng.integers(len(damaged))] ^= 1 << rng.integers(8)
        (tmp_path / "m").write_bytes(damaged)
        try:
            assert tsad.load(tmp_path / "m").score(NEW).score.equals(expected)
        except tsad.TsadError:
            refused += 1
    assert refused > 100


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("model", MODELS)
def test_an_edited_manifest_gives_a_result_or_a_clear_error(tmp_path, model):
    rng, outcomes = np.random.default_rng(0), set()
    junk = [None, -1, 0, 3, 10**12, 1e308, "text", [], {}, [[1]], {"$array": ["0.npy"]}, {"$array": ["1.npy"]}]

    def spoil(manifest):
        found = list(places(manifest))
        node, key = found[rng.integers(len(found))]
        node[key] = junk[rng.integers(len(junk))]

    for _ in range(60):
        try:
            result = tsad.load(rewritten(FIXTURES / f"{model}.tsad", tmp_path / "m", spoil)).score(NEW)
            outcomes.add(repr(result))
        except tsad.TsadError:
            outcomes.add("refused")
    assert "refused" in outcomes
