"""Serve the page on loopback, to this machine's own browser."""

import asyncio
import contextlib
import logging
import os
import socket
import sys
import threading
import warnings
import webbrowser
from typing import Any

import solara
import solara.server.settings
import uvicorn
from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from lexevo.errors import InputError
from lexevo.viz.dashboard.page import Dashboard
from lexevo.viz.dashboard.recipe import Recipe

HOST = "127.0.0.1"
USUAL_PORT = 8765

# Solara finds its page by the name of a module, so a process serves one recipe at a time.
_served: list[Recipe] = []


@solara.component
def Page() -> Any:
    solara.Title("lexevo")
    Dashboard(_served[0])


@solara.component
def Layout(children: list[Any]) -> Any:
    """In place of Solara's own, which adds a bar and margins."""
    return solara.Div(children=children)


def listen(port: int | None) -> socket.socket:
    """A socket on this port. With none given, on the usual one or else on any that is free."""
    try:
        return socket.create_server((HOST, USUAL_PORT if port is None else port))
    except OSError as error:
        if port is None:
            return listen(0)
        reason = os.strerror(error.errno or 0)
        raise InputError(f"Cannot listen on port {port}: {reason}. Choose another.") from None


def serve(recipe: Recipe, listener: socket.socket, *, open_browser: bool) -> None:
    """Serve until interrupted."""
    _served[:] = [recipe]
    settings = solara.server.settings
    settings.telemetry.mixpanel_enable = False
    # In any other mode the page reports to Solara's site that it works.
    settings.main.mode = "production"
    settings.theme.loader, settings.theme.show_banner = "plain", False
    settings.theme.title = "lexevo"
    settings.kernel.cull_timeout = "1h"
    warnings.filterwarnings("ignore", "Cookies with samesite=none")
    os.environ["SOLARA_APP"] = __name__
    from solara.server.starlette import app

    config = uvicorn.Config(
        _for_own_pages(app),
        log_level="warning",
        timeout_graceful_shutdown=0,
        ws_per_message_deflate=False,  # The pictures are compressed already.
    )
    address = f"http://{HOST}:{listener.getsockname()[1]}"
    print(f"The dashboard is at {address}. Stop it with Ctrl-C.", file=sys.stderr, flush=True)
    if open_browser:
        threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
    with contextlib.suppress(KeyboardInterrupt):
        _Server(config).run([listener])


class _Server(uvicorn.Server):
    def handle_exit(self, sig: int, frame: Any) -> None:
        # Whatever is under way is cut short, and would report that as an error.
        for name in ("uvicorn.error", "solara", "reacton"):
            logging.getLogger(name).setLevel(logging.CRITICAL)
        super().handle_exit(sig, frame)

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        """Solara would close its pages on the event loop, where it waits for any click that is
        being handled. That click waits for the loop to send its frame, so neither would end."""
        from solara.server.starlette import on_shutdown

        for server in self.servers:  # A closed page would connect again.
            server.close()
        await asyncio.to_thread(on_shutdown)
        await super().shutdown(sockets)


def _for_own_pages(app: ASGIApp) -> ASGIApp:
    """Any site open in the browser can address loopback, and Solara would answer it."""

    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "lifespan":
            headers = Headers(scope=scope)
            host = headers.get("host", "")
            own = f"http://{host}"
            if host.split(":")[0] not in (HOST, "localhost") or headers.get("origin", own) != own:
                refusal = PlainTextResponse("The dashboard answers only its own page.", 403)
                return await refusal(scope, receive, send)
        return await app(scope, receive, send)

    return guarded
