"""Maps of what a model has learnt: its windows, runs and sensors as points."""

import streamlit as st

from tsad_app.layout import event_picker, heading
from tsad_app.prerequisites import require_result, require_view
from tsad_app.sections import embeddings
from tsad_core.explain import METHODS
from tsad_core.models import HasEmbeddings, HasGraph, HasKernel

heading("Embeddings", "A map on which things that look alike to the model lie close together.")
result = require_result()
monitor = result.monitor
subjects = ["Sensors"] if monitor.offering(HasGraph) else []
if monitor.offering(HasEmbeddings) or not subjects:
    require_view(result, HasEmbeddings, "embeddings")
    subjects = ["Windows", *(["Runs"] if result.data.runs is not None else []), *subjects]
event_picker(result)

with st.container(horizontal=True, gap="medium"):
    subject = embeddings.choice("One point for each of the", subjects, embeddings.SUBJECT_HELP)
    method = embeddings.choice("Projection", METHODS, embeddings.METHOD_HELP, embeddings.first_method(result, subject))
    colour = embeddings.choice("Colour by", embeddings.colourings(result, subject), embeddings.COLOUR_HELP)

if subject == "Sensors":
    embeddings.sensor_map(result, method, colour)
else:
    embeddings.window_map(result, subject, method, colour)
    if monitor.offering(HasKernel):
        embeddings.kernel(result)
