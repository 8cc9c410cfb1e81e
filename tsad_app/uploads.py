"""Uploads, which stream to disk. Streamlit's own would stay in memory for as long as their tab is open."""

import re
import secrets
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import streamlit as st
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import PlainTextResponse, Response

from tsad_app.locations import STATIC, workspace
from tsad_app.text import telling_errors
from tsad_core import TsadError

MOST_BYTES = 2 << 30
_TOO_LARGE = f"An upload may be up to {MOST_BYTES >> 30} GB. Start tsad with --folder to open larger files."
_ABANDONED_SECONDS = 24 * 3600
_SCRIPT = (STATIC / "upload_box.js").read_text("utf-8")


@dataclass(frozen=True)
class Upload:
    name: str
    ticket: str | None  # None until all of it has arrived

    def open(self) -> IO[bytes]:
        try:
            return _path(self.ticket).open("rb")
        except OSError as error:
            raise TsadError(f"{self.name} is no longer on the server. Upload it again.") from error


def upload_box(label: str, key: str, *, several: bool = False, help: str | None = None) -> list[Upload]:
    """The files that the user has chosen or dropped. They stay until `empty_box`."""
    round = st.session_state.get(f"{key}-round", 0)
    with st.container(key=key, gap="xxsmall"):
        st.markdown(f":small[{label}]", help=help, width="content")
        files = [vars(upload) for upload in _held(key)]
        data = {"label": label, "several": several, "files": files, "mostBytes": MOST_BYTES, "tooLarge": _TOO_LARGE}
        component = st.components.v2.component("upload_box", js=_SCRIPT, isolate_styles=False)
        component(key=f"files-of-{key}-{round}", data=data, on_files_change=lambda: None)
    return _held(key)


def take_upload(label: str, key: str, take: Callable[[str, IO[bytes]], object], help: str | None = None) -> None:
    """A box for one file, whose name and content go to `take` as soon as it has arrived."""
    for upload in upload_box(label, key, help=help):
        if upload.ticket:
            with telling_errors(), upload.open() as content:
                take(upload.name, content)
            empty_box(key)
            st.rerun()


def empty_box(key: str) -> None:
    for upload in _held(key):
        _path(upload.ticket).unlink(missing_ok=True)
    st.session_state[f"{key}-round"] = st.session_state.get(f"{key}-round", 0) + 1


async def receive(request: Request) -> Response:
    """Keep the request's body, and answer with its ticket."""
    await run_in_threadpool(_drop_abandoned)
    path = _path(ticket := secrets.token_hex(16))
    try:
        with path.open("wb") as file:
            async for part in request.stream():
                if file.tell() + len(part) > MOST_BYTES:
                    raise TsadError(_TOO_LARGE)
                await run_in_threadpool(file.write, part)
    except (OSError, ClientDisconnect, TsadError) as error:
        path.unlink(missing_ok=True)
        return PlainTextResponse(getattr(error, "strerror", None) or str(error), 422)
    return PlainTextResponse(ticket)


def _held(key: str) -> list[Upload]:
    state = st.session_state.get(f"files-of-{key}-{st.session_state.get(f'{key}-round', 0)}") or {}
    return [Upload(str(file["name"]), file.get("ticket")) for file in state.get("files") or []]


def _path(ticket: str | None) -> Path:
    """A ticket comes from the browser, so only its hex digits become part of the path."""
    return workspace().root / f".upload-{re.sub('[^0-9a-f]', '', str(ticket))}.part"


def _drop_abandoned() -> None:
    for path in workspace().root.glob(".upload-*.part"):
        with suppress(OSError):
            if time.time() - path.stat().st_mtime > _ABANDONED_SECONDS:
                path.unlink()
