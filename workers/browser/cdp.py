"""The DevTools pipe to one Chromium, shared with Playwright.

Playwright finds and drives elements; frames and page time would cost twice as much through its driver. So we
hold the pipe, relay Playwright's messages, and send our own on the same sessions. No port is opened.
"""

import asyncio
import itertools
import json
import time
from collections.abc import Callable
from typing import Any

import orjson

Message = dict[str, Any]
Listener = Callable[[str, Message], None]

# Playwright counts its ids up from 1 and a browser is retired long before they get here.
FIRST_OWN_ID = 1_000_000_000
# On a session that we listen to, these are ours alone. Playwright would answer them a second time.
OWN_EVENTS = (
    "Page.screencast",
    "Page.javascriptDialog",
    "Emulation.virtualTime",
    "Fetch.",
    "Input.",
    "Log.",
    "Runtime.bindingCalled",
    "Runtime.consoleAPICalled",
    "Runtime.exceptionThrown",
)


class CdpError(Exception):
    """Chromium refused a command, or its target went away first."""


class BrowserLostError(Exception):
    """The browser's process has ended."""


class Pipe(asyncio.Protocol):
    def __init__(self) -> None:
        self.closed = asyncio.Event()
        self.to_playwright: Callable[[bytes], None] = lambda data: None
        self.on_attach: Callable[[Message], None] = lambda event: None
        """Hears of each new target before Playwright does, so what it sends precedes the first script."""
        self.last_heard = time.monotonic()
        self._listeners: dict[str, Listener] = {}
        self._ids = itertools.count(FIRST_OWN_ID)
        self._calls: dict[int, tuple[str, asyncio.Future[Message]]] = {}
        self._buffer = bytearray()

    def send(self, method: str, params: Message | None = None, session: str = "") -> asyncio.Future[Message]:
        """Send at once; the answer may be awaited or ignored."""
        answer: asyncio.Future[Message] = asyncio.get_running_loop().create_future()
        answer.add_done_callback(lambda done: done.cancelled() or done.exception())
        if self.closed.is_set():
            answer.set_exception(BrowserLostError())
            return answer
        message: Message = {"id": next(self._ids), "method": method, "params": params or {}}
        if session:
            message["sessionId"] = session
        self._calls[message["id"]] = (session, answer)
        self.write(orjson.dumps(message))
        return answer

    def listen(self, session: str, listener: Listener) -> None:
        self._listeners[session] = listener

    def write(self, data: bytes) -> None:
        if not self.closed.is_set():
            self._transport.write(data + b"\0")

    def close(self) -> None:
        self._transport.abort()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        assert isinstance(transport, asyncio.Transport)
        self._transport = transport

    def data_received(self, data: bytes) -> None:
        self.last_heard = time.monotonic()
        *ends, rest = data.split(b"\0")
        for end in ends:
            if self._buffer:
                end = bytes(self._buffer) + end
                self._buffer.clear()
            self._receive(end)
        self._buffer += rest

    def connection_lost(self, exc: Exception | None) -> None:
        self.closed.set()
        for _, answer in self._calls.values():
            if not answer.done():
                answer.set_exception(BrowserLostError())
        self._calls.clear()

    def _receive(self, data: bytes) -> None:
        message = _parse(data)
        if call := self._calls.pop(message.get("id", 0), None):
            if call[1].done():
                return
            if "error" in message:
                call[1].set_exception(CdpError(message["error"]["message"]))
            else:
                call[1].set_result(message["result"])
            return
        method, params, session = (
            message.get("method", ""),
            message.get("params", {}),
            message.get("sessionId", ""),
        )
        listener = self._listeners.get(session)
        if method == "Target.attachedToTarget":
            self.on_attach(params)
        elif method == "Target.detachedFromTarget":
            self._abandon(params["sessionId"])
            if gone := self._listeners.pop(params["sessionId"], None):
                gone(method, params)
        elif listener and method:
            if method == "Inspector.targetCrashed":
                self._abandon(session)
            listener(method, params)
        if message.get("id", 0) < FIRST_OWN_ID and not (listener and _ours_alone(method, params)):
            self.to_playwright(data)

    def _abandon(self, session: str) -> None:
        """Chromium never answers the calls of a target that closed or crashed."""
        for key in [key for key, call in self._calls.items() if call[0] == session]:
            answer = self._calls.pop(key)[1]
            if not answer.done():
                answer.set_exception(CdpError("the page has closed"))


def _ours_alone(method: str, params: Message) -> bool:
    """Of requests, Playwright needs only navigations, whose ids have no dot. The rest would cost time."""
    return method.startswith(OWN_EVENTS) or (
        method.startswith("Network.") and "." in params.get("requestId", "")
    )


def _parse(data: bytes) -> Any:
    try:
        return orjson.loads(data)
    except orjson.JSONDecodeError:
        # A page's strings may hold lone surrogates, which orjson refuses and nothing later could store.
        return orjson.loads(json.dumps(json.loads(data), ensure_ascii=False).encode(errors="replace"))
