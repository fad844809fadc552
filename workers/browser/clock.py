"""What the steps need of time. Both clocks count frames on one grid: frame n is at n / fps seconds."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable
from typing import TypeVar

from workers.browser.cdp import Message
from workers.browser.tab import Tab
from workers.browser.window import Window

T = TypeVar("T")

# Where JPEG's ringing around small text falls below what H.264 then adds.
JPEG_QUALITY = 90


class Clock(ABC):
    def __init__(self, window: Window, fps: int) -> None:
        self.fps = fps
        self.on_frame: Callable[[Tab, int, bytes], None] = lambda tab, frame, jpeg: None
        self.frames_lost = 0
        self._window = window
        window.on_tab = self._adopt
        window.journal.now = self.now

    @abstractmethod
    def now(self) -> float:
        """Seconds on the grid."""

    @property
    def frame(self) -> int:
        return round(self.now() * self.fps)

    @property
    @abstractmethod
    def upcoming(self) -> int:
        """The first frame that can show what is done now."""

    @abstractmethod
    async def prepare(self) -> None:
        """Called once the context exists, before its first tab."""

    @abstractmethod
    async def roll(self) -> None:
        """Start handing frames to `on_frame`, beginning with what each tab shows now."""

    @abstractmethod
    async def cut(self) -> None:
        """Hand over what is still on its way, and stop."""

    @abstractmethod
    async def hold(self, ms: float) -> None: ...

    @abstractmethod
    async def next_frame(self) -> None: ...

    @abstractmethod
    async def checkpoint(self, tab: Tab) -> bytes:
        """A PNG of the viewport."""

    async def screenshot(self, tab: Tab, clip: Message) -> Message:
        """Chromium's answer for an area of the page, which may reach past the viewport."""
        params = {"clip": clip, "captureBeyondViewport": True, "optimizeForSpeed": True}
        return await self.drawing(tab, tab.send("Page.captureScreenshot", params))

    async def drawing(self, tab: Tab, call: asyncio.Future[Message]) -> Message:
        """Wait for a call that Chromium answers only after drawing."""
        return await call

    async def deliver(self, tab: Tab, mouse_move: asyncio.Future[Message]) -> None:
        await mouse_move

    async def catch_up(self, tab: Tab) -> None:
        """Hand over what the tab shows now, if frames can lag behind it."""
        return

    def check(self) -> None:
        """Called ten times a second. Raises when this clock cannot go on."""
        return

    async def until(self, probe: Callable[[], Awaitable[T]], timeout_ms: float) -> T | None:
        """Let time pass until `probe` gives something true, and return that. None when time is up."""
        start = self.now()
        while not (found := await probe()):
            waited = self.now() - start
            if waited * 1000 >= timeout_ms:
                return None
            await self._wait_a_frame(waited)
        return found

    async def _wait_a_frame(self, waited: float) -> None:
        await self.next_frame()

    @abstractmethod
    def _adopt(self, tab: Tab, popup: bool) -> None: ...
