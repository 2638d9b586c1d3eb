"""Only the person who started the editor gets in, and only from its own pages."""

import pytest
from starlette.applications import Starlette
from starlette.responses import PlainTextResponse
from starlette.routing import Route, WebSocketRoute
from starlette.testclient import TestClient
from starlette.websockets import WebSocketDisconnect

from dbt_anchor.editor.guard import Guard

OWN, PROXY = "http://127.0.0.1:8000", "https://sheet.example.com"
SOCKET = "ws://127.0.0.1:8000/socket"


async def greet(socket):
    await socket.accept()
    await socket.send_text("in")
    await socket.close()


@pytest.fixture
def client():
    """It calls the application directly, with no network."""
    site = Starlette(routes=[Route("/", lambda _: PlainTextResponse("in")), WebSocketRoute("/socket", greet)])
    return TestClient(Guard(site, "secret", 8000, PROXY), base_url=OWN)


def test_a_page_needs_the_token_the_host_and_the_origin(client):
    assert [client.get(path).status_code for path in ("/", "/?token=", "/?token=sécret")] == [403] * 3
    entered = client.get("/?token=secret")
    assert (entered.text, str(entered.url)) == ("in", f"{OWN}/")
    assert "default-src 'self'" in entered.headers["content-security-policy"]
    for headers in ({"host": "other.example:8000"}, {"origin": "http://127.0.0.1:9000"}, {"origin": "null"}):
        assert client.get("/", headers=headers).status_code == 403


def test_the_socket_needs_them_too(client):
    good = {"origin": OWN, "cookie": "dbt_anchor_token_8000=secret"}
    with client.websocket_connect(SOCKET, headers=dict(good)) as socket:
        assert socket.receive_text() == "in"
    wrong = [good | {"origin": "http://other.example"}, good | {"host": "other.example"}]
    for headers in [*wrong, {"origin": OWN}, {"cookie": good["cookie"]}]:
        with pytest.raises(WebSocketDisconnect), client.websocket_connect(SOCKET, headers=headers):
            pass


def test_a_proxy_gives_the_token_in_a_header(client):
    through = {"host": "sheet.example.com", "origin": PROXY}
    assert client.get("/", headers=through).status_code == 403
    assert client.get("/", headers=through | {"x-editor-token": "secret"}).text == "in"
