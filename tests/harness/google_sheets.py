"""A stand-in for Google's sign-in and Sheets API, on loopback."""

import datetime as dt
import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

import requests
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

SHEET = "https://docs.google.com/spreadsheets/d/abc-123/edit#gid=0"


def cell_data(value):
    if value in (None, ""):
        return {}
    if isinstance(value, dt.datetime):
        days = (value - dt.datetime(1899, 12, 30)).days
        return {"formattedValue": f"{value.month}/{value.day}/{value.year}", "effectiveValue": {"numberValue": days}}
    stored = int(value) if isinstance(value, float) else value
    kind = {bool: "boolValue", int: "numberValue", str: "stringValue"}[type(stored)]
    return {"formattedValue": str(stored), "effectiveValue": {kind: stored}}


def sheet_data(title, rows):
    cells = [{"values": list(map(cell_data, row))} if row else {} for row in rows]
    return {"properties": {"title": title}, "data": [{"rowData": cells}]}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.answer({"access_token": "token", "expires_in": 3600})

    def do_GET(self):
        query, tabs = parse_qs(urlsplit(self.path).query), self.server.tabs
        self.server.requests.append(query)
        if self.server.busy_for:
            self.server.busy_for -= 1
            self.answer({"error": {"code": 429, "message": "Quota exceeded."}}, 429)
        elif self.server.error:
            self.answer({"error": self.server.error}, self.server.error["code"])
        elif "ranges" in query:
            titles = [title.strip("'") for title in query["ranges"]]
            self.answer({"sheets": [sheet_data(title, tabs[title]) for title in titles]})
        else:
            sheets = [{"properties": {"title": tab, "sheetId": 0, "index": 0}} for tab in [*tabs, "Notes"]]
            self.answer({"properties": {"title": "Warehouse"}, "sheets": sheets})

    def log_message(self, *_):
        pass

    def answer(self, content, status=200):
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(content).encode())


@contextmanager
def google_sheets(tabs, folder):
    """The server's `tabs`, `error` and `busy_for`, a number of requests, may be changed while it runs."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.tabs, server.error, server.busy_for, server.requests = tabs, None, 0, []
        server.address, server.key_file = f"http://127.0.0.1:{server.server_port}", folder / "key.json"
        key = rsa.generate_private_key(65537, 2048).private_bytes(
            serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
        )
        account = {"client_email": "reader@example.com", "private_key": key.decode(), "token_uri": server.address}
        server.key_file.write_text(json.dumps(account))
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def redirected(address):
    """A replacement for `HTTPAdapter.send` that sends every request to the stand-in."""
    send = requests.adapters.HTTPAdapter.send

    def send_to_stand_in(adapter, request, **options):
        request.url = address + request.path_url
        return send(adapter, request, **options | {"proxies": {}})

    return send_to_stand_in
