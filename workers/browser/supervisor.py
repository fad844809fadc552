"""Runs a piece of a job, and ends it when something outside it says so."""

import asyncio
import contextlib
import time
from collections.abc import Callable, Coroutine
from typing import Any, TypeVar

from playwright.async_api import Error as PlaywrightError

from farm.errors import InputError
from workers.browser.cdp import CdpError
from workers.browser.stop import StepError, StopError
from workers.browser.visit import Visit

T = TypeVar("T")

LOOK_EVERY_SECONDS = 0.1
WEIGH_EVERY_SECONDS = 1
# Buffers outside the script heap have no limit of their own, and would take the worker down with them.
PAGE_MEMORY_LIMIT = 3 * 1024**3
# A cold preview deploy can take this long to answer at all.
SHORTEST_NAVIGATION_LIMIT = 30


class Supervisor:
    def __init__(self, visit: Visit, cancelled: Callable[[], bool]) -> None:
        self.interrupted = False
        """Work was cut off midway, so the browser's state is unknown."""
        self._visit = visit
        self._cancelled = cancelled
        self._weighed = time.monotonic()

    async def run(self, work: Coroutine[Any, Any, T], deadline: float) -> T:
        """Whatever goes wrong in the browser comes out as a StopError."""
        task = asyncio.create_task(work)
        try:
            while not (await asyncio.wait([task], timeout=LOOK_EVERY_SECONDS))[0]:
                self._look(deadline)
            return task.result()
        except StopError:
            raise
        except Exception as error:
            await asyncio.sleep(LOOK_EVERY_SECONDS)  # A crash fails its calls before it is announced.
            self._look_for_crash()
            if not isinstance(error, PlaywrightError | CdpError | InputError):
                raise
            # The rest of Playwright's message is a log of the call, with what it typed.
            said = str(error).partition("\n")[0]
            raise StepError(
                said.partition(": ")[2] or said if isinstance(error, PlaywrightError) else said
            ) from None
        finally:
            if not task.done():
                self.interrupted = True
                task.cancel()
                with contextlib.suppress(Exception, asyncio.CancelledError):
                    await task

    def _look_for_crash(self) -> None:
        window = self._visit.window
        if not window.chromium.alive:
            raise StopError("browser_lost", "the browser's process ended")
        if crashed := next((tab for tab in window.open_tabs if tab.crashed), None):
            self.interrupted = True
            raise StopError("page_crashed", f"the page crashed at {crashed.url}")

    def _look(self, deadline: float) -> None:
        job, window, now = self._visit.job, self._visit.window, time.monotonic()
        self._look_for_crash()
        if self._cancelled():
            raise StopError("cancelled", "the job was cancelled")
        if window.objection:
            raise window.objection
        if now > deadline:
            raise StopError("timeout", f"the job passed its timeoutMs of {job.timeout_ms / 1000:g} s")
        limit = max(SHORTEST_NAVIGATION_LIMIT, job.request_timeout_ms / 1000)
        for tab in window.open_tabs:
            if (waiting := tab.unanswered_navigation()) and waiting[1] > limit:
                tab.send("Page.stopLoading")
                if tab is window.current:
                    raise StopError("navigation_failed", f"{waiting[0]} did not answer in {limit:g} s")
        if now - self._weighed > WEIGH_EVERY_SECONDS:
            self._weighed = now
            if window.chromium.memory() > PAGE_MEMORY_LIMIT:
                raise StopError(
                    "page_crashed", f"the page used over {PAGE_MEMORY_LIMIT / 1024**3:g} GB of memory"
                )
        self._visit.clock.check()
