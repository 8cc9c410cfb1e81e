"""What the web server does beside the pages."""

import os
import threading
import webbrowser
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.resources import files

import streamlit as st
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import FileResponse, Response
from starlette.routing import Route

from tsad_app import access, downloads, uploads
from tsad_app.locations import workspace


def plotly_js(request: Request) -> FileResponse:
    """The copy in Plotly's wheel. The address names its version, so the browser may keep it."""
    path = str(files("plotly") / "package_data" / "plotly.min.js")
    return FileResponse(path, headers={"Cache-Control": "private, max-age=31536000, immutable"})


ROUTES = [
    Route("/tsad/plotly.js", plotly_js),
    Route("/tsad/download/{ticket}", downloads.serve),
    Route("/tsad/upload", uploads.receive, methods=["PUT"]),
    Route("/tsad/signed-in", lambda _: Response(status_code=204)),  # otherwise the guard has answered
]
MIDDLEWARE = [Middleware(access.Guard)]


@asynccontextmanager
async def lifespan(app: st.App) -> AsyncIterator[None]:
    host = st.get_option("server.address")
    host = "localhost" if host in (None, "", "0.0.0.0", "::", "127.0.0.1") else f"[{host}]" if ":" in host else host
    scheme = "https" if st.get_option("server.sslCertFile") else "http"
    url = f"{scheme}://{host}:{st.get_option('server.port')}"
    print(f"tsad is at {url}\nWorkspace: {workspace().root}", flush=True)
    if access.sign_in_required() and not os.environ.get("TSAD_PASSWORD"):
        print(f"Password: {access.password()}  (set TSAD_PASSWORD to choose your own)", flush=True)
    if not st.get_option("server.headless"):
        threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
    yield
