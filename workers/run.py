"""One job in one context on one clock: its steps, in order."""

import asyncio
import contextlib
import re
import time
from collections.abc import Coroutine, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from farm.model import steps
from farm.model.commands import describe
from farm.model.job import Clock, Job
from farm.model.recording import Failure, Recording, StepResult
from farm.model.template import bind, bind_url
from farm.model.urls import hostname, origin
from workers.account import account
from workers.browser import scripts
from workers.browser.cdp import CdpError
from workers.browser.chromium import Chromium
from workers.browser.live import LiveClock
from workers.browser.secrets import Secrets
from workers.browser.stepped import SteppedClock
from workers.browser.steps import navigation, perform, stills
from workers.browser.stop import StepError, StopError
from workers.browser.supervisor import Supervisor
from workers.browser.tab import Tab
from workers.browser.visit import Visit
from workers.browser.window import Window
from workers.media.recorder import Recorder
from workers.media.shelf import Shelf
from workers.terms import Terms

# No frame need pass after these: they change nothing on screen, or have shown it already.
SHOWN = (
    *(steps.Get, steps.Is, steps.Snapshot, steps.Screenshot, steps.Checkpoint, steps.Mark, steps.Frame),
    *(steps.Wait, steps.Expect, steps.Record, steps.Tour, steps.Open),
)
LOGIN_PATH = re.compile(r"(?i)\b(log-?in|sign[-_]?in|sso|oauth2?|authorize)\b")
# How long a page gets to answer once its job is over, and when it was cut off and may be stuck.
PARTING_SECONDS, HASTY_PARTING_SECONDS = 10, 1


class Run:
    def __init__(self, chromium: Chromium, job: Job, clock: Clock, folder: Path, terms: Terms) -> None:
        self.job, self.terms = job, terms
        self.acted = False
        self.selectors: list[str | None] = [None] * len(terms.probes)
        now = datetime.now(UTC)
        date = ((job.date or terms.date or now) if clock == "stepped" else now).replace(microsecond=0)
        self.draft = Recording(clock=clock, date=date)
        """The result so far. Its times are the clock's, and its texts are not yet scrubbed."""
        window = Window(chromium, job, terms.origin or origin(job.url))
        ticker = (
            SteppedClock(window, job.fps, date, job.seed)
            if clock == "stepped"
            else LiveClock(window, job.fps)
        )
        shelf = Shelf(folder, job.output_name or f"{hostname(job.url)}-{now:%Y-%m-%d}")
        recorder = Recorder(
            shelf, job.fps, job.keep_webm, eager=clock == "live" or not terms.unless_fingerprint
        )
        pointer = any(step.uses_mouse for step in job.all_steps) if job.pointer is None else job.pointer
        self.visit = Visit(job, window, ticker, recorder, Secrets(job), pointer, self._probe)
        self.supervisor = Supervisor(self.visit, terms.cancelled)
        ticker.on_frame = lambda tab, frame, jpeg: recorder.add(tab.number, frame, jpeg)
        window.on_close = lambda tab: recorder.end_tab(tab.number, ticker.frame)
        if terms.probes and isinstance(ticker, SteppedClock):
            ticker.after_frame = self._probe

    async def attempt(self, work: Coroutine[Any, Any, None], deadline: float) -> Failure | None:
        try:
            await self.supervisor.run(work, deadline)
        except StopError as stop:
            number, last = self.visit.window.journal.step, self.draft.steps[-1:]
            where = (
                f"Step {number} ({last[0].label}): "
                if number and last and stop.code != "needs_live_clock"
                else ""
            )
            return Failure(code=stop.code, message=where + str(stop), step=number)
        return None

    async def begin(self, rolling: bool) -> None:
        """Open the context and load the job's URL."""
        visit = self.visit
        await visit.window.open(self.terms.guard.url if self.terms.guard else None)
        await visit.clock.prepare()
        await visit.window.new_tab()
        if rolling:
            await stills.start_take(visit, None)
        if self.job.url != "about:blank":
            await navigation.go(visit, bind_url(self.job.url, self.job.secrets))

    async def play(self, recorded: bool) -> None:
        """The whole job."""
        plan = [step for step in self.job.all_steps if recorded or not isinstance(step, steps.Record)]
        takes = [step.do for step in plan if isinstance(step, steps.Record)]
        await self.begin(rolling=recorded and takes[:1] != ["start"])
        for index, step in enumerate(plan):
            await self.step(step, plan[index + 1 : index + 3])
        self.visit.window.journal.step = None
        await self.visit.clock.hold(self.job.tail_wait_ms)
        await self._settle()
        recorder = self.visit.recorder
        if (
            self.terms.compared
            and recorder.take
            and not any(it.kind == "checkpoint" for it in recorder.shelf.media)
        ):
            await stills.checkpoint(self.visit, "end")
        if not self.acted:
            await self._notice_login_page()

    async def step(self, step: steps.AnyStep, coming: Sequence[steps.AnyStep] = ()) -> None:
        visit, window = self.visit, self.visit.window
        window.journal.step = len(self.draft.steps) + 1
        start = visit.clock.now()
        result = StepResult(
            step=window.journal.step, label=describe(step), ok=False, at_seconds=start, duration_seconds=0
        )
        self.draft.steps.append(result)
        visit.recorder.chapter(visit.clock.frame, result.label)
        try:
            if window.dialogs.open and not isinstance(step, steps.Dialog):
                raise StepError("a dialog is open: answer it with `dialog accept` or `dialog dismiss`")
            if step.acts and not self.acted:
                await self._notice_login_page()
                await asyncio.to_thread(self.terms.before_acting)
                self.acted = True
            if not isinstance(step, steps.Dialog):
                answer = next((it for it in coming if it.acts), None)
                bound = answer and bind(answer, self.job.secrets)
                window.dialogs.planned = bound if isinstance(bound, steps.Dialog) else None
            result.output = await self._unless_dialog_opens(self._perform(bind(step, self.job.secrets)))
            result.ok = True
        finally:
            result.duration_seconds = visit.clock.now() - start

    async def end_take(self) -> None:
        """Stop the camera, and note where the job got to."""
        visit, window = self.visit, self.visit.window
        if not window.tabs:
            return
        await stills.stop_take(visit)
        self.draft.final_url, self.draft.http_status = visit.tab.url, visit.tab.status
        with contextlib.suppress(Exception):  # The page may be stuck, or gone.
            async with asyncio.timeout(
                HASTY_PARTING_SECONDS if self.supervisor.interrupted else PARTING_SECONDS
            ):
                await self.learn_cookies()
                if not window.dialogs.open:
                    title = await visit.tab.send("Runtime.evaluate", {"expression": "document.title"})
                    self.draft.title = str(title["result"]["value"])

    async def learn_cookies(self) -> None:
        """A server sets secrets too."""
        cookies = await self.visit.window.context.cookies()
        self.visit.secrets.add_carried((cookie["name"], cookie["value"]) for cookie in cookies)

    async def result(self, failure: Failure | None) -> Recording:
        """Encode the takes that have ended, and report."""
        recorder, draft, started = self.visit.recorder, self.draft, time.monotonic()
        if draft.clock == "stepped":
            draft.fingerprint = recorder.fingerprint()
        if draft.fingerprint and draft.fingerprint == self.terms.unless_fingerprint and not failure:
            recorder.discard()
        else:
            await asyncio.to_thread(recorder.develop, self.visit.secrets.scrub)
        draft.stage_seconds["encode"] = time.monotonic() - started
        return account(draft, self.visit, failure, self.terms.guard)

    async def _perform(self, step: steps.AnyStep) -> str | None:
        await self._leave_closed_tab()
        tab = self.visit.tab
        try:
            output = await perform(step, self.visit)
        except Exception:
            # A sign-in popup closes itself. The click that did it gets no answer, and a step that was
            # looking at it meant the tab behind.
            if not await self.visit.window.has_closed(tab) or not self.visit.window.open_tabs:
                raise
            output = None if step.acts else await self._perform(step)
        if not isinstance(step, SHOWN):
            await self.visit.clock.next_frame()
        await self._settle()
        return output

    async def _settle(self) -> None:
        await self._leave_closed_tab()
        await self.visit.arrive()
        if self.visit.window.objection:
            raise self.visit.window.objection

    async def _leave_closed_tab(self) -> None:
        window = self.visit.window
        if window.current.closed:
            if not window.open_tabs:
                raise StepError("the page closed its last tab")
            await window.switch(window.open_tabs[-1])

    async def _unless_dialog_opens(self, work: Coroutine[Any, Any, str | None]) -> str | None:
        dialogs = self.visit.window.dialogs
        if not dialogs.keep_open or dialogs.open:
            return await work
        task, opened = asyncio.create_task(work), asyncio.create_task(dialogs.opened.wait())
        try:
            await asyncio.wait([task, opened], return_when=asyncio.FIRST_COMPLETED)
            return f"A dialog is open: {dialogs.open[1]['message']}" if dialogs.open else await task
        finally:
            task.cancel()
            opened.cancel()

    async def _notice_login_page(self) -> None:
        tab, asked = self.visit.tab, urlsplit(self.job.url)
        here = urlsplit(tab.url)
        if (
            here.path.rstrip("/") == asked.path.rstrip("/")
            or LOGIN_PATH.search(asked.path)
            or not asked.netloc
        ):
            return
        if any(
            isinstance(step, steps.Open | steps.Tab) for step in self.job.all_steps[: len(self.draft.steps)]
        ):
            return
        with contextlib.suppress(Exception):  # A page in mid-navigation is not yet any page.
            if LOGIN_PATH.search(here.path) or await tab.page.locator("input[type=password]:visible").count():
                self.draft.login_page = True
                self.visit.window.journal.warn(f"{self.job.url} led to a login page, {tab.url}.")

    async def _probe(self, checkpoint: str | None = None) -> None:
        clock, zero = self.visit.clock, self.visit.recorder.zero
        for index, probe in enumerate(self.terms.probes):
            due = checkpoint is not None or (
                zero is not None and clock.frame == zero + round(probe.at_seconds * clock.fps)
            )
            if probe.region and probe.checkpoint == checkpoint and due:
                self.selectors[index] = await _identify(self.visit.tab, probe.region.model_dump())


async def _identify(tab: Tab, region: dict[str, float]) -> str | None:
    with contextlib.suppress(CdpError):
        value = (await tab.send("Runtime.evaluate", {"expression": scripts.call("identify", region)}))[
            "result"
        ].get("value")
        return value if isinstance(value, str) else None
    return None
