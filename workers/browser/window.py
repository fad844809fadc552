"""A job's context and its tabs. Each tab is set up before its first script runs."""

import asyncio
import contextlib
import json
from collections.abc import Callable, Iterator
from functools import partial

from playwright.async_api import BrowserContext, Page
from playwright.async_api import Error as PlaywrightError

from farm.model.browser import StorageState
from farm.model.devices import screen
from farm.model.job import Job
from workers.browser import scripts
from workers.browser.cdp import CdpError, Message
from workers.browser.chromium import Chromium
from workers.browser.context import network_conditions, new_context
from workers.browser.dialogs import Dialogs
from workers.browser.journal import Journal
from workers.browser.rules import Rules
from workers.browser.stop import NeedsLiveError, StepError, StopError
from workers.browser.tab import Tab
from workers.browser.traffic import Traffic

# Each tab has an encoder, and a page can open popups without end.
MOST_TABS = 20


class Window:
    context: BrowserContext
    current: Tab
    """Set as soon as there is a tab."""

    def __init__(self, chromium: Chromium, job: Job, target: str) -> None:
        self.chromium, self.target = chromium, target
        self.tabs: list[Tab] = []
        self.journal = Journal()
        self.dialogs = Dialogs(self.journal)
        self.rules = Rules(chromium.pipe, job, target)
        self.screen = screen(job)
        self.on_tab: Callable[[Tab, bool], None] = lambda tab, popup: None
        self.on_close: Callable[[Tab], None] = lambda tab: None
        self.objection: StopError | None = None
        """Why the job cannot go on, as one of our scripts found."""
        self._job = job
        self._settings: dict[str, Message] = {"Runtime.addBinding": {"name": scripts.REPORT}}
        if job.throttle:
            self._settings["Network.emulateNetworkConditions"] = network_conditions(
                job.throttle, offline=False
            )
        self._pages: dict[str, Page] = {}
        self._sessions: list[str] = []
        self._watching = self._opening = False

    async def open(self, proxy: str | None) -> None:
        self.chromium.pipe.on_attach = self._attach
        self.context = await new_context(self.chromium.browser, self._job, self.target, proxy)
        self._watching = True

    async def close(self) -> None:
        self._watching = False
        self.chromium.pipe.on_attach = lambda event: None
        if hasattr(self, "context"):
            await self.context.close()

    @property
    def open_tabs(self) -> list[Tab]:
        return [tab for tab in self.tabs if not tab.closed]

    async def new_tab(self) -> Tab:
        number = len(self.tabs)
        if number >= MOST_TABS:
            raise StepError(f"a job may have {MOST_TABS} tabs")
        self._opening = True
        page = await self.context.new_page()
        self.current = self.tabs[number]
        self.current.page = self._pages[self.current.target] = page
        return self.current

    async def switch(self, tab: Tab) -> None:
        tab.page = await self.page_of(tab)
        self.current = tab
        await tab.send("Page.bringToFront")

    async def page_of(self, tab: Tab) -> Page:
        while tab.target not in self._pages:
            if tab.closed:
                raise StepError(f"tab t{tab.number} has closed")
            await self._identify_pages()
        return self._pages[tab.target]

    async def has_closed(self, tab: Tab) -> bool:
        """A tab's calls fail a little before it is announced as closed."""
        try:
            await self.chromium.pipe.send("Target.getTargetInfo", {"targetId": tab.target})
        except CdpError:
            await tab.until_closed()
        return tab.closed

    async def set(self, method: str, params: Message) -> None:
        """Emulate something in every tab, and in those to come."""
        self._settings[method] = params
        await asyncio.gather(*(tab.send(method, params) for tab in self.open_tabs))

    async def update_rules(self) -> None:
        for session in self._sessions:
            self.rules.apply(session)
        await self.current.send("Page.getFrameTree")  # By its answer, the renderer has the new rules.

    async def storage_state(self) -> StorageState:
        with self._unwatched():
            return StorageState.model_validate(await self.context.storage_state(indexed_db=True))

    @contextlib.contextmanager
    def _unwatched(self) -> Iterator[None]:
        """Playwright opens pages of its own to read storage."""
        self._watching = False
        try:
            yield
        finally:
            self._watching = True

    async def _identify_pages(self) -> None:
        """Playwright does not tell a page's target, and announces a popup only once it has a document."""
        await asyncio.sleep(0.01)
        for page in set(self.context.pages) - set(self._pages.values()):
            with contextlib.suppress(PlaywrightError):
                session = await self.context.new_cdp_session(page)
                self._pages[(await session.send("Target.getTargetInfo"))["targetInfo"]["targetId"]] = page
                await session.detach()

    def _attach(self, event: Message) -> None:
        session, info, pipe = event["sessionId"], event["targetInfo"], self.chromium.pipe
        if not self._watching or any(tab.target == info["targetId"] for tab in self.tabs):
            return
        if info["type"] == "page" and len(self.tabs) >= MOST_TABS:
            self.journal.warn(f"Tabs after the first {MOST_TABS} were closed at once.")
            # Its opener stays frozen unless it is let go first.
            resumed = pipe.send("Runtime.runIfWaitingForDebugger", session=session)
            resumed.add_done_callback(
                lambda _: pipe.send("Target.closeTarget", {"targetId": info["targetId"]})
            )
            return
        if info["type"] == "worker":
            self.current.has_workers = True
        if info["type"] not in ("page", "iframe", "service_worker"):
            return
        self._sessions.append(session)
        self.rules.apply(session)
        if info["type"] != "page":
            pipe.listen(session, partial(self._hear_requests, session))
            return
        traffic = Traffic(self.journal, self._job.request_timeout_ms / 1000)
        tab = Tab(pipe, len(self.tabs) + 1, session, info["targetId"], traffic, self.screen)
        tab.listeners += [
            partial(self._hear_requests, session),
            self.journal.hear,
            partial(self.dialogs.hear, tab),
            partial(self._hear_tab, tab),
        ]
        pipe.listen(session, tab.hear)
        self.tabs.append(tab)
        if tab.number == 1:
            self.current = tab
        tab.show(self.screen)
        tab.send("Network.enable")
        for method, params in self._settings.items():
            tab.send(method, params)
        popup, self._opening = not self._opening, False
        self.on_tab(tab, popup)

    def _hear_requests(self, session: str, method: str, event: Message) -> None:
        if method == "Fetch.requestPaused":
            self.rules.answer(session, event)

    def _hear_tab(self, tab: Tab, method: str, event: Message) -> None:
        if method == "Target.detachedFromTarget":
            self.on_close(tab)
        if method != "Runtime.bindingCalled" or self.objection:
            return
        with contextlib.suppress(ValueError):  # A page can call the binding too.
            match json.loads(event["payload"]):
                case {"needsLive": str(reason)}:
                    self.objection = NeedsLiveError(reason[:100])
                case {"focused": True}:
                    tab.may_have_caret = True
                case {"badSelector": str(selector)}:
                    self.objection = StepError(
                        f"{selector[:200]!r} in `hide` or `mask` is not a CSS selector"
                    )
