"""Downloads. A click reaches the page after every edit before it, and the file is then made while the page goes on.

Streamlit's own button is not used: any rerun, such as a job's poll, may drop its file before the browser asks for it.
"""

import secrets
from collections.abc import Callable
from functools import partial
from typing import Any
from urllib.parse import quote

import pandas as pd
import streamlit as st
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response

from tsad_core import TsadError, exports

_MOST_WAITING = 16  # a tab may close between its click and its request
_waiting: dict[str, Callable[[], bytes | str]] = {}


def download_button(label: str, make: Callable[[], bytes | str], file_name: str, **button: Any) -> None:
    """`make` runs outside the page, so it can't use the selection. `button` are keywords of `st.button`."""
    key = button.pop("key", f"download-{file_name}")
    state = st.session_state.setdefault(f"{key}-state", {})
    with st.container(width="content", gap=None):
        look: dict[str, Any] = {"icon": ":material/download:"} | button
        st.button(label, key, on_click=state.update, kwargs={"clicked": True}, **look)
        if state.pop("clicked", False):
            state["ticket"] = secrets.token_hex(16)
            _waiting[state["ticket"]] = make
            for ticket in list(_waiting)[:-_MOST_WAITING]:
                _waiting.pop(ticket, None)
        if state.get("ticket") in _waiting:
            script = f'tsad.download("{state["ticket"]}", "{quote(file_name)}")'
            st.html(f"<script>{script}</script>", unsafe_allow_javascript=True)


def table_downloads(label: str, file_name: str, make: Callable[[], pd.DataFrame], **button: Any) -> None:
    """A `download_button` for CSV and one for Excel."""

    def content(excel: bool) -> bytes:
        return exports.table_bytes(make(), excel=excel)

    for kind, suffix in (("CSV", "csv"), ("Excel", "xlsx")):
        download_button(f"{label} as {kind}", partial(content, suffix == "xlsx"), f"{file_name}.{suffix}", **button)


def serve(request: Request) -> Response:
    """The file for a ticket, once."""
    if (make := _waiting.pop(request.path_params["ticket"], None)) is None:
        return PlainTextResponse("This download has expired. Click its button again.", 410)
    try:
        return Response(make(), media_type="application/octet-stream")
    except TsadError as error:
        return PlainTextResponse(str(error), 422)
