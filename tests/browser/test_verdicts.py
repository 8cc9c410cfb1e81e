"""What people enter is kept: verdicts, notes and the maintenance log."""

import pandas as pd
from playwright.sync_api import expect

from tests.browser.test_operators import give_verdict
from tsad_core.workspace import change_review, load_review


def stored(workspace, data):
    return [(verdict.verdict, verdict.note) for verdict in load_review(workspace, data).verdicts]


def write_note(dashboard, text):
    dashboard.page.get_by_placeholder("Add a note").fill(text)
    dashboard.page.keyboard.press("Enter")
    dashboard.settle()


def test_a_stale_tab_changes_only_what_it_touches(dashboard, visit, server, workspace, own_data):
    second, third = (visit(server, dashboard.selection) for _ in range(2))
    for tab in (dashboard, second, third):
        tab.open("explain", data=own_data)
    write_note(dashboard, "blocked")
    give_verdict(second, "Fault")
    assert stored(workspace, own_data) == [("fault", "blocked")]
    write_note(third, "cleaned")
    assert stored(workspace, own_data) == [("fault", "blocked · cleaned")]
    expect(third.page.get_by_placeholder("Add a note")).to_have_value("blocked · cleaned")


def test_an_overlapping_period_gets_its_own_verdict_and_clearing_can_be_undone(dashboard, workspace, sample, own_data):
    result = workspace.results.get(sample.model, own_data)
    first, last = result.events.iloc[0][["first_row", "last_row"]]
    change_review(workspace, own_data, lambda review: review.judging(result.data, first, last + 1, "fault", "blocked"))
    page = dashboard.open("explain", data=own_data, range=f"{max(first - 30, 0)}-{first + 3}")
    expect(page.get_by_text("Partly judged.")).to_be_visible()
    give_verdict(dashboard, "Fault")
    assert stored(workspace, own_data) == [("fault", "blocked"), ("fault", "")]

    dashboard.go("Review")
    page.get_by_test_id("stDataFrame").first.click(position={"x": 16, "y": 16})  # ticks every line
    dashboard.settle()
    page.get_by_role("button", name="Clear", exact=True).first.click()
    dashboard.settle()
    assert stored(workspace, own_data) == [("", "blocked")]
    dashboard.click("History")
    dashboard.click("Undo")
    assert stored(workspace, own_data) == [("fault", "blocked"), ("fault", "")]
    expect(page.get_by_role("button", name="Undone")).to_be_visible()


def test_a_maintenance_log_is_kept_and_back_tested(dashboard, workspace, sample, own_data):
    raised = workspace.results.get(sample.model, own_data).events["raised"].iloc[0]
    page = dashboard.open("compare", data=own_data)
    expect(page.locator(".st-key-scores")).to_contain_text("PCA baseline")
    dashboard.click("Add a failure")
    page.get_by_label("When it failed").fill(str(raised + pd.Timedelta("62min")))
    page.get_by_role("textbox", name="Component").fill("*cooler*")
    dashboard.click("Add to the log")
    dashboard.open("compare", data=own_data)
    expect(page.get_by_text("Failures warned of: 1 of 1")).to_be_visible()
    (warning,) = pd.read_csv(dashboard.download("Warnings as CSV")).itertuples()
    assert warning.component == "*cooler*" and warning.warning_h > 1

    dashboard.click("Remove")
    dashboard.click("*cooler*")
    expect(page.get_by_text("Add the dates of past failures")).to_be_visible()
