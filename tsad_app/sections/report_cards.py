"""Which events get a card in the report, and a slide in the presentation."""

import streamlit as st

from tsad_app import selection
from tsad_app.locations import workspace
from tsad_app.widgets import ListEdit, bound_list
from tsad_core import Result
from tsad_core.figures import theme
from tsad_core.report import MOST_CARDS, usual_events
from tsad_core.review import Review

_HELP = (
    "At first, confirmed faults and then the strongest, without false alarms and planned work. "
    "A known fault that raised no alarm always gets a card."
)


def chosen(result: Result, review: Review) -> list[int]:
    """The usual events, with the user's additions and removals."""
    usual, ends = usual_events(result, review), result.events[["first_row", "last_row"]].to_numpy()
    marks = {
        int(event): wanted
        for row, wanted in workspace().preferences.get(_name(), {}).items()
        for event in result.events.index[(ends[:, 0] <= int(row)) & (int(row) <= ends[:, 1])]
    }
    wanted = [event for event in dict.fromkeys([*marks, *usual]) if marks.get(event, True)]
    return sorted(wanted[:MOST_CARDS])


def picker(result: Result, review: Review) -> list[int]:
    shown, events = chosen(result, review), review.events(result)
    strongest = events["peak"].rank(ascending=False) <= 5 * MOST_CARDS
    names = {
        event.Index: " · ".join(
            filter(None, [f"{event.Index}", theme.moment(event.onset), *event.sensors[:1], event.verdict])
        )
        for event in events[events.index.isin(shown) | strongest].itertuples()
    }

    def save(edit: ListEdit) -> None:
        """Numbers change with the threshold, so an event is marked by the row of its peak."""
        marks = dict.fromkeys(set(names) - set(edit(list(names))), False) | dict.fromkeys(edit([]), True)
        rows = {str(selection.peak_row(result, event)): wanted for event, wanted in marks.items()}
        workspace().preferences.update(
            _name(), lambda earlier: {row: earlier[row] for row in earlier if row not in rows} | rows, {}
        )

    st.multiselect(
        "Events with a card",
        names,
        format_func=names.__getitem__,
        max_selections=MOST_CARDS,
        help=_HELP,
        placeholder="None: the report will have just its summary",
        **bound_list(f"cards-{hash(tuple(names.items()))}", shown, save),
    )
    return shown


def _name() -> str:
    return f"report cards {selection.get('data')} {selection.get('model')}"
