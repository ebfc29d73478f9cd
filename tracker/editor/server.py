"""Serving a project on this machine, until told to stop."""

import contextlib
import logging
import secrets
import socket
import threading
from typing import Any, Self

import uvicorn

from tracker.base.errors import OutputError
from tracker.editor.guard import Guard
from tracker.editor.routes import application
from tracker.editor.workspace import Workspace

_HOST = "127.0.0.1"


class Server:
    """Listens from the start, and answers once it is entered. Port 0 takes any free port.

    Attributes:
        address: The page's, with its token.
    """

    def __init__(self, source: str, port: int = 0, **options: Any) -> None:
        """`options` are those of the source."""
        try:
            listener = socket.create_server((_HOST, port))
        except OSError as error:
            raise OutputError(f"cannot listen on port {port}: choose another with --port ({error})") from None
        # Otherwise each small answer waits 40 ms behind its own headers.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        with contextlib.ExitStack() as stack:
            stack.enter_context(listener)
            self.workspace = Workspace(source, **options)
            stack.callback(self.workspace.finish)
            self._stack = stack.pop_all()
        token = secrets.token_urlsafe(24)
        self.address = f"http://{_HOST}:{listener.getsockname()[1]}/{token}/"
        config = uvicorn.Config(
            Guard(application(self.workspace, token), token),
            lifespan="off",
            ws="none",
            log_config=None,
            access_log=False,
            proxy_headers=False,
            timeout_graceful_shutdown=2,
        )
        self._uvicorn = uvicorn.Server(config)
        # A request that is cut short by the stop is no fault to report.
        logging.getLogger("uvicorn.error").addFilter(self._is_running)
        self._stack.callback(logging.getLogger("uvicorn.error").removeFilter, self._is_running)
        # On a thread, where uvicorn leaves the signals to the caller.
        self._thread = threading.Thread(target=self._uvicorn.run, args=([listener],), name="tracker-server")

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()
        self.wait()
        self._stack.close()

    def stop(self) -> None:
        """Make `wait` return. Safe in a signal handler."""
        self._uvicorn.should_exit = True

    def wait(self) -> None:
        """Return once it has stopped."""
        while self._thread.is_alive():
            self._thread.join(0.2)  # in steps, since Windows delivers no signal during a wait

    def _is_running(self, record: logging.LogRecord) -> bool:
        return not self._uvicorn.should_exit
