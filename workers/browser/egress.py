"""The egress guard: a SOCKS5 proxy (RFC 1928) that dials only what the address rule permits.

It sits below HTTP, so redirects, WebSockets and service workers pass through it like any request.
"""

import contextlib
import socket
import struct
import threading
from collections.abc import Iterator
from typing import Self

from farm.egress.resolve import RefusedError, permitted_addresses
from farm.egress.rule import Rule

NO_AUTHENTICATION = b"\x05\x00"
# Chromium leaves every lookup to the proxy, and sends even an IP address as a name.
CONNECT_BY_NAME = b"\x05\x01\x00\x03"
GRANTED, NOT_ALLOWED, UNREACHABLE, NOT_SUPPORTED = 0, 2, 4, 7

CONNECT_SECONDS = 10
"""For each address. Chromium gives a proxy 30 s in all."""
CHUNK_BYTES = 64 * 1024
"""A larger buffer is mapped and unmapped for every read."""
MAX_NOTED = 50
"""A page that tries a whole network must not fill its result with refusals."""


class Proxy:
    """One for each job, so that what it refused is that job's. Closing it ends every connection."""

    def __init__(self, rule: Rule) -> None:
        self._rule = rule
        self._listener = socket.create_server(("127.0.0.1", 0), backlog=128)
        self.url = f"socks5://127.0.0.1:{self._listener.getsockname()[1]}"
        self._lock = threading.Lock()
        self._open: set[socket.socket] = set()
        self._closed = False
        self._refusals: dict[str, str] = {}
        self._failures: dict[str, str] = {}
        self._acceptor = threading.Thread(target=self._accept, name="egress", daemon=True)
        self._acceptor.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def refusals(self) -> dict[str, str]:
        with self._lock:
            refusals, self._refusals = self._refusals, {}
        return refusals

    def failure(self, place: str) -> str | None:
        """Chromium's own name for why `host:port` could not be reached. All it hears is that it was not."""
        return self._failures.get(place)

    def close(self) -> None:
        with self._lock:
            self._closed = True
            for connection in self._open:
                _hang_up(connection)
        # Closing a listener does not wake its `accept` on every system; a caller does.
        with contextlib.suppress(OSError):
            socket.create_connection(self._listener.getsockname(), timeout=1).close()
            self._acceptor.join()
        self._listener.close()

    def _accept(self) -> None:
        while not self._closed:
            with contextlib.suppress(ConnectionError):
                browser, _ = self._listener.accept()
                threading.Thread(target=self._serve, args=(browser,), daemon=True).start()

    def _serve(self, browser: socket.socket) -> None:
        with contextlib.suppress(OSError), self._held(browser):
            _take(browser, _take(browser, 2)[1])
            browser.sendall(NO_AUTHENTICATION)
            if _take(browser, 4) != CONNECT_BY_NAME:
                return _reply(browser, NOT_SUPPORTED)
            host = _take(browser, _take(browser, 1)[0]).decode("ascii", "replace")
            (port,) = struct.unpack("!H", _take(browser, 2))
            try:
                site = self._dial(host, port)
            except RefusedError as refusal:
                self._note(self._refusals, f"{host}:{port}", str(refusal))
                return _reply(browser, NOT_ALLOWED)
            except OSError as error:
                self._note(self._failures, f"{host}:{port}", _as_chromium_says(error))
                return _reply(browser, UNREACHABLE)
            with self._held(site):
                _reply(browser, GRANTED)
                upstream = threading.Thread(target=_relay, args=(browser, site), daemon=True)
                upstream.start()
                _relay(site, browser)
                upstream.join()
        return None

    def _dial(self, host: str, port: int) -> socket.socket:
        *others, last = permitted_addresses(self._rule, host, port)
        for address in others:
            with contextlib.suppress(OSError):
                return socket.create_connection((address, port), CONNECT_SECONDS)
        return socket.create_connection((last, port), CONNECT_SECONDS)

    def _note(self, notes: dict[str, str], place: str, text: str) -> None:
        with self._lock:
            notes[place] = text
            if len(notes) > MAX_NOTED:  # The latest is kept: it may be why the job failed.
                del notes[next(iter(notes))]

    @contextlib.contextmanager
    def _held(self, connection: socket.socket) -> Iterator[None]:
        with connection:
            connection.settimeout(None)
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            with self._lock:
                if self._closed:
                    raise ConnectionAbortedError
                self._open.add(connection)
            try:
                yield
            finally:
                with self._lock:
                    self._open.remove(connection)


def _take(connection: socket.socket, count: int) -> bytes:
    data = connection.recv(count, socket.MSG_WAITALL) if count else b""
    if len(data) < count:
        raise ConnectionResetError
    return data


def _reply(browser: socket.socket, code: int) -> None:
    browser.sendall(bytes([5, code, 0, 1]) + bytes(6))


def _relay(source: socket.socket, sink: socket.socket) -> None:
    try:
        while data := source.recv(CHUNK_BYTES):
            sink.sendall(data)
        sink.shutdown(socket.SHUT_WR)
    except OSError:
        # Only reading ends: an answer that came before the site stopped listening is still passed on.
        _hang_up(sink, socket.SHUT_RD)


def _hang_up(connection: socket.socket, how: int = socket.SHUT_RDWR) -> None:
    with contextlib.suppress(OSError):
        connection.shutdown(how)


def _as_chromium_says(error: OSError) -> str:
    match error:
        case socket.gaierror():
            return "ERR_NAME_NOT_RESOLVED"
        case ConnectionRefusedError():
            return "ERR_CONNECTION_REFUSED"
        case TimeoutError():
            return "ERR_CONNECTION_TIMED_OUT"
    return "ERR_ADDRESS_UNREACHABLE"
