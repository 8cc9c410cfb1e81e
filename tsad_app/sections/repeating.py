"""Code that repeats, outside the dashboard, what was set up in it."""

from typing import Any

import pandas as pd
import streamlit as st

from tsad_app import recipes, selection
from tsad_app.downloads import download_button
from tsad_app.locations import workspace
from tsad_app.sections import fetching
from tsad_core import Monitor
from tsad_core.workspace import DatasetEntry


def training(healthy: DatasetEntry, keywords: dict[str, Any]) -> None:
    fetching.repeat(healthy)
    _show(recipes.training(_files(healthy), keywords))
    if edges := keywords.get("prior"):
        table = pd.DataFrame(edges, columns=["source", "target"]).to_csv(index=False)
        download_button(f"Download {recipes.EDGES_FILE}", lambda: table, recipes.EDGES_FILE)


def scoring(monitor: Monitor) -> None:
    st.caption(
        f"With the model downloaded as {recipes.MODEL_FILE}, either of these gives the same events as this page."
    )
    fetching.repeat(entry := workspace().datasets.entry(str(selection.get("data"))))
    _show(recipes.scoring(_files(entry), monitor))


def _show(recipe: recipes.Recipe) -> None:
    st.code(recipe.python, "python")
    st.code(recipe.command, "bash")


def _files(entry: DatasetEntry) -> recipes.Files:
    made = workspace().datasets.load(entry.id).options
    options = {name: made[name] for name in entry.remembered if name in made} | entry.options
    options |= {"labels_file": entry.labels_file["name"]} if entry.labels_file else {}
    return recipes.Files([source.get("path", source["name"]) for source in entry.files], options)
