"""What a step has to work with, and the waiting that steps share.

Playwright's own waits run on real time and on frames that the stepped clock does not draw. So steps only ever
ask it what is so now, and let the clock do the waiting.
"""

import contextlib
import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar

from playwright.async_api import Error as PlaywrightError
from playwright.async_api import FrameLocator, Locator, Page
from playwright.async_api import TimeoutError as PlaywrightTimeoutError

from farm.model.job import Job
from farm.model.steps import BaseStep
from farm.model.targets import Target
from workers.browser.clock import Clock
from workers.browser.locate import locate
from workers.browser.secrets import Secrets
from workers.browser.stop import StepError, StopError
from workers.browser.tab import Tab
from workers.browser.window import Window
from workers.media.recorder import Recorder

T = TypeVar("T")

MID_NAVIGATION = re.compile("context was destroyed|navigat|detached|Cannot find context|not attached")
# How long a page that has loaded gets to show something, before its clip starts white.
FIRST_PAINT_MS = 1000
INSPECT_MS = 5000


@dataclass
class Visit:
    job: Job
    window: Window
    clock: Clock
    recorder: Recorder
    secrets: Secrets
    show_pointer: bool
    after_checkpoint: Callable[[str], Awaitable[None]]
    mouse: tuple[float, float] = (0, 0)
    buttons: set[str] = field(default_factory=set)
    keys: set[str] = field(default_factory=set)
    """Held down."""
    _judged: dict[Tab, int] = field(default_factory=dict)

    @property
    def tab(self) -> Tab:
        return self.window.current

    @property
    def scope(self) -> Page | FrameLocator:
        return self.tab.frame or self.tab.page

    async def all(self, target: Target) -> Locator:
        return await locate(self.scope, target)

    async def evaluate(self, function: str, argument: Any = None) -> Any:
        """In the frame at which steps are aimed."""
        if self.tab.frame:
            return await self.scope.locator(":root").evaluate_all(
                f"(_, argument) => ({function})(argument)", argument
            )
        return await self.tab.page.evaluate(f"argument => ({function})(argument)", argument)

    async def inspect(self, element: Locator, function: str, argument: Any = None) -> Any:
        """None when the element has gone, where Playwright would wait for it."""
        with contextlib.suppress(PlaywrightTimeoutError):
            if await element.count():
                return await element.evaluate(function, argument, timeout=INSPECT_MS)
        return None

    async def need(
        self, step: BaseStep, probe: Callable[[], Awaitable[T | None]], problem: str | Callable[[], str]
    ) -> T:
        """Let time pass until `probe` gives something true, or fail the step."""

        async def steady_probe() -> T | None:
            try:
                return await probe()
            except PlaywrightError as error:
                if self.tab.closed or not MID_NAVIGATION.search(error.message.partition("\n")[0]):
                    raise
                return None

        timeout = self.job.step_timeout_ms if step.timeout_ms is None else step.timeout_ms
        if found := await self.clock.until(steady_probe, timeout):
            return found
        raise StepError(f"{problem if isinstance(problem, str) else problem()} after {timeout / 1000:g} s")

    async def element(self, step: BaseStep, target: Target, visible: bool = True) -> Locator:
        """The first visible match. Unless it must be `visible`, the first hidden one will do."""
        problem = "no element matches"

        async def probe() -> Locator | None:
            nonlocal problem
            matches = await self.all(target)
            if await (shown := matches.filter(visible=True)).count():
                return shown.first
            if await matches.count():
                problem = "the element is still hidden"
                return None if visible else matches.first
            return None

        return await self.need(step, probe, lambda: problem)

    async def arrive(self) -> None:
        """Wait out a navigation, if one is under way, and fail on a page that is an error."""
        tab = self.tab

        async def loaded() -> bool:
            given_up = (
                tab.parsed
                and not tab.unanswered_navigation()
                and tab.traffic.has_open_ended
                and not tab.traffic.awaited()
            )
            return tab.closed or not tab.loading or given_up

        if not await self.clock.until(loaded, 3 * self.job.request_timeout_ms):
            self.window.journal.warn(f"Went on before {tab.url} had finished loading.")
        if tab.closed or self._judged.get(tab, 0) == tab.documents:
            return
        self._judged[tab] = tab.documents

        async def painted() -> bool:
            return self.recorder.has_painted(tab.number) or tab.closed

        if tab.url != "about:blank" and not tab.load_error:
            if not await self.clock.until(painted, FIRST_PAINT_MS):
                await self.clock.catch_up(tab)
            self.recorder.want(tab.number, self.clock.frame)
        if tab.load_error:
            raise StopError("navigation_failed", f"{tab.url} did not load: {tab.load_error}")
        if tab.status and tab.status >= 400:
            message = f"{tab.url} answered HTTP {tab.status}"
            # A form that is refused, such as a wrong password, is an ordinary thing to record.
            if tab.method == "GET" or tab.status >= 500:
                raise StopError("http_error", message)
            self.window.journal.warn(f"{message} to a form.")
