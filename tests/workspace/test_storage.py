"""Data, models and results on disk."""

import gc
import io
import os
import weakref
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pandas as pd
import pytest

import tsad_core as tsad
from tests.plants import plant
from tsad_core import TsadError
from tsad_core.workspace import Workspace
from tsad_core.workspace.cache import Cache, load_arrays, load_dataset, save_arrays, save_dataset


def reopened(workspace):
    return Workspace(workspace.root, workspace.folders)


@contextmanager
def full_disk():
    """The system refuses to write past the first 64 bytes of any file."""
    resource = pytest.importorskip("resource")
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (64, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def test_an_uploads_name_never_becomes_a_path(workspace, upload, tmp_path):
    id = upload(plant(50), "../../escaped.csv")
    assert workspace.datasets.entry(id).name == "../../escaped.csv"
    assert len(workspace.datasets.load(id)) == 50
    assert not list(tmp_path.rglob("*escaped*"))


def test_the_same_bytes_are_one_dataset_and_other_bytes_get_another_name(workspace, upload):
    first = upload(plant(50))
    assert upload(plant(50), "again.csv") == first
    upload(plant(60))
    assert [entry.name for entry in workspace.datasets.all()] == ["plant.csv (2)", "plant.csv"]
    assert workspace.datasets.change(first, name="plant.csv (2)").name == "plant.csv (2) (2)"


def test_several_files_are_joined_and_overrides_change_the_reading(workspace):
    frame = plant(100)
    entry = workspace.datasets.add([("a.csv", io.BytesIO(part.to_csv().encode())) for part in (frame[60:], frame[:60])])
    assert len(workspace.datasets.load(entry.id)) == 100
    key = workspace.datasets.key(entry.id)
    workspace.datasets.change(entry.id, options={"drop": ["noise"]})
    assert "noise" not in workspace.datasets.load(entry.id).sensors
    assert workspace.datasets.key(entry.id) != key


@pytest.mark.parametrize(
    "index", [pd.RangeIndex(4), pd.date_range("2025-10-26", periods=4, freq="h", tz="Europe/Oslo")]
)
@pytest.mark.parametrize("labelled", [False, True])
def test_the_fast_copy_is_the_same_dataset(tmp_path, index, labelled):
    frame = pd.DataFrame({"a": [1e9 + 0.001, None, 3, 4], "row": [1.0, 2, 3, 4]}, index)
    labels, runs = pd.Series([0, 1, None, 0], index, name="label"), pd.Series(list("xxyy"), index, name="run")
    data = tsad.Dataset(frame, *([labels, runs] if labelled else []), units={"a": "°C"}, notes=("A note.",))
    save_dataset(tmp_path, data)
    copy = load_dataset(tmp_path)
    pd.testing.assert_frame_equal(copy.frame, frame, check_freq=False, check_exact=True)
    assert (copy.units, copy.notes) == (data.units, data.notes)
    if labelled:
        pd.testing.assert_series_equal(copy.labels, labels, check_freq=False)
        pd.testing.assert_series_equal(copy.runs, runs, check_freq=False)


def test_only_the_named_folders_can_be_read(workspace, healthy, tmp_path):
    inside, outside = tmp_path / "named" / "plant.csv", tmp_path / "private.csv"
    for path in (inside, outside):
        plant(50).to_csv(path)
    (tmp_path / "named" / "link.csv").symlink_to(outside)
    assert workspace.sources.listed() == [inside]
    for path in (outside, tmp_path / "named" / ".." / "private.csv", tmp_path / "named" / "link.csv"):
        with pytest.raises(TsadError, match="outside the folders"):
            workspace.datasets.add_paths([path])
    with pytest.raises(TsadError, match="can't name a file"):
        workspace.datasets.change(healthy, options={"labels_file": str(outside)})
    assert workspace.datasets.find(f"../datasets/{healthy}") is None

    id = workspace.datasets.add_paths([inside]).id
    assert len(workspace.datasets.load(id)) == 50
    plant(70).to_csv(inside)
    assert len(workspace.datasets.load(id)) == 70
    with pytest.raises(TsadError, match="outside the folders"):
        Workspace(workspace.root).datasets.load(id)


def test_five_users_at_once_lose_no_change(workspace, healthy):
    def add_notes(user):
        own = reopened(workspace)
        for note in range(10):
            own.datasets.update_document(healthy, "notes", lambda notes, note=note: [*notes, f"{user}.{note}"], [])

    with ThreadPoolExecutor(5) as users:
        list(users.map(add_notes, range(5)))
    assert len(set(workspace.datasets.document(healthy, "notes"))) == 50


def test_what_was_said_of_one_machine_is_not_said_of_the_next(workspace, healthy):
    workspace.datasets.change(healthy, options={"machine": "A"})
    workspace.datasets.update_plan(healthy, off="flow < 1")
    workspace.datasets.change(healthy, options={"machine": "B"})
    assert workspace.datasets.plan(healthy) == {}
    workspace.datasets.change(healthy, options={"machine": "A"})
    assert workspace.datasets.plan(healthy) == {"off": "flow < 1"}


def test_deleting_data_keeps_bytes_that_other_data_uses(workspace, upload):
    first, second = upload(plant(50)), upload(plant(50), options={"drop": ["noise"]})
    workspace.datasets.delete(first)
    assert len(workspace.datasets.load(second)) == 50
    workspace.datasets.delete(second)
    assert not list((workspace.root / "uploads").iterdir())


def test_tuning_is_saved_in_the_model_file_and_seen_by_other_processes(workspace, model):
    other = reopened(workspace)
    other.models.load(model)
    for threshold in (5.0, 6.0, 7.0):
        workspace.models.tune(model, lambda monitor, level=threshold: monitor.tuned(threshold=level))
        assert other.models.load(model).policy.threshold == threshold
    assert tsad.load(workspace.models.path(model)).policy.threshold == 7


def test_a_result_is_scored_once_whatever_the_policy_and_again_when_a_sensor_is_muted(workspace, model, faulty):
    direct = workspace.models.load(model).score(workspace.datasets.load(faulty))
    workspace.results.get(model, faulty)
    steps = []
    cached = reopened(workspace).results.get(model, faulty, progress=steps.append)
    for part in ("events", "contributions", "expected"):
        pd.testing.assert_frame_equal(getattr(cached, part), getattr(direct, part))
    assert len(cached.events)

    workspace.models.tune(model, lambda monitor: monitor.tuned(threshold=1e9))
    assert workspace.results.get(model, faulty, progress=steps.append).events.empty
    assert not steps
    workspace.models.tune(model, lambda monitor: monitor.muting(["heat"]))
    assert workspace.results.get(model, faulty, progress=steps.append).score.max() < direct.score.max()
    assert steps


@pytest.mark.parametrize("damage", [os.remove, lambda path: os.truncate(path, 200)])
def test_a_damaged_copy_is_made_again(workspace, model, faulty, damage):
    blame = workspace.results.get(model, faulty).contributions.copy()
    (path,) = (workspace.root / "cache").rglob("contributions.npy")
    damage(path)
    pd.testing.assert_frame_equal(reopened(workspace).results.get(model, faulty).contributions, blame)


def test_a_truncated_model_is_refused_and_the_rest_still_opens(workspace, model, healthy):
    whole = workspace.models.path(model).read_bytes()
    with pytest.raises(TsadError, match="damaged"):
        workspace.models.add_file("half.tsad", io.BytesIO(whole[: len(whole) // 2]))
    copy = workspace.models.add_file("whole.tsad", io.BytesIO(whole))
    assert [entry.name for entry in workspace.models.all()] == ["whole", "Baseline"]

    os.truncate(workspace.models.path(model), len(whole) // 2)
    with pytest.raises(TsadError, match="damaged"):
        workspace.models.load(model)
    workspace.models.delete(model)
    assert len(reopened(workspace).results.get(copy.id, healthy).score) == 1500


def test_a_full_disk_is_reported_and_loses_nothing(workspace, upload, model, healthy, faulty):
    monitor = workspace.models.load(model)
    workspace.datasets.update_plan(healthy, off="flow < 1")
    attempts = [
        lambda: upload(plant(70)),
        lambda: workspace.datasets.update_plan(healthy, off="flow < 2" + " " * 100),
        lambda: workspace.models.tune(model, lambda monitor: monitor.tuned(threshold=99)),
        lambda: workspace.models.add(monitor, "Another"),
        lambda: workspace.train(healthy, model="pca"),
    ]
    with full_disk():
        for attempt in attempts:
            with pytest.raises(TsadError, match="Nothing was changed"):
                attempt()
        assert len(workspace.results.get(model, faulty).events)  # looking needs no room

    after = reopened(workspace)
    assert (len(after.datasets.all()), len(after.models.all()), after.jobs.all()) == (2, 1, [])
    assert after.datasets.plan(healthy) == {"off": "flow < 1"}
    assert after.models.load(model).policy == workspace.models.load(model).policy == monitor.policy
    assert not list(workspace.root.rglob("*.part"))


def test_what_a_killed_upload_or_save_leaves_is_not_listed_and_is_cleared_later(workspace, healthy, model):
    drafts = [workspace.root / "uploads" / ".1.part", workspace.root / "models" / "0123456789ab" / ".2.part"]
    for draft in drafts:
        draft.parent.mkdir(exist_ok=True)
        draft.write_bytes(b"half")
    os.utime(drafts[0], (0, 0))
    after = reopened(workspace)
    assert [entry.id for entry in [*after.datasets.all(), *after.models.all()]] == [healthy, model]
    assert [draft.exists() for draft in drafts] == [False, True]  # a young one may still be being written


def test_memory_levels_off_over_repeated_uploads(workspace, upload, model):
    results = [weakref.ref(workspace.results.get(model, upload(plant(60, seed)))) for seed in range(12)]
    gc.collect()
    assert sum(result() is not None for result in results) == 6


def test_the_cache_drops_what_was_used_longest_ago(tmp_path):
    cache, made = Cache(tmp_path, most_bytes=25_000), []

    def fetch(key):
        for place in tmp_path.glob("[!.]*"):
            os.utime(place, (0, place.stat().st_mtime - 10))
        cache.fetch(key, lambda: made.append(key) or {"a": plant(200).to_numpy()}, save_arrays, load_arrays)

    for key in "abacab":
        fetch(key)
    assert made == list("abcb")


def test_a_folder_that_is_not_a_workspace_or_is_too_new_is_refused(tmp_path):
    (tmp_path / "thesis.txt").write_text("mine")
    with pytest.raises(TsadError, match="holds other files"):
        Workspace(tmp_path)
    (tmp_path / "workspace.json").write_text('{"format": "tsad workspace", "version": 99}')
    with pytest.raises(TsadError, match="Upgrade tsad"):
        Workspace(tmp_path)
