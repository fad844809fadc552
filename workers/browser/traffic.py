"""A tab's open requests, and which of them are worth waiting for."""

import time
from dataclasses import dataclass

from workers.browser.cdp import Message
from workers.browser.journal import Journal

# These stay open by design, or nothing that the page shows depends on them.
OPEN_ENDED_TYPES = {"EventSource", "Ping", "Media", "CSPViolationReport", "Prefetch", "Preflight"}
STREAM_MIME_TYPES = {"text/event-stream", "multipart/x-mixed-replace"}
# A poll asks again within this much page time of its answer, at least this many times in a row.
POLL_GAP_SECONDS = 0.25
POLL_ROUNDS = 3
# A stream or a socket usually says its first words at once. They get this long, a limited number of times.
FIRST_WORDS_SECONDS = 0.3
MOST_GRACES = 10


@dataclass
class Request:
    url: str
    method: str
    type: str
    loader: str
    started: float
    chain_started: float
    """When the run of back-to-back requests to this endpoint began."""
    rounds: int = 1
    open_ended: bool = False
    answered: bool = False

    @property
    def endpoint(self) -> str:
        return self.url.partition("?")[0]


class Traffic:
    def __init__(self, journal: Journal, patience: float) -> None:
        self.requests: dict[str, Request] = {}
        self.sockets: set[str] = set()
        self.last_ended = 0.0
        """When, in the clock's time, a request that was worth waiting for last ended."""
        self._journal = journal
        self._patience = patience
        self._ended: dict[str, tuple[float, Request]] = {}
        self._grace_until = 0.0
        self._graces = 0

    def awaited(self, besides: tuple[str, ...] = ()) -> bool:
        """Whether anything is worth waiting for. Gives up on what has taken too long, and says so."""
        now = time.monotonic()
        for request in self.requests.values():
            if request.open_ended:
                continue
            if now - request.started > self._patience:
                request.open_ended = True
                self._journal.warn(f"Went on without {request.url}: no whole answer in {self._patience:g} s.")
            elif request.rounds >= POLL_ROUNDS and now - request.chain_started > self._patience:
                request.open_ended = True
                self._journal.warn(f"Went on without {request.endpoint}: it is polled without a pause.")
        if now < self._grace_until and "WebSocket" not in besides:
            return True
        return any(not it.open_ended and it.type not in besides for it in self.requests.values())

    @property
    def has_open_ended(self) -> bool:
        return any(request.open_ended for request in self.requests.values())

    def forget_all_but(self, loader: str) -> None:
        """A document's requests end with it, and Chromium does not always say so."""
        self.requests = {key: request for key, request in self.requests.items() if request.loader == loader}
        self.sockets.clear()
        self._ended.clear()
        self._graces = 0

    def hear(self, method: str, event: Message) -> None:
        key = event.get("requestId", "")
        request = self.requests.get(key)
        match method.removeprefix("Network."):
            # A worker's script has no loader, and finishes on the worker's own session.
            case "requestWillBeSent" if event["loaderId"] and not event["request"]["url"].startswith("data:"):
                self._begin(
                    key,
                    event["request"]["url"],
                    event["request"]["method"],
                    event.get("type", ""),
                    event["loaderId"],
                )
            case "responseReceived" if request:
                request.answered = True
                if request.type == "Fetch":  # The page can ask again before it has read the body.
                    self._ended[request.endpoint] = (self._journal.now(), request)
                response = event["response"]
                if response["status"] >= 400 and not request.endpoint.endswith("/favicon.ico"):
                    self._journal.note("failed requests", f"HTTP {response['status']}", request.url)
                if response["mimeType"] in STREAM_MIME_TYPES:
                    request.open_ended = True
                    self._give_grace()
            case "loadingFinished" | "loadingFailed" if request:
                del self.requests[key]
                if not request.open_ended:
                    self.last_ended = self._journal.now()
                if request.type == "XHR" or not request.answered:
                    self._ended[request.endpoint] = (self._journal.now(), request)
                failure = event.get("errorText")
                if failure and not event.get("canceled") and "BLOCKED_BY_CLIENT" not in failure:
                    self._journal.note("failed requests", failure, request.url)
            case "webSocketCreated":
                self.sockets.add(key)
                self._begin(key, event["url"], "GET", "WebSocket", "")
            case "webSocketHandshakeResponseReceived":
                self.requests.pop(key, None)
                self._give_grace()
            case "webSocketFrameError" if request:
                self._journal.note("failed requests", event["errorMessage"], request.url)
            case "webSocketClosed":
                self.requests.pop(key, None)
                self.sockets.discard(key)
            case "webSocketFrameSent":
                self._give_grace()

    def _begin(self, key: str, url: str, method: str, type: str, loader: str) -> None:
        now = time.monotonic()
        request = self.requests[key] = Request(
            url, method, type, loader, now, now, open_ended=type in OPEN_ENDED_TYPES
        )
        ended, previous = self._ended.pop(request.endpoint, (0.0, None))
        if previous and self._journal.now() - ended <= POLL_GAP_SECONDS:
            request.chain_started, request.rounds = previous.chain_started, previous.rounds + 1
            request.open_ended = previous.open_ended
        if type == "EventSource":
            self._give_grace()

    def _give_grace(self) -> None:
        self._graces += 1
        if self._graces <= MOST_GRACES:
            self._grace_until = time.monotonic() + FIRST_WORDS_SECONDS
