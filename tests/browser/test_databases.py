"""The Data page, on a database."""

from playwright.sync_api import expect
from sqlalchemy import create_engine

from tests.plants import plant
from tsad_core.workspace import Workspace

SOURCES = """
[sources.plant]
url = "sqlite:///plant.db"
table = "readings"
id = "pump"

[sources.lost]
url = "sqlite:///lost.db"
table = "readings"
"""


def test_tags_are_searched_and_fetched_and_newer_rows_follow(start_server, visit, tmp_path):
    rows, engine = plant(600).assign(pump="P-101"), create_engine(f"sqlite:///{tmp_path}/plant.db")
    rows[:400].to_sql("readings", engine)
    (tmp_path / "plant.toml").write_text(SOURCES)
    server = start_server("--sources", tmp_path / "plant.toml")
    tab = visit(server)
    page = tab.open()
    page.get_by_text("From a database").click()
    tab.choose("Source", "lost")
    expect(page.get_by_role("alert")).to_contain_text("The source 'lost' could not be read: there is no file")
    tab.choose("Source", "plant")
    for typed, tag in (("flo", "flow"), ("hea", "heat")):
        page.get_by_role("combobox", name="Tags").fill(typed)
        page.get_by_role("option", name=tag, exact=True).click()
        tab.settle()
    page.keyboard.press("Escape")
    tab.choose("Step", "10min")
    page.get_by_role("button", name="Fetch").click()
    expect(page.get_by_role("combobox", name="Data").first).to_have_value("P-101 from 2025-01-01")
    datasets, id = Workspace(server.root).datasets, tab.address["data"]
    assert datasets.load(id).frame.shape == (40, 2)

    rows[400:].to_sql("readings", engine, if_exists="append")
    page.get_by_role("button", name="Fetch newer rows").click()
    expect(page.get_by_text("Added 20 newer rows.")).to_be_visible()
    tab.settle()
    assert datasets.load(id).frame.shape == (60, 2)
    tab.open("train").get_by_text("Repeat in code").click()
    expect(page.get_by_text("--machine=P-101")).to_contain_text("tsad fetch plant.toml plant --tag=flow --tag=heat")
