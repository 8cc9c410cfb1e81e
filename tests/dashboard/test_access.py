"""Who can reach the server. Every request here goes to a server that the test started, on loopback."""

import asyncio
import re
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from starlette.responses import PlainTextResponse
from streamlit.testing.v1.util import patch_config_options

from tests.servers import Server
from tsad_app import access, cli
from tsad_app.locations import SITE

ROUTES = ["/", "/detect", "/tsad/plotly.js", "/_stcore/health", "/_stcore/host-config", "/tsad/download/any"]
WEBSOCKET = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "AAAAAAAAAAAAAAAAAAAAAA==",
}


def ask(server, path, headers=None, method="GET", body=None):
    connection = HTTPConnection("127.0.0.1", urlsplit(server.url).port, timeout=60)
    try:
        connection.request(method, path, body, headers or {})
        return connection.getresponse()
    finally:
        connection.close()


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    """`streamlit run app.py`, from another folder."""
    command = ["streamlit", "run", SITE / "app.py", "--server.port=0", "--server.headless=true"]
    with Server(tmp_path_factory.mktemp("workspace"), command=command) as server:
        yield server


def test_it_listens_on_loopback_only(plain):
    if not (table := Path("/proc/net/tcp")).exists():
        pytest.skip("Only Linux lists its sockets in a file.")
    listening = re.findall(rf": (\w+):{urlsplit(plain.url).port:04X} 0+:0000 0A", table.read_text())
    assert listening == ["0100007F"]


def test_a_foreign_host_or_origin_is_refused_on_every_route(plain):
    assert ask(plain, "/").status == ask(plain, "/tsad/plotly.js").status == 200
    assert ask(plain, "/_stcore/stream", WEBSOCKET).status == 101
    for foreign in ({"Host": "plant.example"}, {"Host": "localhost.plant.example"}, {"Origin": "http://plant.example"}):
        assert {ask(plain, route, foreign).status for route in ROUTES} == {403}
        assert ask(plain, "/_stcore/stream", WEBSOCKET | foreign).status == 403


def test_pages_may_load_nothing_from_another_origin(plain):
    assert ask(plain, "/").headers["Content-Security-Policy"].startswith("default-src 'self'")


def test_with_a_password_every_route_asks_for_it(tmp_path):
    with Server(tmp_path / "workspace", environment={"TSAD_PASSWORD": "open sésame"}) as server:
        assert {ask(server, route).status for route in ROUTES} == {401}
        assert ask(server, "/tsad/upload", method="PUT", body=b"x").status == 401
        assert ask(server, "/_stcore/stream", WEBSOCKET).status == 403
        assert ask(server, "/", method="POST", body="password=wrong").status == 401

        welcome = ask(server, "/detect?event=3", method="POST", body="password=open+s%C3%A9same")
        assert (welcome.status, welcome.headers["Location"]) == (303, "?event=3")
        cookie = {"Cookie": welcome.headers["Set-Cookie"].partition(";")[0]}
        assert ask(server, "/tsad/plotly.js", cookie).status == 200
        assert ask(server, "/_stcore/stream", WEBSOCKET | cookie).status == 101
        assert ask(server, "/", {"Cookie": cookie["Cookie"][:-1]}).status == 401
        assert "sésame" not in server.log


@pytest.mark.parametrize(
    ("address", "client", "status"),
    [
        ("127.0.0.1", "127.0.0.1", 200),
        ("127.0.0.1", "192.0.2.7", 403),
        ("0.0.0.0", "127.0.0.1", 401),
        (None, "::1", 401),
    ],
)
def test_beyond_loopback_nobody_gets_in_without_signing_in(address, client, status, monkeypatch):
    """The guard alone, so that the test itself never listens beyond loopback."""
    monkeypatch.delenv("TSAD_PASSWORD", raising=False)
    scope = {"type": "http", "method": "GET", "headers": [(b"host", b"localhost")], "client": (client, 1)}
    sent = asyncio.Queue()
    with patch_config_options({"server.address": address}):
        asyncio.run(access.Guard(PlainTextResponse("In"))(scope, None, sent.put))
    assert sent.get_nowait()["status"] == status
    assert len(access.password()) >= 16


def test_a_folder_that_is_not_there_is_named(tmp_path, capsys, monkeypatch):
    for name in ("TSAD_WORKSPACE", "TSAD_FOLDERS"):
        monkeypatch.setenv(name, "")
    assert cli.main(["--workspace", str(tmp_path / "workspace"), "--folder", str(tmp_path / "absent")]) == 1
    assert "There is no folder" in capsys.readouterr().err
