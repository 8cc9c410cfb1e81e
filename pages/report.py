"""Hand the findings over: a report, a presentation, and the events and scores as tables."""

import streamlit as st

from tsad_app import selection, verdicts
from tsad_app.charts import show
from tsad_app.downloads import download_button, table_downloads
from tsad_app.layout import heading
from tsad_app.locations import workspace
from tsad_app.prerequisites import require_result
from tsad_app.sections import health_overview, presentation, report_cards
from tsad_app.text import literal
from tsad_app.widgets import kept
from tsad_core import exports
from tsad_core.figures import score_figure
from tsad_core.report import chosen_conditions, missed_faults, report_html, summary

if presentation.is_on():
    presentation.show(require_result(), verdicts.review())
    st.stop()

heading("Report", "Hand the findings to the people who run the plant.")
result = require_result()
review = verdicts.review()
names = {
    "data": workspace().datasets.entry(str(selection.get("data"))).name,
    "model": workspace().models.entry(str(selection.get("model"))).name,
}

with st.container(border=True):
    st.markdown(literal(" ".join(summary(result, review))))
    show(score_figure(result, labels=review.labels(result.data), height=230), key="overview")

actions = st.container(horizontal=True, vertical_alignment="bottom")
chosen = report_cards.picker(result, review)

with actions:
    naming = kept(f"report title {selection.get('data')}", "Monitoring report")
    title = st.text_input("Title", max_chars=200, width=360, **naming)
    download_button(
        "Download the report",
        lambda: report_html(result, review, chosen, title, names),
        "report.html",
        help="One file that opens offline. Print it from the browser for a PDF.",
        type="primary",
    )
    st.button(
        "Present",
        help="One condition or event a screen. The arrow keys step through them, and Esc ends it.",
        icon=":material/present_to_all:",
        disabled=not (chosen or missed_faults(result, review) or chosen_conditions(result, review)),
        on_click=presentation.begin,
    )

st.subheader("Tables", anchor=False)
with st.container(horizontal=True):
    table_downloads("Events", "events", lambda: exports.events_table(review.events(result)))
    table_downloads("Scores", "scores", lambda: exports.row_table(result.to_frame()))
if result.monitor.has_conditions:
    health_overview.downloads(result, review)
