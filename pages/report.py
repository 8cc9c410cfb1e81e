"""Hand the findings over: a report, a presentation, and the events and scores as tables."""

import streamlit as st

from tsad_app import selection, verdicts
from tsad_app.charts import show
from tsad_app.downloads import table_downloads
from tsad_app.layout import heading
from tsad_app.locations import workspace
from tsad_app.prerequisites import require_result
from tsad_app.sections import presentation
from tsad_app.text import literal
from tsad_core import exports
from tsad_core.figures import score_figure, theme
from tsad_core.report import MOST_CARDS, missed_faults, report_html, summary, usual_events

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

usual, events = usual_events(result, review), review.events(result)
offered = events[events.index.isin(usual) | (events["peak"].rank(ascending=False) <= 5 * MOST_CARDS)]
event_names = {
    event.Index: " · ".join(
        filter(None, [f"{event.Index}", theme.moment(event.onset), *event.sensors[:1], event.verdict])
    )
    for event in offered.itertuples()
}
actions = st.container(horizontal=True, vertical_alignment="bottom")
chosen = st.multiselect(
    "Events with a card",
    event_names,
    usual,
    format_func=event_names.__getitem__,
    max_selections=MOST_CARDS,
    help="At first, confirmed faults and then the strongest, without false alarms and planned work. "
    "A known fault that raised no alarm always gets a card.",
    placeholder="None: the report will have just its summary",
)

with actions:
    title = st.text_input("Title", "Monitoring report", max_chars=200, width=360)
    st.download_button(
        "Download the report",
        lambda: report_html(result, review, chosen, title, names),
        "report.html",
        "text/html",
        help="One file that opens offline. Print it from the browser for a PDF.",
        on_click="ignore",
        type="primary",
        icon=":material/download:",
    )
    st.button(
        "Present",
        help="One event a screen. The arrow keys step through them, and Esc ends it.",
        icon=":material/present_to_all:",
        disabled=not chosen and not missed_faults(result, review),
        on_click=presentation.begin,
        args=[chosen],
    )

st.subheader("Tables", anchor=False)
with st.container(horizontal=True):
    table_downloads("Events", "events", lambda: exports.events_table(events))
    table_downloads("Scores", "scores", lambda: exports.row_table(result.to_frame()))
