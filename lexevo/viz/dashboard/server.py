"""Serve the page on loopback, to whoever has the token in its address."""

import contextlib
import json
import os
import secrets
import sys
import tempfile
import threading
import webbrowser
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, urlsplit

from lexevo.errors import InputError
from lexevo.viz.dashboard import assets
from lexevo.viz.dashboard.recipe import Recipe
from lexevo.viz.dashboard.session import Session

HOST = "127.0.0.1"
USUAL_PORT = 8765
MOST_TABS = 8
_LONGEST_MESSAGE = 100_000
_DROPPED = f"Only the runs of the last {MOST_TABS} tabs are kept, so this tab has a new one."
_NO_TOKEN = "Open the dashboard by the whole address that lexevo printed, with its token."
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; connect-src 'self'; img-src data:; "
    "style-src 'unsafe-inline'; script-src 'unsafe-inline'; frame-ancestors 'none'",
    "Cache-Control": "no-store",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
_PAGE = f"""<!DOCTYPE html>
<html lang="en"><meta charset="utf-8"><title>lexevo</title><link rel="icon" href="data:,">
<meta name="viewport" content="width=device-width, initial-scale=1">
<style>body {{ margin: 0; }} {assets.STYLE}</style>
<body><script type="module">{assets.script("in_browser.js")}</script></body></html>
"""


class Server(ThreadingHTTPServer):
    # On Windows, reusing an address would take a port that another program is listening on.
    allow_reuse_address = os.name == "posix"

    def __init__(self, recipe: Recipe, port: int) -> None:
        self.recipe, self.token = recipe, secrets.token_urlsafe(24)
        self.opener: Path | None = None
        self._sessions: dict[str, Session] = {}
        self._lock = threading.Lock()
        super().__init__((HOST, port), _Handler)

    @property
    def address(self) -> str:
        return f"http://{HOST}:{self.server_port}/?token={self.token}"

    def answer(self, message: dict[str, Any]) -> dict[str, Any]:
        """A page names its `tab`, or is given a new one."""
        with self._lock:
            if (tab := message.get("tab")) not in self._sessions:
                if len(self._sessions) >= MOST_TABS:
                    oldest = min(self._sessions, key=lambda name: self._sessions[name].last_seen)
                    self._sessions.pop(oldest).close()
                notice, tab, message = _DROPPED if tab else "", secrets.token_hex(4), {}
                self._sessions[tab] = Session(self.recipe, notice)
            return self._sessions[tab].answer(message) | {"tab": tab}

    def open_in_browser(self) -> None:
        """By way of a private file, since every account can read a program's arguments."""
        descriptor, name = tempfile.mkstemp(".html", "lexevo-")
        with os.fdopen(descriptor, "w", encoding="utf-8") as file:
            file.write(f'<meta http-equiv="refresh" content="0; url={self.address}">')
        self.opener = Path(name)
        threading.Thread(target=webbrowser.open, args=[self.opener.as_uri()], daemon=True).start()

    def remove_opener(self) -> None:
        if self.opener:
            self.opener.unlink(missing_ok=True)

    def handle_error(self, request: Any, client_address: Any) -> None:
        if not isinstance(sys.exception(), ConnectionError):  # A tab has been closed.
            super().handle_error(request, client_address)

    def server_close(self) -> None:
        super().server_close()
        self.remove_opener()
        for session in list(self._sessions.values()):
            session.close()


class _Handler(BaseHTTPRequestHandler):
    server: Server
    timeout = 30

    def parse_request(self) -> bool:
        """Every request passes through here, whatever its method and path."""
        if not super().parse_request():
            return False
        query = urlsplit(f"?{self.path.partition('?')[2]}").query
        token, host = parse_qs(query).get("token", [""])[0], self.headers.get("Host", "")
        # Any site that is open in the browser can address loopback.
        own_page = self.headers.get("Origin", f"http://{host}") == f"http://{host}"
        own_page &= host.split(":")[0] in (HOST, "localhost")
        if own_page and secrets.compare_digest(token.encode(), self.server.token.encode()):
            return True
        self._send(_NO_TOKEN, "text/plain", HTTPStatus.FORBIDDEN)
        return False

    def do_GET(self) -> None:
        self.server.remove_opener()
        self._send(_PAGE, "text/html")

    def do_POST(self) -> None:
        try:
            if not 0 < (length := int(self.headers.get("Content-Length", 0))) <= _LONGEST_MESSAGE:
                raise ValueError(length)
            reply = self.server.answer(json.loads(self.rfile.read(length)))
        except (ValueError, TypeError, AttributeError):
            return self._send("That is not a message.", "text/plain", HTTPStatus.BAD_REQUEST)
        return self._send(json.dumps(reply, separators=(",", ":")), "application/json")

    def _send(self, text: str, kind: str, status: HTTPStatus = HTTPStatus.OK) -> None:
        body = text.encode()
        self.send_response(status)
        own = {"Content-Type": f"{kind}; charset=utf-8", "Content-Length": str(len(body))}
        for name, value in (_HEADERS | own).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        """A log of requests would hold the token."""


def listen(recipe: Recipe, port: int | None) -> Server:
    """A server on this port. With none given, on the usual one or else on any that is free."""
    try:
        return Server(recipe, USUAL_PORT if port is None else port)
    except OSError as error:
        if port is None:
            return listen(recipe, 0)
        reason = os.strerror(error.errno or 0)
        raise InputError(f"Cannot listen on port {port}: {reason}. Choose another.") from None


def serve(recipe: Recipe, port: int | None, *, open_browser: bool) -> None:
    """Serve until interrupted."""
    with listen(recipe, port) as server, contextlib.suppress(KeyboardInterrupt):
        print(f"The dashboard is at {server.address}\nStop it with Ctrl-C.", file=sys.stderr)
        sys.stderr.flush()
        if open_browser:
            server.open_in_browser()
        server.serve_forever()
