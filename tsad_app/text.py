"""Users' text on a page. Streamlit reads labels, captions and messages as Markdown, so it goes through here."""

import html
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal

import streamlit as st

from tsad_core import TsadError

Tone = Literal["info", "success", "warning", "error"]


def literal(text: object) -> str:
    """A name for use inside Markdown: a code span, which the style sheet draws as plain text."""
    text = " ".join(str(text).splitlines())
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {text} {fence}"


def notice(text: object, tone: Tone = "info") -> None:
    """A message in a box, word for word."""
    role = "alert" if tone == "error" else "status"
    st.html(f'<div class="tsad-notice {tone}" role="{role}">{html.escape(str(text))}</div>')


def sentence_html(text: str) -> str:
    """An event's sentence in large type. A line never breaks between a number and its unit."""
    unbroken = re.sub(r"(?<=\d) ", "\N{NO-BREAK SPACE}", html.escape(text))
    return f'<p class="tsad-sentence">{unbroken}</p>'


@contextmanager
def showing_errors() -> Iterator[None]:
    """Show a TsadError in place, and go on with the page. Without this, the shell shows it and the page ends."""
    try:
        yield
    except TsadError as error:
        notice(error, "error")


def tell(text: object, tone: Tone = "info") -> None:
    """A notice for the top of the page on the next run: for callbacks, and before a rerun or a change of page."""
    st.session_state.setdefault("tsad-told", []).append((str(text), tone))


@contextmanager
def telling_errors() -> Iterator[None]:
    """As `showing_errors`, for callbacks. Also works as a decorator: `@telling_errors()`."""
    try:
        yield
    except TsadError as error:
        tell(error, "error")


def show_told() -> None:
    for text, tone in st.session_state.pop("tsad-told", []):
        notice(text, tone)
