"""Whether a worker is stuck, and the port that serves /healthz and /metrics."""

import ctypes
import multiprocessing
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from prometheus_client import CONTENT_TYPE_LATEST

from farm.errors import UnavailableError
from farm.settings import Settings
from workers import metrics

# In leases. Celery waits up to half a minute between tries to reach a Redis that has come back.
STUCK_AFTER = 4


class Pulse(ctypes.Structure):
    """Written by the worker's event loop, in memory that its caretaker shares."""

    _fields_ = (
        ("beats", ctypes.c_long),
        ("held", ctypes.c_long),
        ("taken", ctypes.c_long),
        ("draining", ctypes.c_bool),
    )


def shared_pulse() -> Pulse:
    return multiprocessing.RawValue(Pulse)


class Health:
    """A worker is stuck when Redis answers, and yet its loop stands still or leaves messages lying."""

    def __init__(self, settings: Settings, pulse: Pulse, slots: int) -> None:
        self._pulse, self._slots = pulse, slots
        self._limit = settings.lease_seconds * STUCK_AFTER
        self._seen = (0, 0)
        self._fine_at = time.monotonic()

    def observe(self, waiting: int | None) -> None:
        """`waiting` is the number of messages in the queue, or None when Redis is away."""
        pulse, (beats, taken) = self._pulse, self._seen
        takes_work = not waiting or pulse.held >= self._slots or pulse.taken != taken
        if waiting is None or pulse.draining or (pulse.beats != beats and takes_work):
            self._fine_at = time.monotonic()
            self._seen = (pulse.beats, pulse.taken)

    @property
    def stuck(self) -> bool:
        return time.monotonic() - self._fine_at > self._limit


def open_port(settings: Settings, health: Health) -> ThreadingHTTPServer | None:
    if not settings.metrics_port:
        return None

    class Handler(BaseHTTPRequestHandler):
        timeout = 10

        def do_GET(self) -> None:
            path, status, body, kind = self.path.partition("?")[0], 404, b"not found\n", "text/plain"
            if path == "/metrics":
                status, body, kind = 200, metrics.scrape(), CONTENT_TYPE_LATEST
            elif path == "/healthz":
                status, body = (503, b"stuck\n") if health.stuck else (200, b"ok\n")
            with suppress(ConnectionError):
                self.send_response(status)
                self.send_header("Content-Type", kind)
                self.send_header("Content-Length", str(len(body)))
                self.end_headers()
                self.wfile.write(body)

        def log_message(self, format: str, *args: object) -> None:
            """Probes are not events."""

    try:
        return ThreadingHTTPServer((settings.metrics_host, settings.metrics_port), Handler)
    except OSError as error:
        raise UnavailableError(
            f"Port {settings.metrics_port} cannot be opened: {error.strerror}. Change FARM_METRICS_PORT."
        ) from None
