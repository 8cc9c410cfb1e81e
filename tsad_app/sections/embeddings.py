"""The parts of the Embeddings page."""

from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait

import numpy as np
import pandas as pd
import streamlit as st

from tsad_app import charts, selection, verdicts
from tsad_app.prerequisites import result_key
from tsad_app.sections import lasso
from tsad_app.sections.graph import view_of
from tsad_app.text import notice
from tsad_core import Result, TsadError
from tsad_core.explain import (
    Alignment,
    Embedded,
    Projection,
    blame,
    clusters,
    group_name,
    project,
    project_apart,
    unit_length,
)
from tsad_core.figures import (
    Kind,
    Shades,
    alignment_figure,
    blame_shades,
    chosen_figure,
    label_kinds,
    map_figure,
    numbered_kinds,
    score_shades,
    theme,
    time_shades,
)

SUBJECT_HELP = (
    "A window is the few rows up to a moment, which the model sums up in a list of numbers: its code, or embedding. "
    "A run's point is the mean of its windows' codes. A sensor's embedding is the list that GDN learnt for it."
)
METHOD_HELP = (
    "PCA keeps large distances true, and is instant. t-SNE and UMAP take a while, and keep neighbours together, but "
    "the sizes of their clusters and the gaps between them mean little."
)
COLOUR_HELP = (
    "Labels include your verdicts. Clusters are found by k-means, on the codes and not on the map. "
    "Groups are those of the Graph page, and blame is a sensor's share of the selected event's score."
)
_COLUMNS, _HEIGHT = [1.45, 1], 500
_MOST_FOR_PCA = 15  # sensors
_QUICK_SECONDS = 0.3
_BACKGROUND = ThreadPoolExecutor(2)


def choice(label: str, options: Sequence[str], help: str, first: str | None = None) -> str:
    """No control where there is nothing to choose."""
    if len(options) == 1:
        return options[0]
    return str(st.segmented_control(label, options, default=first or options[0], required=True, help=help))


def first_method(result: Result, subject: str) -> str:
    """Unrelated sensors' embeddings stand at right angles, so PCA piles most of a large plant in the middle."""
    return "t-SNE" if subject == "Sensors" and len(result.monitor.sensors) > _MOST_FOR_PCA else "PCA"


def colourings(result: Result, subject: str) -> list[str]:
    if subject == "Sensors":
        return ["Group", *(["Blame"] if selection.rows(result) else []), "Cluster"]
    return ["Score", "Time", *([] if verdicts.labels(result.data) is None else ["Label"]), "Cluster"]


def window_map(result: Result, subject: str, method: str, colour: str) -> None:
    """Windows or runs, with the selected event's path, beside what a lasso catches."""
    key = f"{result_key()}-{subject}"
    embedded, span = _embedded(key, subject, result), selection.rows(result)
    if not len(embedded.spans):
        raise TsadError("No row of this data has a score, so there is nothing to map. Choose other data.")
    chosen, (chart, side) = lasso.caught(key), st.columns(_COLUMNS, gap="medium")
    with chart:
        projection = _projected(key, method, embedded.codes)
        path = Embedded.path(result, *span).codes if span and subject == "Windows" else np.empty(0)
        figure = map_figure(
            projection,
            _colours(result, embedded, key, colour),
            _hover(result, embedded, subject),
            chosen=chosen,
            names=_run_names(result, embedded) if subject == "Runs" else None,
            path=projection.place(path) if len(path) else None,
            path_name="Path of your period" if selection.dragged(result) else "Path of the selected event",
            height=_HEIGHT,
        )
        lasso.map_chart(figure, key, projection.method)
        st.caption(_sample_note(result, embedded, subject, projection.method))
    with side:
        if 0 < len(chosen) < len(embedded.spans):
            lasso.catch(result, embedded, key, subject.lower())
        else:
            st.subheader("Lasso some points", anchor=False)
            st.markdown("Draw a loop around part of the map to list its periods, and the sensors that set it apart.")
            if subject == "Windows":
                st.caption("Or drag across the score to draw any period's path.")
            charts.time_chart(
                lambda rows: chosen_figure(result, embedded.spans[:0], rows, span),
                result.data,
                key="when",
                on_range=selection.select_rows if subject == "Windows" else None,
            )
    if 0 < len(chosen) < len(embedded.spans):
        lasso.periods(result, embedded, key)


def sensor_map(result: Result, method: str, colour: str) -> None:
    view, key, about = view_of(result), f"{selection.get('model')}-sensors", result.monitor.preparation
    points, span = unit_length(view.learnt.embeddings), selection.rows(result)  # only their directions count
    shares = blame(result, *span) if span else np.zeros(len(points))
    groups = [group_name(group) for group in [*range(view.groups.max() + 1), -1]]
    colours: list[Kind] | Shades = numbered_kinds(view.groups, groups)
    if colour != "Group":
        colours = blame_shades(shares) if colour == "Blame" else _cluster_kinds(key, points)
    chosen, (chart, side) = lasso.caught(key), st.columns(_COLUMNS, gap="medium")
    with chart:
        hover = [theme.sensor_title(name, about.units, about.descriptions) for name in about.sensors]
        projection = _projected(key, method, points)
        figure = map_figure(projection, colours, hover, chosen=chosen, names=about.sensors, height=_HEIGHT)
        lasso.map_chart(figure, key, projection.method)
        st.caption(
            "GDN's learnt embeddings. They point alike for sensors that help to forecast each other, move together or "
            "read nearly the same. Zoom in for more names."
        )
    with side:
        if len(chosen):
            lasso.heading(f"{len(chosen):,} lassoed", key)
        else:
            st.subheader("Lasso some sensors to list only them", anchor=False)
        table = {
            "Sensor": about.sensors,
            **(
                {"Description": [about.descriptions.get(name, "") for name in about.sensors]}
                if about.descriptions
                else {}
            ),
            "Group": [groups[group] for group in view.groups],
        }
        listed = chosen if len(chosen) else np.argsort(view.groups % len(groups), kind="stable")
        st.dataframe(pd.DataFrame(table).iloc[listed], hide_index=True, height=min(470, 35 * len(listed) + 38))


def kernel(result: Result) -> None:
    help = (
        "The time series cluster kernel (TCK) measures how alike two windows are without filling their gaps. TKAE is "
        "trained to give codes that agree with it, so the two pictures should show the same blocks."
    )
    st.subheader("The kernel beside the codes", anchor=False, help=help)
    alignment = _alignment(result_key(), result)
    st.caption(
        f"{len(alignment.rows)} windows from across the data. Over all pairs of them, the two similarities have a "
        f"correlation of {theme.number(alignment.correlation, 2)}, where 1 is full agreement."
    )
    charts.show(alignment_figure(result, alignment), "kernel")


def _colours(result: Result, embedded: Embedded, key: str, colour: str) -> list[Kind] | Shades:
    if colour == "Score":
        return score_shades(result, embedded.highest(result.scores.score))
    if colour == "Time":
        return time_shades(result, embedded.rows)
    if colour == "Label":
        return label_kinds(embedded.highest(np.asarray(verdicts.labels(result.data), float)))
    return _cluster_kinds(key, embedded.codes)


def _cluster_kinds(key: str, points: np.ndarray) -> list[Kind]:
    numbers = _clusters(key, points)
    return numbered_kinds(numbers, [f"Cluster {number + 1}" for number in range(numbers.max() + 1)])


def _hover(result: Result, embedded: Embedded, subject: str) -> list[str]:
    scores = map(theme.number, embedded.highest(result.scores.score).tolist())
    if subject == "Runs":
        names = map(theme.escape, _run_names(result, embedded))
        return [f"Run {name}<br>Highest score {score}" for name, score in zip(names, scores, strict=True)]
    times = map(theme.moment, result.data.frame.index[embedded.rows])
    return [f"{theme.escape(time)}<br>Score {score}" for time, score in zip(times, scores, strict=True)]


def _run_names(result: Result, embedded: Embedded) -> list[str]:
    return [] if result.data.runs is None else [str(name) for name in result.data.runs.iloc[embedded.rows]]


def _sample_note(result: Result, embedded: Embedded, subject: str, method: str) -> str:
    shown = len(embedded.spans)
    if subject == "Runs":
        return f"{shown:,} runs. Each is coloured by its highest score, or as faulty if any of its rows is."
    scored = int(result.score.count())
    note = f"All {shown:,} windows."
    if shown < scored:
        note = f"{shown:,} of {scored:,} windows: spread evenly, with more from the highest scores."
    return note + ("" if method == "PCA" else " The path goes through the nearest of them.")


@st.cache_resource(max_entries=6, show_spinner="Encoding the windows")
def _embedded(key: str, subject: str, _result: Result) -> Embedded:
    return Embedded.runs(_result) if subject == "Runs" else Embedded.windows(_result)


def _projected(key: str, method: str, points: np.ndarray) -> Projection:
    """PCA stands in until a slower method is done, so the page goes on working."""
    if method != "PCA":
        work = _projecting(key, method, points)
        if wait([work], _QUICK_SECONDS).done:
            if work.exception():
                _projecting.clear(key, method, points)  # so that the next visit tries again
            return work.result()
        _await(work, method)
    return project(points)


@st.cache_resource(max_entries=12, show_spinner=False)
def _projecting(key: str, method: str, _points: np.ndarray) -> Future[Projection]:
    return _BACKGROUND.submit(project_apart if method == "UMAP" else project, _points, method)


@st.fragment(run_every=0.5)
def _await(work: Future[Projection], method: str) -> None:
    if work.done():
        st.rerun()
    first = " The first time can take a minute." if method == "UMAP" else ""
    notice(f"Working out {method}.{first} Until then, this is PCA.")


@st.cache_resource(max_entries=6, show_spinner="Finding clusters")
def _clusters(key: str, _points: np.ndarray) -> np.ndarray:
    return clusters(_points)


@st.cache_resource(max_entries=4, show_spinner="Working out the kernel")
def _alignment(key: str, _result: Result) -> Alignment:
    return Alignment.of(_result)
