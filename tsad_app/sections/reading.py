"""Data page: how a file was read, the question that it may raise, and the choices that a user can override."""

import re
from typing import Any

import streamlit as st

from tsad_app.locations import workspace
from tsad_app.prerequisites import empty_state
from tsad_app.sections import adding
from tsad_app.text import literal, telling_errors
from tsad_core import Dataset, TsadError
from tsad_core.ingest import NONE, OPTIONS, Question
from tsad_core.workspace import DatasetEntry, digest, load_with_earlier_choices

_QUESTIONS = {
    "day_first": "Which number is the day?",
    "decimal": "Which mark starts the decimals?",
    "machine": "Which machine do you want to look at?",
    "sheet": "Which sheet holds the readings?",
    "drop": "Go on without this sensor?",
    "label": "Does this column mark faults?",
    "transpose": "Is each row a sensor?",
    "half_days": "Is that morning or afternoon?",
    "time": "Go on without the times?",
}
_LABELS = {
    "decimal": "Decimal mark",
    "time": "Time columns",
    "label": "Label column",
    "tag": "Tag column",
    "value": "Value column",
    "id": "ID column",
    "runs": "IDs as runs",
    "half_days": "AM and PM",
    "tag_step": "Tag step (s)",
    "on_change": "Logged on change",
    "states": "State columns",
    "drop": "Leave out",
}
_MARKS = {",": "comma", ".": "point", ";": "semicolon", "|": "bar"}
_ADVICE = re.compile(r"(?<=\.) (Set \w+|Export it) .*", re.DOTALL)  # for those who have no buttons
_FORM_COLUMNS = 4
_EARLIER = "earlier-reading"  # a document: the choices that each change replaced, oldest first


def shown_data(selected: DatasetEntry) -> tuple[DatasetEntry, Dataset, bool]:
    """The selected data or its separate healthy file, and whether models train on it. Ends the page if unreadable."""
    healthy = workspace().datasets.healthy_for(selected.id)
    entries = {entry.id: entry for entry in (healthy, selected)}
    read = {id: _read(entry, selected) for id, entry in entries.items()}
    shown = healthy.id
    if len(entries) > 1:
        roles = {healthy.id: "Healthy data", selected.id: "Data to score"}
        names = {id: f"{role} · {literal(entries[id].name)}" for id, role in roles.items()}
        shown = st.segmented_control(
            "File",
            names,
            default=shown,
            required=True,
            format_func=names.__getitem__,
            key=f"shown-{healthy.id}-{selected.id}",
            label_visibility="collapsed",
        )
    return entries[shown], read[shown], shown == healthy.id


def account(entry: DatasetEntry, data: Dataset) -> None:
    """All that was dropped, merged or filled, and the form that overrides each choice."""
    notes = [*entry.fetched.get("notes", ()), *data.notes] or ["Nothing was dropped, merged or filled."]
    if entry.remembered and not entry.fetched:
        notes.append("Took on the choices made for an earlier file with the same sensors and layout.")
    st.markdown("\n".join(f"- {literal(note)}" for note in notes))
    if "id" in data.options and (data.options.get("machine") or data.options.get("runs")):
        again = _without(entry.options, "machine", "runs") | {"id": data.options["id"]}
        arguments = [entry, again, _without(entry.remembered, "machine", "runs")]
        st.button("Choose another machine", icon=":material/swap_horiz:", on_click=_choose, args=arguments)
    _form(entry, data)


def _read(entry: DatasetEntry, selected: DatasetEntry) -> Dataset:
    try:
        with st.spinner(f"Reading {literal(entry.name)}"):
            return load_with_earlier_choices(workspace().datasets, entry.id)
    except Question as question:
        _ask(entry, question)
    except TsadError as error:
        with empty_state("This file can't be read as it is", f"**{literal(entry.name)}**  \n{literal(error)}"):
            if entry.labels_file:
                st.button("Go on without the labels", on_click=adding.drop_labels, args=[entry])
            if entry.options:
                st.button("Undo my reading choices", on_click=_undo, args=[entry])
    with st.expander("Say how to read it"):
        _form(entry, None)
    with st.expander("Files"):
        adding.files(selected, entry)
    return st.stop()


def _ask(entry: DatasetEntry, question: Question) -> None:
    text = f"**{literal(entry.name)}**  \n{literal(_ADVICE.sub('', str(question)))}"
    with empty_state(_QUESTIONS.get(question.option, "How should this file be read?"), text):
        for label, answer in question.answers.items():
            options = entry.options | answer
            if "drop" in answer:
                options["drop"] = [*(entry.remembered | entry.options).get("drop", []), *answer["drop"]]
            st.button(literal(label), on_click=_choose, args=[entry, options, entry.remembered])


def _form(entry: DatasetEntry, data: Dataset | None) -> None:
    made, prefix = data.options if data else {}, f"reading-{digest(entry.id, entry.options)}-"
    names = [name for name, option in OPTIONS.items() if option.kind != "file" and name != "corrections"]
    roles = [made.get(name) for name in names if OPTIONS[name].kind in ("column", "columns") and name != "half_days"]
    taken = [column for role in roles if role for column in ([role] if isinstance(role, str) else role)]
    columns = list(dict.fromkeys([NONE, *taken, *(data.sensors if data else [])]))

    def apply() -> None:
        given = {name: st.session_state[prefix + name] for name in names}
        _choose(entry, {name: value for name, value in given.items() if value not in (None, "", [])}, entry.remembered)

    with st.form(prefix, border=False):
        st.caption("Grey values were worked out from the file. What you set also holds for next week's file.")
        for first in range(0, len(names), _FORM_COLUMNS):
            for name, place in zip(names[first:], st.columns(_FORM_COLUMNS), strict=False):
                with place:
                    _field(name, entry.options.get(name), made.get(name), columns, prefix + name)
        with st.container(horizontal=True):
            st.form_submit_button("Read again", on_click=apply, icon=":material/refresh:")
            untouched = not (entry.options or entry.remembered)
            st.form_submit_button("Back to automatic", on_click=_choose, args=[entry, {}, {}], disabled=untouched)


def _field(name: str, given: Any, made: Any, columns: list[str], key: str) -> None:
    option, label = OPTIONS[name], _LABELS.get(name, name.replace("_", " ").capitalize())
    common: dict[str, Any] = {
        "key": key,
        "help": option.help,
        "placeholder": "Automatic" if made is None else _shown(made),
    }
    if option.kind in ("text", "integer", "number"):
        st.text_input(label, "" if given is None else str(given), **common)
    elif option.kind == "columns":
        offered = [] if name == "half_days" else columns[name == "drop" :]  # there is no leaving out `none`
        offered = list(dict.fromkeys([*offered, *(given or [])]))
        st.multiselect(label, offered, given, accept_new_options=True, select_all=False, **common)
    else:
        choices: list[Any] = {"flag": [True, False], "column": columns}.get(option.kind) or list(option.choices)  # type: ignore[assignment]
        choices = list(dict.fromkeys(choices if given is None else [*choices, given]))
        if key not in st.session_state:  # and not `index`, which would take away the button that clears it
            st.session_state[key] = given
        st.selectbox(label, choices, None, _shown, accept_new_options=option.kind == "column", **common)


def _shown(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return ", ".join(value) if isinstance(value, list) else _MARKS.get(value, str(value))


def _without(options: dict[str, Any], *names: str) -> dict[str, Any]:
    return {name: value for name, value in options.items() if name not in names}


def _choose(entry: DatasetEntry, options: dict[str, Any], remembered: dict[str, Any]) -> None:
    replaced = {"options": entry.options, "remembered": entry.remembered}
    _keep(entry, [*workspace().datasets.document(entry.id, _EARLIER, []), replaced], options, remembered)


def _undo(entry: DatasetEntry) -> None:
    *earlier, last = workspace().datasets.document(entry.id, _EARLIER) or [{"options": {}, "remembered": {}}]
    _keep(entry, earlier, **last)


@telling_errors()
def _keep(entry: DatasetEntry, earlier: list[Any], options: dict[str, Any], remembered: dict[str, Any]) -> None:
    workspace().datasets.change(entry.id, options=options, remembered=remembered)
    workspace().datasets.update_document(entry.id, _EARLIER, lambda _: earlier[-10:])
