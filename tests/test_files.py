import os
import stat

import polars as pl
import pytest

import tsad_core as tsad
from tests.plants import plant
from tsad_core.errors import TsadError
from tsad_core.storage.files import replacing


def write(path, text):
    with replacing(path) as draft:
        draft.write_text(text)


def test_a_failed_write_leaves_the_old_file_and_no_draft(tmp_path):
    write(tmp_path / "file", "old")
    with pytest.raises(ValueError, match="halfway"), replacing(tmp_path / "file") as draft:
        draft.write_text("new")
        raise ValueError("halfway")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_a_link_stays_a_link_and_a_private_file_stays_private(tmp_path):
    file, link = tmp_path / "file", tmp_path / "link"
    file.touch(0o600)
    link.symlink_to(file)
    write(link, "new")
    assert (link.is_symlink(), file.read_text(), stat.S_IMODE(file.stat().st_mode)) == (True, "new", 0o600)


def test_a_pipe_or_device_is_not_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(TsadError, match="a pipe"):
        write(tmp_path / "pipe", "new")
    assert (tmp_path / "pipe").is_fifo()


def test_a_tilde_is_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    plant().to_csv("~/plant.csv")
    tsad.fit(tsad.read("~/plant.csv"), "pca").save("~/m")
    assert tsad.load("~/m").policy == tsad.load(tmp_path / "m").policy


@pytest.mark.parametrize(
    ("call", "named"),
    [
        (lambda: tsad.load(None), "path of a file"),
        (lambda: tsad.read("plant.csv", "time"), "remembered takes"),
        (lambda: tsad.fit(pl.DataFrame({"a": [1.0]})), "got polars.DataFrame"),
    ],
)
def test_an_argument_of_the_wrong_kind_is_named(call, named):
    with pytest.raises(TsadError, match=named):
        call()
