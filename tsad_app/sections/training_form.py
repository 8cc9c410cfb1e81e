"""What to train: the healthy data, the model, its settings and any prior knowledge."""

from functools import partial
from typing import IO, Any

import numpy as np
import streamlit as st

from tsad_app import selection
from tsad_app.locations import workspace
from tsad_app.navigation import button_to
from tsad_app.plans import change_plan
from tsad_app.sections.tuning import BUDGET_HELP
from tsad_app.text import literal, notice, telling_errors
from tsad_app.uploads import take_upload
from tsad_app.widgets import ListEdit, bound, bound_list, select
from tsad_core.figures import theme
from tsad_core.findings import rate_period
from tsad_core.models import MODELS, SEED, Setting, detector_class
from tsad_core.prepare import Plan, complete, describe_rows, read_edges
from tsad_core.workspace import DatasetEntry

WITH_A_GRAPH = ("auto", "gdn")
_MUCH_MISSING = 0.2
_SAMPLED_ROWS = 5000
_DEFAULTS = "defaults"


def model_picker() -> str:
    return st.radio(
        "Model",
        list(MODELS),
        format_func=lambda name: f"**{MODELS[name].title}**",
        captions=[model.good_for for model in MODELS.values()],
        key="train-model",
        persist_state="session",
        help="If in doubt, keep Auto. Compare sets trained models side by side.",
    )


def healthy_picker() -> DatasetEntry:
    """The selected data's healthy data. A change is kept with the selected data."""
    datasets, scored = workspace().datasets, str(selection.get("data"))
    healthy, names = datasets.healthy_for(scored), {entry.id: entry.name for entry in datasets.all()}
    with st.container(horizontal=True, vertical_alignment="bottom"):
        select(
            "Learn what is healthy from",
            names,
            healthy.id,
            lambda id: datasets.change(scored, healthy=id),
            "train-healthy",
            help="The model learns from this data's healthy periods, and then scores the data in the sidebar.",
        )
        button_to("data", "Choose healthy periods")
    return healthy


def healthy_summary(healthy: DatasetEntry, model: str) -> int | None:
    """How much there is to learn from. Gives the step that the model will have."""
    datasets = workspace().datasets
    plan = datasets.plan(healthy.id)
    kept, rows, sensors, missing, step = _summary(datasets.key(healthy.id), plan, healthy.id)
    with st.container(horizontal=True, gap="large"):
        help = "What is left after the healthy periods, exclusions, off rule and labelled faults."
        st.metric("Healthy rows", f"{kept:,} of {rows:,}", help=help, width="content")
        if step:
            st.metric(
                "Healthy time", describe_rows(kept, step), help="Those rows as a length of time.", width="content"
            )
        st.metric("Sensors", f"{sensors:,}", help="Before any that can't be used are left out.", width="content")
        help = "The share of readings that are missing in the healthy rows, apart from wholly empty sensors."
        st.metric("Missing", theme.percent(missing), help=help, width="content")
    if missing >= _MUCH_MISSING and model != "tkae":
        notice(
            f"{theme.percent(missing)} of the readings are missing. TKAE is made for that: it takes gaps as they are."
        )
        st.button("Use TKAE", on_click=st.session_state.update, args=[{"train-model": "tkae"}])
    return step


def chosen_settings(model: str) -> dict[str, Any]:
    """Keywords of `tsad.fit` that the user has changed. They are kept while the form is folded away."""
    return st.session_state.setdefault(f"train-settings-{model}", {})


def settings_form(model: str, step: int | None) -> None:
    chosen = chosen_settings(model)
    with st.spinner("Loading the model's settings"):
        kind = detector_class(model).Settings

    def save(name: str, usual: Any, value: Any) -> None:
        chosen.pop(name, None)
        chosen.update({} if value == usual else {name: value})

    def choose_preset(preset: str) -> None:
        for name in kind.declared():
            chosen.pop(name, None)
        save("preset", _DEFAULTS, preset)

    first, second, third = st.columns(3)
    first.number_input(
        "Alarm budget",
        0.01,
        value=None,
        step=1.0,
        format="%g",
        placeholder=f"false events {rate_period(step)[1]}",
        help=f"{BUDGET_HELP} Leave it empty for the default threshold.",
        **bound(f"budget-{model}", chosen.get("budget"), partial(save, "budget", None)),
    )
    with second:
        _field("Seed", SEED, bound(f"seed-{model}", chosen.get("seed", 0), partial(save, "seed", 0)))
    if kind.presets:
        preset = bound(f"preset-{model}", chosen.get("preset", _DEFAULTS), choose_preset)
        third.selectbox("Preset", [_DEFAULTS, *kind.presets], help="A named group of the settings below.", **preset)
    starting = kind.presets.get(chosen.get("preset", ""), {})
    for count, (name, setting) in enumerate(kind.declared().items()):
        if count % 3 == 0:
            columns = st.columns(3, vertical_alignment="bottom")
        usual = starting.get(name, setting.default)
        with columns[count % 3]:
            _field(
                literal(name), setting, bound(f"{model}-{name}", chosen.get(name, usual), partial(save, name, usual))
            )
    st.button("Restore the defaults", icon=":material/undo:", disabled=not chosen, on_click=chosen.clear)


def prior_form(healthy: DatasetEntry) -> None:
    """Which sensors may depend on which. It is kept with the healthy data."""
    datasets = workspace().datasets
    plan, sensors = datasets.plan(healthy.id), datasets.load(healthy.id).sensors

    def save_edges(_name: str, content: IO[bytes]) -> None:
        Plan(prior=(edges := read_edges(content))).candidates(sensors, sensors)  # refuses a sensor that isn't there
        datasets.update_plan(healthy.id, prior=edges)

    def save_group(shown: list[str], edit: ListEdit) -> None:
        def change(groups: list[list[str]]) -> list[list[str]]:
            shared = [len(set(group) & set(shown)) / len({*group, *shown}) for group in groups]
            at = shared.index(max(shared)) if any(shared) else len(groups)  # another tab may have edited or moved it
            return list(filter(None, [*groups[:at], edit([*groups, []][at]), *groups[at + 1 :]]))

        change_plan(healthy.id, "groups", change, [])

    st.caption("Optional. The graph links a listed sensor only to what you allow here. Other sensors stay free.")
    left, right = st.columns(2)
    with left:
        if edges := plan.get("prior"):
            st.markdown(f"An edge list allows **{len(edges):,}** links.")
            remove = partial(change_plan, healthy.id, "prior", lambda _: None)
            st.button("Remove the edge list", on_click=telling_errors()(remove))
        else:
            help = "A text file with source,target on each line: the target may depend on the source."
            take_upload("Edge list", "edges", save_edges, help)
    with right:
        groups: list[list[str]] = [*plan.get("groups", []), []]
        for at, group in enumerate(groups):
            st.multiselect(
                f"Group {at + 1}",
                list(dict.fromkeys([*sensors, *group])),
                placeholder="Choose sensors",
                help="Sensors that may depend on each other, such as those of one pump.",
                **bound_list(f"group-{at}", group, partial(save_group, group)),
            )


def _field(label: str, setting: Setting, binding: dict[str, Any]) -> None:
    help = f"{setting.help} Default: {setting.default}."
    if setting.choices:
        st.selectbox(label, setting.choices, help=help, **binding)
    elif isinstance(setting.default, bool):
        st.toggle(label, help=help, **binding)
    elif isinstance(setting.default, int):
        low, high = (int(end) if np.isfinite(end) else None for end in (setting.low, setting.high))
        st.number_input(label, low, high, step=1, help=help, **binding)
    else:
        least, most = (float(end) if np.isfinite(end) else None for end in (setting.low, setting.high))
        st.number_input(label, least, most, step=float(setting.default) / 10 or 0.1, format="%g", help=help, **binding)


@st.cache_data(max_entries=16, show_spinner="Reading the data")
def _summary(key: str, fields: dict[str, Any], _id: str) -> tuple[int, int, int, float, int | None]:
    data, plan, step, *_ = complete(workspace().datasets.load(_id), Plan(**fields))
    kept = np.flatnonzero(plan.healthy_rows(data, step))
    missing = data.frame.iloc[kept[:: 1 + len(kept) // _SAMPLED_ROWS]].isna().mean()
    return len(kept), len(data), len(data.sensors), float(missing[missing < 1].mean()), step
