"""Letting in only the editor's own page, on this machine or through a tunnel to it."""

import re
import secrets

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MAX_REQUEST_BYTES = 64 * 2**10
_LOCAL_HOST = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d+)?")  # any port, as a tunnel may have its own
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Guard:
    """Passes on the requests whose path begins with the token, and that no other site has made."""

    def __init__(self, app: ASGIApp, token: str) -> None:
        self._app, self._token = app, token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        await (self._refusal(scope) or self._app)(scope, receive, send_with_headers)

    def _refusal(self, scope: Scope) -> PlainTextResponse | None:
        headers = Headers(scope=scope)
        host = headers.get("host", "")
        if not _LOCAL_HOST.fullmatch(host) or headers.get("origin") not in (None, f"http://{host}"):
            return PlainTextResponse("The editor answers only its own page, at 127.0.0.1 or localhost.", 403)
        token = scope["path"][1:].partition("/")[0]
        if not secrets.compare_digest(token.encode(), self._token.encode()):
            return PlainTextResponse("Open the whole address that the command printed when it started.", 403)
        if "transfer-encoding" in headers or int(headers.get("content-length", 0)) > MAX_REQUEST_BYTES:
            limit = MAX_REQUEST_BYTES // 2**10
            return PlainTextResponse(f"A request must state its size, and be at most {limit} KiB.", 413)
        return None
