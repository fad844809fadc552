"""Running the application on a port, until SIGTERM or Ctrl-C."""

import asyncio
import contextlib
import gc
import secrets
import signal
import socket
import sys
from collections.abc import Callable, Iterator

import uvicorn
from prometheus_client import start_http_server

from farm.api.app import create_app
from farm.api.chores import chores
from farm.api.metrics import registry
from farm.api.services import Services
from farm.errors import UnavailableError
from farm.model.links import token_digest

# Longer than the 60 s after which load balancers drop an idle connection, or they would use a closed one.
KEEP_ALIVE_SECONDS = 75
DRAIN_SECONDS = 10
SWITCH_SECONDS = 0.0005
"""A request yields the interpreter dozens of times. Beside a busy thread, the usual 5 ms each add up."""


def listen(host: str, port: int) -> socket.socket:
    with _port(host, port, "--port"):
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=2048)
    # Connections inherit it. asyncio sets it only on sockets that it made itself.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def local_url(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


class Server:
    def __init__(self, services: Services) -> None:
        self._services = services
        config = uvicorn.Config(
            create_app(services),
            http="h11",  # It limits the size of headers.
            ws="none",
            lifespan="off",
            log_config=None,
            log_level="error",
            access_log=False,
            server_header=False,
            timeout_keep_alive=KEEP_ALIVE_SECONDS,
            timeout_graceful_shutdown=DRAIN_SECONDS,
        )
        self._uvicorn = uvicorn.Server(config)
        # uvicorn raises a signal again once it has stopped, and the clean-up has yet to happen then.
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: self.stop())

    def invitation(self, name: str) -> str:
        """A path that signs a browser in, for as long as this process lives."""
        key = secrets.token_urlsafe(24)
        self._services.invitations[token_digest(key)] = self._services.tokens.lend("write", name)
        return f"/sign-in?key={key}"

    def export_metrics(self, port: int) -> None:
        host = self._services.settings.metrics_host
        with _port(host, port, "--metrics-port"):
            start_http_server(port, host, registry(self._services.operations))

    def run(self, listener: socket.socket, check: Callable[[], None] = lambda: None) -> None:
        """`check` is called a few times a second. What it raises stops the server, and is raised here."""
        # Or each full collection walks everything that was imported, and stalls every request meanwhile.
        gc.freeze()
        sys.setswitchinterval(SWITCH_SECONDS)
        with contextlib.closing(self._services.operations), chores(self._services):
            asyncio.run(self._serve(listener, check))

    async def _serve(self, listener: socket.socket, check: Callable[[], None]) -> None:
        serving = asyncio.create_task(self._uvicorn.serve([listener]))
        try:
            while not serving.done():
                check()
                await asyncio.wait([serving], timeout=0.25)
        finally:
            self.stop()
            await serving

    def stop(self) -> None:
        self._uvicorn.should_exit = True


@contextlib.contextmanager
def _port(host: str, port: int, flag: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        cause = (error.strerror or str(error)).partition(" (")[0]
        raise UnavailableError(f"Cannot listen on {host}:{port}: {cause}. Choose another {flag}.") from None
