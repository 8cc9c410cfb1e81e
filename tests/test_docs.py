"""The manual's examples run, its links lead somewhere, and its tables match what the code declares."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

from tsad_app.cli import COMMANDS, main
from tsad_core.models.registry import MODELS, detector_class
from tsad_core.models.settings import DetectorSettings

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
FENCED = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def text(page):
    return (ROOT / page).read_text("utf-8")


def blocks(page, language):
    """Each starts with blank lines, so that a traceback gives the page's own line numbers."""
    found = (block for block in FENCED.finditer(text(page)) if block[1] == language)
    return ["\n" * block.string.count("\n", 0, block.start(2)) + block[2] for block in found]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", FENCED.sub("", text(page)), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def name(page):
    return page.relative_to(ROOT).as_posix()


@pytest.fixture
def beside_the_sample(tmp_path, monkeypatch):
    for folder in (tmp_path, tmp_path / "sample_data"):
        shutil.copytree(ROOT / "sample_data", folder, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")], ids=name)
def test_examples_run(page, beside_the_sample):
    names = {}
    for block in blocks(page, "python"):
        exec(compile(block, page, "exec"), names)
    assert names.keys() - {"__builtins__"}


def test_the_references_commands_run(beside_the_sample):
    lines = blocks("docs/reference.md", "sh")[0].strip().splitlines()
    assert {main(shlex.split(line)[1:]) for line in lines} == {0}


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_links_resolve(page):
    prose = re.sub(r"`[^`\n]*`", "", FENCED.sub("", text(page)))
    broken = []
    for link in re.findall(r'(?:\]\(|src(?:set)?=")(?!\w+:)([^)\s"]+)', prose):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(link)
    assert not broken


@pytest.mark.parametrize("command", [*COMMANDS, "fleet train", "fleet score", ""])
def test_every_option_is_in_the_manual(command, capsys):
    with pytest.raises(SystemExit):
        main([*command.split(), "--help"])
    manual = " ".join(map(text, PAGES))
    assert set(re.findall(r"--[a-z-]+", capsys.readouterr().out)) <= set(re.findall(r"--[a-z-]+", manual))


def settings_table(settings):
    rows = (f"| `{key}` | {one.default} | {one.allowed} | {one.help} |\n" for key, one in settings.items())
    return "| Setting | Default | Allowed | Meaning |\n|---|---|---|---|\n" + "".join(rows) + "\n"


@pytest.mark.parametrize("model", MODELS)
def test_the_settings_tables_are_current(model):
    common, declared = DetectorSettings.declared(), detector_class(model).Settings.declared()
    own = {key: one for key, one in declared.items() if key not in common}
    for table in (settings_table(common), f"### `{model}`\n\n{settings_table(own)}"):
        assert table in text("docs/models/README.md") + "\n", f"docs/models/README.md should hold:\n{table}"
