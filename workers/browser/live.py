"""The live clock: real time, with frames from Chromium's screencast."""

import asyncio
import contextlib
import math
import time
from collections import Counter
from dataclasses import dataclass, field
from functools import partial

import pybase64

from workers.browser import scripts
from workers.browser.cdp import BrowserLostError, CdpError, Message
from workers.browser.clock import JPEG_QUALITY, Clock
from workers.browser.tab import Tab
from workers.browser.window import Window

# From this version Chromium keeps the newest frame until we ask, so asking once a frame loses nothing.
SAMPLES_ON_REQUEST = 156
# Pictures a second that are asked for, however low the frame rate.
LEAST_RATE = 10
# Two frames this close together mean that the page is moving.
MOTION_SECONDS = 0.25
# A page that does not draw within this long is stuck, and the clip ends without waiting for it.
FLUSH_SECONDS = 3
# A popup that a script writes into announces no first paint.
POPUP_SECONDS = 0.5
TWO_FRAMES = "new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))"


@dataclass
class Feed:
    started: asyncio.Event = field(default_factory=asyncio.Event)
    frame: int = -(10**9)
    seconds: float = -math.inf
    late_until: int = 0
    """Frames before this one came and went while the last picture was still on its way."""
    asked: int = 0
    heartbeat: asyncio.Task[None] | None = None


def own_frame(stamped: int, taken: int, upcoming: int) -> int:
    """Pictures are asked for once a frame but drawn at Chromium's pace, so two can be stamped within one
    frame and none within the next. The later then shows a frame late, instead of replacing the other."""
    return max(stamped, min(taken + 1, stamped + 1, upcoming))


class LiveClock(Clock):
    def __init__(self, window: Window, fps: int) -> None:
        super().__init__(window, fps)
        self._zero = time.time()
        self._monotonic_zero = time.monotonic()
        self._rolling = False
        self._feeds: dict[Tab, Feed] = {}
        self._casts: Counter[Tab] = Counter()
        """Chromium numbers each tab's casts from 1."""
        self._paced = int(window.chromium.browser.version.partition(".")[0]) >= SAMPLES_ON_REQUEST
        self._undrawn = self._unsent = 0

    def now(self) -> float:
        return time.monotonic() - self._monotonic_zero

    @property
    def upcoming(self) -> int:
        return math.ceil(self.now() * self.fps)

    async def prepare(self) -> None:
        return

    async def roll(self) -> None:
        self._rolling = True
        for tab in self._window.open_tabs:
            self._start(tab)

    async def cut(self) -> None:
        tabs = [tab for tab in self._window.open_tabs if not tab.crashed]
        if self._window.chromium.alive:
            await asyncio.gather(*map(self.catch_up, tabs))
        self._rolling = False
        for tab in tabs:
            self._stop(tab)

    async def hold(self, ms: float) -> None:
        await asyncio.sleep(ms / 1000)

    async def next_frame(self) -> None:
        await asyncio.sleep(1 / max(self.fps, 30))

    async def checkpoint(self, tab: Tab) -> bytes:
        with self._off_camera(tab):
            return pybase64.b64decode(
                (await tab.send("Page.captureScreenshot", {"optimizeForSpeed": True}))["data"]
            )

    async def screenshot(self, tab: Tab, clip: Message) -> Message:
        with self._off_camera(tab):
            return await super().screenshot(tab, clip)

    def _off_camera(self, tab: Tab) -> contextlib.ExitStack:
        """Chromium resizes the view for a screenshot, which is nothing that the page did."""
        stack = contextlib.ExitStack()
        if self._rolling:
            self._stop(tab)
            stack.callback(self._start, tab)
        return stack

    def _adopt(self, tab: Tab, popup: bool) -> None:
        tab.listeners.append(partial(self._hear, tab))
        if popup:
            # Until it paints, a popup gives black frames, or frames of the size that it was born with.
            asyncio.get_running_loop().call_later(POPUP_SECONDS, self._join, tab)
        else:
            self._join(tab)

    def _join(self, tab: Tab) -> None:
        if self._rolling and not tab.closed and not self._casts[tab]:
            self._start(tab)

    def _start(self, tab: Tab) -> None:
        self._casts[tab] += 1
        self._feeds[tab] = Feed()
        tab.send("Page.enable")
        tab.send(
            "Page.startScreencast",
            {"format": "jpeg", "quality": JPEG_QUALITY, "maxFramesInFlight": 2, "sendLastFrame": True},
        )

    def _stop(self, tab: Tab) -> None:
        if self._feeds.pop(tab, None):
            tab.send("Page.stopScreencast")

    async def catch_up(self, tab: Tab) -> None:
        if not self._rolling:
            return
        with contextlib.suppress(TimeoutError, CdpError, BrowserLostError):
            async with asyncio.timeout(FLUSH_SECONDS):
                with contextlib.suppress(CdpError):  # A navigation ends the wait.
                    await tab.send("Runtime.evaluate", {"expression": TWO_FRAMES, "awaitPromise": True})
                # A new cast begins with a picture of the present, however far behind the old one was.
                self._stop(tab)
                self._start(tab)
                await self._feeds[tab].started.wait()
                return
        if not tab.closed and self._window.chromium.alive:
            self._window.journal.warn(
                f"Tab t{tab.number} stopped drawing, so its clip may lack the last moments."
            )

    def _hear(self, tab: Tab, method: str, event: Message) -> None:
        if method == "Page.lifecycleEvent" and event["name"] == "firstPaint":
            self._join(tab)
        feed = self._feeds.get(tab)
        if method != "Page.screencastFrame" or not feed or event["sessionId"] != self._casts[tab]:
            return
        metadata = event["metadata"]
        seconds = (
            metadata["monotonicTimestamp"] - self._monotonic_zero
            if "monotonicTimestamp" in metadata
            else metadata["timestamp"] - self._zero
        )
        frame = math.ceil(min(seconds, self.now()) * self.fps)
        if self._paced and self.fps >= LEAST_RATE:
            frame = own_frame(frame, feed.frame, self.upcoming)
        self._ask_for_next(tab, feed, event["sessionId"])
        if seconds < feed.seconds:  # Pictures are compressed side by side, so an older one can come later.
            return
        feed.seconds = seconds
        if (frame - feed.frame) / self.fps <= MOTION_SECONDS and not tab.loading:
            self._unsent += max(0, min(frame, feed.late_until) - feed.frame - 1)
            if not feed.heartbeat or feed.heartbeat.done():
                feed.heartbeat = asyncio.create_task(self._count_undrawn(tab))
        # Both counts see the same stall of a busy machine.
        self.frames_lost = max(self._unsent, self._undrawn)
        feed.frame, feed.late_until = frame, self.upcoming - 2
        feed.started.set()
        self.on_frame(tab, frame, pybase64.b64decode(event["data"]))

    def _ask_for_next(self, tab: Tab, feed: Feed, cast: int) -> None:
        """Once a frame, and no more: Chromium would otherwise compress 60 pictures a second."""
        rate = max(self.fps, LEAST_RATE)
        feed.asked = max(feed.asked + self.fps // rate, self.upcoming)
        wait = min(feed.asked / self.fps - self.now(), 1 / rate * 2) if self._paced else 0
        asyncio.get_running_loop().call_later(wait, tab.send, "Page.screencastFrameAck", {"sessionId": cast})

    async def _count_undrawn(self, tab: Tab) -> None:
        with contextlib.suppress(CdpError, BrowserLostError):
            expression = scripts.call("missed", self.fps, 2000 * MOTION_SECONDS)
            answer = await tab.send("Runtime.evaluate", {"expression": expression, "awaitPromise": True})
            if isinstance(missed := answer["result"].get("value"), int):
                self._undrawn += missed
                self.frames_lost = max(self._unsent, self._undrawn)
