"""Where the Live page's rows come from. A feed lasts as long as its tab, and moves only while the page is open."""

from collections.abc import Callable
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import Any

import streamlit as st

from tsad_app import selection
from tsad_app.locations import workspace
from tsad_app.prerequisites import empty_state, require_data
from tsad_app.text import literal
from tsad_app.widgets import select
from tsad_core import Monitor, TsadError
from tsad_core.ingest import FileTail, Slices
from tsad_core.live import Board, Runner
from tsad_core.prepare import describe_rows, typical_step

TICK_SECONDS = 1.0
_ROWS_A_SECOND = (1, 10, 100, 1000)
_TIME_A_SECOND = {
    "1 s": 1,
    "10 s": 10,
    "1 min": 60,
    "10 min": 600,
    "1 h": 3600,
    "6 h": 21_600,
    "1 day": 86_400,
    "1 week": 604_800,
}
_MOST_CELLS = 1_000_000  # in one push


@dataclass
class Replay:
    board: Board
    source: Slices
    speed: int | None = None  # rows a second; None is as fast as it goes
    running: bool = False

    def advance(self) -> None:
        most = max(1, _MOST_CELLS // len(self.source.data.sensors))
        self.source.rows = min(most, round((self.speed or most) * TICK_SECONDS))
        self.board.advance(0 if self.speed and not self.source.finished else TICK_SECONDS / 2)
        self.running = not self.board.runner.finished and not self.board.failure


@dataclass
class Following:
    board: Board
    path: Path
    running: bool = True

    def advance(self) -> None:
        try:
            workspace().sources.allowed(self.path)  # it may have become a link since it was chosen
        except TsadError as error:
            self.board.failure = str(error)
        else:
            self.board.advance(TICK_SECONDS / 2)


Feed = Replay | Following


def replay(monitor: Monitor) -> Replay:
    data = require_data()

    def start() -> Replay:
        source = Slices(data)
        return Replay(Board(Runner(monitor.stream(), source)), source)

    feed = _kept(monitor, workspace().datasets.key(str(selection.get("data"))), start)
    speeds = _speeds(typical_step(data.take(slice(1000))))
    feed.speed = speeds[st.selectbox("Speed", speeds, len(speeds) // 2, label_visibility="collapsed", width=190)]
    label, icon = ("Pause", "pause") if feed.running else ("Play", "play_arrow")
    toggle = {"on_click": setattr, "args": [feed, "running", not feed.running]}
    st.button(label, type="primary", icon=f":material/{icon}:", disabled=feed.board.runner.finished, **toggle)  # type: ignore[arg-type]
    st.button(
        "Start over", icon=":material/replay:", disabled=not feed.source.given and not feed.running, on_click=_forget
    )
    return feed


def follow(monitor: Monitor) -> Following | None:
    if not (files := workspace().sources.listed()):
        return None
    names, preferences = {str(file): str(file) for file in files}, workspace().preferences
    chosen, look = preferences.get("live-file", None), {"label_visibility": "collapsed", "width": 520}

    def save(name: str) -> None:
        preferences.update("live-file", lambda _: name, None)

    select("File", names, chosen if chosen in names else None, save, "live-file", placeholder="Choose a file", **look)
    if chosen not in names:
        return None
    path = Path(chosen)
    source = FileTail(path, monitor.provenance.reading)
    feed = _kept(monitor, path, lambda: Following(Board(Runner(monitor.stream(), source)), path))
    st.button("Start over", icon=":material/replay:", on_click=_forget)
    return feed


def how_to_follow() -> None:
    folders = ", ".join(literal(folder) for folder in workspace().folders)
    text = f"Choose a CSV file that is being written in {folders}."
    if not folders:
        text = "Start the dashboard as `tsad --folder DIR`, with the folder in which the CSV file is being written."
    with empty_state("No file is being followed", f"{text} To watch without a browser, use `tsad watch`."):
        pass


def _speeds(step: int | None) -> dict[str, int | None]:
    """Rows a second, by name."""
    rows = {f"{describe_rows(count, None)} a second": count for count in _ROWS_A_SECOND}
    timed = {f"{name} a second": round(seconds * 1e9 / (step or 1)) for name, seconds in _TIME_A_SECOND.items()}
    useful = {name: count for name, count in timed.items() if 1 <= count <= 2 * _ROWS_A_SECOND[-1]}
    return {**(useful if step and len(useful) > 1 else rows), "Fastest": None}


def _kept[Kept](monitor: Monitor, source: Any, make: Callable[[], Kept]) -> Kept:
    """The same feed for as long as its source, the model and its tuning stay the same."""
    subject = (source, selection.get("model"), astuple(monitor.policy), monitor.muted, monitor.renames)
    if st.session_state.get("tsad-feed", (None,))[0] != subject:
        st.session_state["tsad-feed"] = subject, make()
    return st.session_state["tsad-feed"][1]


def _forget() -> None:
    st.session_state.pop("tsad-feed", None)
