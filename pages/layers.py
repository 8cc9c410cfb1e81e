"""An autoencoder's error layer by layer, where a fault can show that the input misses."""

import streamlit as st

from tsad_app import charts, selection
from tsad_app.layout import event_picker, heading
from tsad_app.prerequisites import require_result, require_view
from tsad_app.text import notice
from tsad_core.explain import SCORES, Layers, sensors_behind, surroundings
from tsad_core.figures import (
    behind_figure,
    event_shading,
    layers_figure,
    profile_figure,
    selected_shading,
    theme,
    unscored_shadings,
)
from tsad_core.models import HasLayers

HOW = (
    "An autoencoder squeezes recent readings through its layers into a short code, and rebuilds them from it. The "
    "rebuilt readings then go through the same layers, and each layer's error is how far the two passes differ there. "
    "The healthy limit is what 99% of held-out healthy rows stay under."
)
BEHIND = (
    "The share of a layer's error above the healthy level that goes away when that one sensor is put at its expected "
    "value. It is a lead, not proof of a cause, and the shares need not add up to 100%."
)
SCORE_HELP = (
    "The error of the input alone: how badly the readings are rebuilt.",
    "Simple aggregation along the pathway: the errors of all layers, added up.",
    "Normalised aggregation along the pathway: all layers' errors, each direction judged against its healthy spread.",
)

heading("Layers", "Where in the autoencoder a fault shows. Deeper layers can see what the input misses.")
result = require_result()
require_view(result, HasLayers, "layers to look into", "rapp")
event_picker(result)
span = selection.rows(result)

over_time, profile = st.columns([1.7, 1], gap="medium")
with over_time:
    shadings = [event_shading(result), *unscored_shadings(result)]
    shadings += [selected_shading(span)] if span else []
    charts.time_chart(
        lambda rows: layers_figure(result, rows, shadings, height=590),
        result.data,
        key="layers",
        rows=span and surroundings(result, *span, times=3),
        on_range=selection.select_rows,
        hint="Drag over any period to see its profile.",
    )

with profile:
    name = "Your period" if selection.dragged(result) else "This event"
    st.subheader(f"{name}, by layer" if span else "By layer", anchor=False, help=HOW)
    if span is None or not len((layers := Layers.during(result, *span)).rows):
        notice("No row in this period has a score." if span else "There are no events. Drag across the chart instead.")
        st.stop()
    behind = sensors_behind(result, *span)
    notice(layers.suggestion(behind))
    charts.show(profile_figure(layers, "Median here", height=210), "profile")
    if len(telling := behind[behind.max(axis=1) >= 0.05].head(4)):
        st.markdown("**Sensors behind each layer's error**", help=BEHIND)
        charts.show(behind_figure(telling, result.monitor.sensors), "behind")
    st.text(layers.finding())
    st.caption("Share of its rows above the healthy limit")
    for column, title, share, help in zip(st.columns(3, gap=None), SCORES, layers.beyond, SCORE_HELP, strict=False):
        column.metric(title, theme.percent(share), help=help)
