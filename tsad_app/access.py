"""Who may reach the dashboard. The guard stands in front of every page, route and websocket."""

import asyncio
import ipaddress
import os
import secrets
from functools import cache
from urllib.parse import parse_qs, urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection, Request
from starlette.responses import HTMLResponse, PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose
from streamlit import config

from tsad_app.locations import STATIC

_OWN_ORIGIN_ONLY = "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:; frame-ancestors 'self'"
_ENDED = "Your sign-in ended when the dashboard was restarted. Sign in again to go on where you were."
_LONGEST_FORM = 4096
_WAIT_AFTER_WRONG_SECONDS = 1


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


def sign_in_required() -> bool:
    return bool(os.environ.get("TSAD_PASSWORD")) or not is_loopback(config.get_option("server.address"))


@cache
def password() -> str:
    return os.environ.get("TSAD_PASSWORD") or secrets.token_urlsafe(12)


class Guard:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app
        self.ticket = secrets.token_urlsafe()  # what a signed-in browser holds, until the server stops
        self.attempts = asyncio.Lock()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_confined(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message)["Content-Security-Policy"] = _OWN_ORIGIN_ONLY
            await send(message)

        answer = self.app
        if scope["type"] != "lifespan" and (refusal := await self._refusal(HTTPConnection(scope), receive)):
            answer = refusal if scope["type"] == "http" else WebSocketClose(1008)
        await answer(scope, receive, send_confined)

    async def _refusal(self, connection: HTTPConnection, receive: Receive) -> Response | None:
        host, origin = connection.headers.get("host", ""), connection.headers.get("origin")
        if origin is not None and origin.partition("://")[2] != host:
            return PlainTextResponse("Requests from other sites are refused.", 403)
        if not sign_in_required():
            local = is_loopback(_hostname(host)) and is_loopback(connection.client and connection.client.host)
            return None if local else PlainTextResponse("This dashboard answers at localhost only.", 403)
        if _same(connection.cookies.get(_cookie_name(), ""), self.ticket):
            return None
        if connection.scope.get("method") == "POST":
            return await self._sign_in(Request(connection.scope, receive))
        return _form(_ENDED if _cookie_name() in connection.cookies else "")

    async def _sign_in(self, request: Request) -> Response:
        body = b""
        async for part in request.stream():
            if len(body := body + part) > _LONGEST_FORM:
                return _form("")
        async with self.attempts:  # one at a time, so that guessing in parallel gains nothing
            if not _same(parse_qs(body.decode(errors="replace")).get("password", [""])[0], password()):
                await asyncio.sleep(_WAIT_AFTER_WRONG_SECONDS)
                return _form("That is not the password.")
        response = RedirectResponse(f"?{request.url.query}", 303)
        response.set_cookie(_cookie_name(), self.ticket, httponly=True, secure=request.url.scheme == "https")
        return response


def _form(complaint: str) -> Response:
    return HTMLResponse((STATIC / "sign_in.html").read_text("utf-8").replace("{complaint}", complaint), 401)


def _cookie_name() -> str:
    return f"tsad-{config.get_option('server.port')}"  # browsers share cookies between ports


def _hostname(host: str) -> str | None:
    try:
        return urlsplit(f"//{host}").hostname
    except ValueError:
        return None


def _same(given: str, wanted: str) -> bool:
    return secrets.compare_digest(given.encode(), wanted.encode())
