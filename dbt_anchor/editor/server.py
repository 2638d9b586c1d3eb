"""Starts the editor on loopback."""

import os
import secrets
import socket
import threading
import webbrowser
from collections.abc import Callable
from contextlib import suppress

import uvicorn
from fastapi import FastAPI
from filelock import FileLock, Timeout
from nicegui import app, ui

from dbt_anchor.editor.guard import Guard
from dbt_anchor.editor.pages.routes import add_routes
from dbt_anchor.editor.session import Setup
from dbt_anchor.editor.worker import FOLDER
from generator.api import Refusal
from generator.files.writer import write_all

TOKEN_VARIABLE = "DBT_ANCHOR_EDITOR_TOKEN"
SHORTEST_TOKEN = 20
ICON = (
    '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 16 16">'
    '<rect x="2" y="2" width="12" height="12" rx="2" fill="#e8604c"/></svg>'
)


def serve(setup: Setup, port: int, public_url: str | None, opens_browser: bool, say: Callable[[str], None]) -> None:
    # Taken out of the environment, where a cell's Jinja could read it.
    given = os.environ.pop(TOKEN_VARIABLE, "")
    if given and len(given) < SHORTEST_TOKEN:
        raise Refusal(f"{TOKEN_VARIABLE} must have at least {SHORTEST_TOKEN} characters.")
    token = given or secrets.token_urlsafe(24)
    write_all({setup.root / FOLDER / ".gitignore": b"*\n"})
    try:
        with FileLock(setup.root / FOLDER / "lock", timeout=0), socket.create_server(("127.0.0.1", port)) as listener:
            port = listener.getsockname()[1]
            server = _server(setup, token, port, public_url)
            address = f"http://127.0.0.1:{port}/"
            entrance = f"{address}?token={token}"
            say(f"The editor is at {address if given else entrance}\nCtrl+C stops it. Unsaved edits are kept.")
            if opens_browser:  # in a thread, as opening one may wait until it is closed
                threading.Thread(target=webbrowser.open, args=[entrance], daemon=True).start()
            with suppress(KeyboardInterrupt):
                server.run([listener])
    except Timeout:
        raise Refusal(f"An editor is open on {setup.root} already. Use that one, or stop it first.") from None


def _server(setup: Setup, token: str, port: int, public_url: str | None) -> uvicorn.Server:
    setup.session("")  # refuses now, if it must
    add_routes(setup)
    app.on_shutdown(setup.worker.stop)
    site = FastAPI(openapi_url=None)
    ui.run_with(
        site,
        title="dbt-anchor",
        favicon=ICON,
        language="en-US",
        tailwind=False,
        reconnect_timeout=15,
        binding_refresh_interval=None,
        gzip_middleware_factory=None,
        show_welcome_message=False,
    )
    guarded = Guard(site, token, port, public_url)
    return uvicorn.Server(uvicorn.Config(guarded, log_level="warning", timeout_graceful_shutdown=2))
