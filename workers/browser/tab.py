"""One tab: its DevTools session, and what its main frame is doing."""

import asyncio
import time

from playwright.async_api import FrameLocator, Page

from farm.model.devices import Screen
from workers.browser.cdp import Listener, Message, Pipe
from workers.browser.traffic import Traffic


class Tab:
    page: Page
    """Set before the tab is first made current."""

    def __init__(
        self, pipe: Pipe, number: int, session: str, target: str, traffic: Traffic, screen: Screen
    ) -> None:
        self.number, self.session, self.target, self.traffic, self.screen = (
            number,
            session,
            target,
            traffic,
            screen,
        )
        self.listeners: list[Listener] = []
        self.frame: FrameLocator | None = None
        """The iframe at which steps are aimed."""
        self.zoom = 1.0
        """How far a phone had zoomed out of the page when the mouse was last aimed."""
        self.dragged: Message | None = None
        """What an HTML drag that is under way carries."""
        self.url = "about:blank"
        self.documents = 0
        self.status: int | None = None
        self.method = "GET"
        self.load_error: str | None = None
        self.loading = self.parsed = self.closed = self.crashed = False
        self.has_workers = self.may_have_caret = False
        self._pipe = pipe
        self._changed = asyncio.Event()
        self._navigation = ""
        self._answer: tuple[int | None, str] = (None, "GET")
        self._error: str | None = None

    def send(self, method: str, params: Message | None = None) -> asyncio.Future[Message]:
        return self._pipe.send(method, params, self.session)

    def show(self, screen: Screen) -> asyncio.Future[Message]:
        """Frames come at the view's size, so it is sized in device pixels and the page zoomed to fill it."""
        self.screen = screen
        width, height = self.pixels
        self.send("Emulation.setTouchEmulationEnabled", {"enabled": screen.touch})
        self.send("Emulation.setVisibleSize", {"width": width, "height": height})
        return self.send(
            "Emulation.setDeviceMetricsOverride",
            {
                "width": screen.width,
                "height": screen.height,
                "screenWidth": screen.width,
                "screenHeight": screen.height,
                "deviceScaleFactor": screen.scale,
                "scale": screen.scale,
                "mobile": screen.mobile,
                "dontSetVisibleSize": True,
            },
        )

    @property
    def pixels(self) -> tuple[int, int]:
        return int(self.screen.width * self.screen.scale), int(self.screen.height * self.screen.scale)

    def unanswered_navigation(self) -> tuple[str, float] | None:
        """The URL that the main frame is waiting for, and for how many seconds it has."""
        request = self.traffic.requests.get(self._navigation)
        return (request.url, time.monotonic() - request.started) if request and not request.answered else None

    async def until_document(self, count: int) -> None:
        """Needs no page time: a document is committed as soon as its answer begins."""
        while self.documents < count and not self.closed:
            await self._changed.wait()

    async def until_closed(self) -> None:
        while not self.closed:
            await self._changed.wait()

    def hear(self, method: str, event: Message) -> None:
        main = event.get("frameId") == self.target
        navigation = event.get("requestId") == self._navigation
        match method:
            case "Network.requestWillBeSent" if main and event.get("type") == "Document":
                self._navigation = event["requestId"]
                self._answer, self._error = (None, event["request"]["method"]), None
            case "Network.responseReceived" if navigation:
                self._answer = (event["response"]["status"], self._answer[1])
            case "Network.loadingFailed" if navigation:
                self._error = event["errorText"]
            case "Page.frameNavigated" if event["frame"]["id"] == self.target:
                self._commit(event["frame"])
            case "Page.navigatedWithinDocument" if main:
                self.url = event["url"]
            case "Page.frameStartedLoading" | "Page.frameStoppedLoading" if main:
                self.loading = method == "Page.frameStartedLoading"
            case "Page.domContentEventFired":
                self.parsed = True
            case "Input.dragIntercepted":
                self.dragged = event["data"]
            case "Inspector.targetCrashed":
                self.crashed = True
            case "Target.detachedFromTarget":
                self.closed = True
        if method.startswith("Network."):
            self.traffic.hear(method, event)
        for listener in self.listeners:
            listener(method, event)
        self._changed.set()
        self._changed.clear()

    def _commit(self, frame: Message) -> None:
        self.url = frame.get("unreachableUrl") or frame["url"] + frame.get("urlFragment", "")
        self.status, self.method = self._answer
        self.load_error = (self._error or "the browser refused it") if "unreachableUrl" in frame else None
        self.documents += 1
        self.parsed = self.has_workers = self.may_have_caret = False
        self.frame = None
        self.traffic.forget_all_but(frame["loaderId"])
