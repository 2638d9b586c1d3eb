"""Who may reach the editor. Cells are SQL and Jinja, so whoever can edit them can read the warehouse."""

import secrets
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

TOKEN_HEADER = "x-editor-token"
AUTHOR_COOKIE = "dbt_anchor_author"
YEAR = 365 * 24 * 3600
HEADERS = {
    # Vue compiles its templates in the page, which takes inline scripts and eval.
    "content-security-policy": "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:; "
    "frame-ancestors 'none'; form-action 'self'; base-uri 'none'",
    "referrer-policy": "same-origin",
    "x-content-type-options": "nosniff",
}


class Guard:
    """Stands before every request, the socket's too."""

    def __init__(self, app: ASGIApp, token: str, port: int, public_url: str | None = None) -> None:
        self.app, self.token = app, token
        self.origins = {f"http://127.0.0.1:{port}", f"http://localhost:{port}"}
        self.origins |= {public_url.lower().rstrip("/")} if public_url else set()
        self.hosts = {urlsplit(origin).netloc for origin in self.origins}
        self.cookie = f"dbt_anchor_token_{port}"  # browsers keep cookies by host, whatever the port

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self.app(scope, receive, send)
        request, is_socket = HTTPConnection(scope), scope["type"] == "websocket"
        if reason := self._why_refused(request, is_socket):
            return await (WebSocketClose(1008) if is_socket else PlainTextResponse(reason, 403))(scope, receive, send)
        if not is_socket and self._is_token(request.query_params.get("token")):
            response = RedirectResponse("/", 303, HEADERS)  # which takes the token out of the address bar
            response.set_cookie(self.cookie, self.token, httponly=True)
            return await response(scope, receive, send)

        author = request.cookies.get(AUTHOR_COOKIE)
        scope.setdefault("state", {})["author"] = author or secrets.token_hex(16)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(HEADERS)
                if not author:
                    cookie = Response()
                    cookie.set_cookie(AUTHOR_COOKIE, scope["state"]["author"], max_age=YEAR, httponly=True)
                    headers.append("set-cookie", cookie.headers["set-cookie"])
            await send(message)

        await self.app(scope, receive, send_with_headers)

    def _why_refused(self, request: HTTPConnection, is_socket: bool) -> str:
        origin = request.headers.get("origin")
        if request.headers.get("host", "").lower() not in self.hosts:
            return "The editor doesn't answer under this name. Behind a proxy, start it with --public-url."
        if (origin or is_socket) and origin not in self.origins:
            return "The editor answers only its own pages."
        given = [request.cookies.get(self.cookie), request.headers.get(TOKEN_HEADER), request.query_params.get("token")]
        if not any(map(self._is_token, given)):
            return "Open the address that `dbt-anchor edit` printed. It has a token, which is new at each start."
        return ""

    def _is_token(self, text: str | None) -> bool:
        return bool(text and secrets.compare_digest(text.encode(), self.token.encode()))
