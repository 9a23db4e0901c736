"""Who may talk to the workbench, and how much they may say."""

import ipaddress
import os
import secrets
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from graph_store.errors import InputError

LARGEST_BODY = 1_000_000
_SHORTEST_TOKEN = 16
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def is_loopback(host: str) -> bool:
    """Whether a name or address can only mean this computer."""
    try:
        return host.lower() == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def token_for(host: str) -> str | None:
    """The token in KG_EXPLAIN_TOKEN; without one, a new one unless `host` is loopback."""
    given = os.environ.get("KG_EXPLAIN_TOKEN")
    if given and (len(given) < _SHORTEST_TOKEN or not (given.isascii() and given.isprintable())):
        raise InputError(
            f"KG_EXPLAIN_TOKEN needs {_SHORTEST_TOKEN} or more ASCII characters. "
            "Choose a longer one, or unset it."
        )
    return given or (None if is_loopback(host) else secrets.token_urlsafe(24))


class Guard:
    """Without a token, only loopback names are served, which defeats DNS rebinding."""

    def __init__(self, app: ASGIApp, token: str | None) -> None:
        self._app = app
        self._token = token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        request = Request(scope, receive)
        stop = self._check_site(request) or self._check_token(request)
        body = b"" if stop else await _read(request)
        if body is None:
            stop = _refusal(413, f"The request is over {LARGEST_BODY:,} bytes. Send less.")
        unread = [{"type": "http.request", "body": body}]

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        await (stop or self._app)(scope, replay, send_with_headers)

    def _check_site(self, request: Request) -> Response | None:
        host, origin = request.headers.get("host", ""), request.headers.get("origin")
        if self._token is None and not is_loopback(_name_in(host)):
            return _refusal(403, "The workbench answers only to localhost. Use that address.")
        foreign = origin is not None and origin not in (f"http://{host}", f"https://{host}")
        # An image or a script on another site sends no Origin. A link to the page is welcome.
        elsewhere = request.headers.get("sec-fetch-site") in ("cross-site", "same-site")
        if foreign or (elsewhere and request.scope["path"] not in ("/", "/docs")):
            return _refusal(403, "Another site sent this request. Use the workbench's own page.")
        return None

    def _check_token(self, request: Request) -> Response | None:
        if self._token is None:
            return None
        # Browsers share cookies between the ports of one host.
        cookie = f"kg-explain-{(request.scope.get('server') or ('', 0))[1]}"
        if request.scope["path"] == "/" and self._matches(request.query_params.get("token")):
            welcome = RedirectResponse("./", 303)
            welcome.set_cookie(cookie, self._token, httponly=True, samesite="lax")
            return welcome
        bearer = request.headers.get("authorization", "").removeprefix("Bearer ")
        if self._matches(bearer) or self._matches(request.cookies.get(cookie)):
            return None
        refusal = _refusal(401, "This needs the token. Open the address that the command printed.")
        refusal.headers["WWW-Authenticate"] = "Bearer"
        return refusal

    def _matches(self, given: str | None) -> bool:
        wanted = (self._token or "").encode()
        return bool(given) and secrets.compare_digest(
            (given or "").encode(errors="replace"), wanted
        )


def _name_in(host: str) -> str:
    try:
        return "" if "@" in host else urlsplit(f"//{host}").hostname or ""
    except ValueError:
        return ""


async def _read(request: Request) -> bytes | None:
    """The body, or None if it is too large. A stated length cannot be trusted."""
    body = bytearray()
    while (message := await request.receive())["type"] == "http.request":
        body += message.get("body", b"")
        if len(body) > LARGEST_BODY:
            return None
        if not message.get("more_body"):
            break
    return bytes(body)


def _refusal(status: int, detail: str) -> Response:
    return JSONResponse({"detail": detail}, status)
