"""The stepped clock: page time moves one frame at a time, and stands still while the network is at work."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from datetime import datetime

import pybase64

from workers.browser import scripts
from workers.browser.cdp import CdpError, Message
from workers.browser.clock import JPEG_QUALITY, Clock
from workers.browser.stop import NeedsLiveError
from workers.browser.tab import Tab
from workers.browser.window import Window

JPEG = {"format": "jpeg", "quality": JPEG_QUALITY}
PNG = {"format": "png", "optimizeForSpeed": True}
# A page that posts itself messages without end would otherwise keep time from moving.
TASKS_BEFORE_TIME_MOVES = 5000
# Slivers of time must stay within one millisecond. After the quick ones they come ever slower, so that
# they outlast any wait for the network.
MOST_SLIVERS, QUICK_SLIVERS = 990, 10
# Chromium rounds animation time at random, unless it is a multiple of this many microseconds past the
# document's origin. So every draw is.
ANIMATION_GRAIN = 100
# How long Chromium may be silent, with no request open, before we stop waiting for the network in its way,
# and before we take the page to be stuck.
UNEXPLAINED_PAUSE_SECONDS = 3
STUCK_SECONDS = 10
# Page time runs far ahead of real time. A wait for what follows real time must not run out that fast.
FREE_WAIT_SECONDS = 1
FASTEST_WAIT = 5


@dataclass
class Stepping:
    """One tab's state."""

    expired: asyncio.Future[None] | None = None
    base: float = 0
    """Where its renderer's virtual time began. It changes when the tab moves to a new process."""
    document: int = 0
    due: int = 0
    """The current frame's time, in microseconds."""
    drawn: int = 0
    """The time of the last draw. One that is not later hangs the compositor."""
    jpeg: bytes = b""
    changed_at: int = -2
    moving: bool = False
    dirty: bool = True
    calm: bool = False
    """Nothing has happened since the last frame that could have begun a request."""
    self_paced: bool = False
    """Chromium would wait for a request that we have no wish to wait for."""


class SteppedClock(Clock):
    def __init__(self, window: Window, fps: int, date: datetime, seed: int) -> None:
        super().__init__(window, fps)
        self.after_frame: Callable[[], Awaitable[None]] | None = None
        self._date, self._seed = int(date.timestamp()), seed
        self._frame = 0
        self._owed_ms = 0.0
        self._rolling = False
        self._tabs: dict[Tab, Stepping] = {}
        self._explained = time.monotonic()

    def now(self) -> float:
        return self._frame / self.fps

    @property
    def upcoming(self) -> int:
        return self._frame + 1

    async def prepare(self) -> None:
        shift = round((time.time() - self._date) * 1000)
        options = {
            "seed": self._seed,
            "frameMs": -(-1000 // self.fps),
            "shiftMs": shift,
            "mostSpins": TASKS_BEFORE_TIME_MOVES * 4 // 5,
            "binding": scripts.REPORT,
        }
        await self._window.context.add_init_script(scripts.call("steady", options))

    async def roll(self) -> None:
        self._rolling = True
        for state in self._tabs.values():
            state.jpeg, state.dirty = b"", True
        if self._frame:
            await self.next_frame()

    async def cut(self) -> None:
        self._rolling = False

    async def hold(self, ms: float) -> None:
        self._owed_ms += ms
        self._stir()
        while self._owed_ms >= 500 / self.fps:
            self._owed_ms -= 1000 / self.fps
            await self._step()

    async def next_frame(self) -> None:
        self._stir()
        await self._step()

    def _stir(self) -> None:
        for state in self._tabs.values():
            state.calm = False

    async def _step(self) -> None:
        # Two pages that step at once crash the browser.
        for tab in self._window.open_tabs:
            await self._advance(tab, self._ms(self._frame + 1) - self._ms(self._frame))
            if self._window.objection:
                raise self._window.objection
            await self._capture(tab)
        self._frame += 1
        if self.after_frame:
            await self.after_frame()

    async def checkpoint(self, tab: Tab) -> bytes:
        png = await self.until(lambda: self._shoot(tab, PNG), STUCK_SECONDS * 1000)
        if not png:
            raise NeedsLiveError("the browser gave no picture of the page")
        await self._draw(tab)
        return png

    async def drawing(self, tab: Tab, call: asyncio.Future[Message]) -> Message:
        while not call.done():
            await self._draw(tab)
            await asyncio.wait([call], timeout=0.01)
        self._tabs[tab].dirty = True
        return await call

    async def deliver(self, tab: Tab, mouse_move: asyncio.Future[Message]) -> None:
        """A move waits for the next frame, unless another event comes behind it."""
        await tab.send("Input.dispatchKeyEvent", {"type": "char"})
        await asyncio.wait([mouse_move], timeout=1)
        await self.drawing(tab, mouse_move)

    def check(self) -> None:
        if any(tab.traffic.awaited() or tab.unanswered_navigation() for tab in self._window.open_tabs):
            self._explained = time.monotonic()
        if self._silence() > STUCK_SECONDS:
            raise NeedsLiveError("the page stopped drawing while its clock stood still")

    def _silence(self) -> float:
        return time.monotonic() - max(self._explained, self._window.chromium.pipe.last_heard)

    async def _wait_a_frame(self, waited: float) -> None:
        tab = self._window.current
        if tab.traffic.sockets or tab.traffic.has_open_ended or tab.has_workers:
            await asyncio.sleep(1 / self.fps)
        elif waited > FREE_WAIT_SECONDS:
            await asyncio.sleep(1 / self.fps / FASTEST_WAIT)
        await self.next_frame()

    def _adopt(self, tab: Tab, popup: bool) -> None:
        state = self._tabs[tab] = Stepping()

        def hear(method: str, event: Message) -> None:
            if method == "Emulation.virtualTimeBudgetExpired" and state.expired and not state.expired.done():
                state.expired.set_result(None)

        tab.listeners.append(hear)
        if popup:
            self._window.objection = self._window.objection or NeedsLiveError("the page opens a popup")
        else:
            self._set_policy(tab, "pause")

    def _ms(self, frame: int) -> int:
        """Whole milliseconds, which Chromium's jitter leaves alone."""
        return round(frame * 1000 / self.fps)

    def _set_policy(self, tab: Tab, policy: str, **more: float) -> asyncio.Future[Message]:
        # A new renderer starts from the date that was last sent.
        date = self._date + self._ms(self._frame) / 1000
        params = {"policy": policy, "initialVirtualTime": date}
        if policy != "pause":
            params["maxVirtualTimeTaskStarvationCount"] = TASKS_BEFORE_TIME_MOVES
        return tab.send("Emulation.setVirtualTimePolicy", params | more)

    async def _advance(self, tab: Tab, ms: int) -> None:
        """Each answer moves Chromium's time on by up to 10 ms, in an order that the server decides. So while
        requests are open, time is granted a microsecond at a go, which no page can see."""
        state, traffic, spent = self._tabs[tab], tab.traffic, 0
        while (traffic.awaited() or not (spent or state.calm)) and spent < MOST_SLIVERS:
            if spent > QUICK_SLIVERS:
                await asyncio.sleep(spent / 4000)
            await self._grant(tab, 1)
            spent += 1
        base = await self._grant(tab, ms * 1000 - spent)
        if tab.may_have_caret:
            # A blink is due exactly at a frame, and would race the draw. Any call queues behind it.
            await tab.send("Runtime.getIsolateId")
        # What arrives while time stands still must be in this frame every time, or in none.
        while traffic.awaited(besides=("Document", "Fetch", "WebSocket")):
            await asyncio.sleep(0.002)
        if base != state.base:
            state.base, state.due = base, max(state.due, round(base * 1000))
        state.due += ms * 1000
        if state.document != tab.documents:
            state.document = tab.documents
            state.due += (await _time_origin(tab) - state.due) % 1000

    async def _grant(self, tab: Tab, microseconds: int) -> float:
        """Chromium's own wait for the network is exact, but knows no exceptions. While a request is open that
        may never end, it is switched off, and we wait between frames alone."""
        state, traffic = self._tabs[tab], tab.traffic
        state.self_paced = state.self_paced and traffic.has_open_ended
        expired = state.expired = asyncio.get_running_loop().create_future()
        policy = "advance" if state.self_paced else "pauseIfNetworkFetchesPending"
        granted = self._set_policy(tab, policy, budget=(microseconds + 0.5) / 1000)
        while not (await asyncio.wait([expired], timeout=0.05))[0]:
            if tab.closed or (granted.done() and granted.exception()):
                raise CdpError("the page has closed")
            stalled = traffic.has_open_ended or self._silence() > UNEXPLAINED_PAUSE_SECONDS
            if not traffic.awaited() and stalled and not state.self_paced:
                state.self_paced = True
                self._set_policy(tab, "advance")
        return float((await granted)["virtualTimeTicksBase"])

    async def _capture(self, tab: Tab) -> None:
        """A frame with no picture costs a fortieth of one with. So ask first whether anything changed,
        except in steady motion."""
        state = self._tabs[tab]
        if not (self._rolling and state.moving):
            state.calm = not (await self._draw(tab))["hasDamage"]
            state.dirty |= not state.calm
            if not (self._rolling and state.dirty):
                return
        if not (jpeg := await self._shoot(tab, JPEG)):
            state.moving, state.dirty = False, True
            return
        changed = jpeg != state.jpeg
        state.moving, state.dirty = changed and state.changed_at == self._frame - 1, False
        if changed:
            state.jpeg, state.changed_at = jpeg, self._frame
            self.on_frame(tab, self.upcoming, jpeg)
        if not state.moving:
            await self._draw(tab)  # The frame after a picture always reports damage.

    async def _shoot(self, tab: Tab, format: Message) -> bytes | None:
        """None while a new document may not be drawn yet. A browser would go on showing the old one."""
        for _ in range(2):
            if picture := (await self._draw(tab, screenshot=format)).get("screenshotData"):
                return pybase64.b64decode(picture)
        return None

    async def _draw(self, tab: Tab, **more: Message) -> Message:
        state = self._tabs[tab]
        state.drawn = max(state.due, state.drawn + ANIMATION_GRAIN)
        frame_time = (state.drawn + 0.5) / 1000  # The half outlasts rounding down.
        try:
            return await tab.send(
                "HeadlessExperimental.beginFrame",
                {"frameTimeTicks": frame_time, "interval": 1000 / self.fps, **more},
            )
        except CdpError as error:
            if tab.closed or tab.crashed:
                raise
            raise NeedsLiveError(f"this browser cannot step frames ({error})") from error


async def _time_origin(tab: Tab) -> int:
    """The microsecond from which the document's animations count."""
    await tab.send("Performance.enable")  # `getMetrics` would overtake it.
    metrics = (await tab.send("Performance.getMetrics"))["metrics"]
    tab.send("Performance.disable")
    return round(sum(float(it["value"]) for it in metrics if it["name"] == "NavigationStart") * 1e6)
