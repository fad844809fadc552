"""A browser that outlives its steps. It needs neither Redis nor a store."""

import asyncio
import contextlib
import math
import time
from collections.abc import Awaitable
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import TypeVar

from farm.model import steps
from farm.model.job import Job
from farm.model.recording import Failure, Media
from farm.model.session import Rolling, Take, TakeEnding
from workers.account import LONGEST_OUTPUT
from workers.browser.steps import perform
from workers.pipeline import Pipeline, Terms

T = TypeVar("T")

FATAL = ("browser_lost", "page_crashed")
LOOK_EVERY_SECONDS = 0.1
# A page that is stuck answers nothing, and must not hold up the reply that says so.
ASIDE_SECONDS = 3
FOCUS_IS_PASSWORD = """() => {
  let element = document.activeElement;
  while (element?.shadowRoot?.activeElement) element = element.shadowRoot.activeElement;
  if (!element?.matches("input, textarea")) return null;
  return element.type === "password" || /password|one-time-code|cc-(number|csc)/.test(element.autocomplete);
}"""


@dataclass(frozen=True)
class Caps:
    seconds: float
    size_bytes: int


@dataclass
class Done:
    error: str | None
    output: str | None
    warnings: list[str]
    stills: list[Media]


class HeldBrowser:
    """Its methods block. Texts come out scrubbed, and files are in `folder`."""

    def __init__(self, pipeline: Pipeline, job: Job, folder: Path, terms: Terms, caps: Caps) -> None:
        self.rolling: Rolling | None = None
        self.crash: str | None = None
        """Why it cannot go on."""
        self._pipeline, self._caps = pipeline, caps
        self._run = run = pipeline.wait(pipeline.open(job, "live", folder, terms))
        run.visit.window.dialogs.keep_open = True
        # Whoever drives it sees a login page for themselves.
        run.acted = True
        self._watchers: list[asyncio.Task[None]] = []
        self._camera = asyncio.Lock()
        self._stopped_by: TakeEnding | None = None
        self._first_step = self._frames_lost = 0
        self._take_warnings: list[str] = []

    def begin(self) -> str | None:
        """Load the job's URL. Returns why that failed; `crash` is set if it cannot go on."""
        return self._pipeline.wait(self._begin())

    def do(self, step: steps.AnyStep) -> Done:
        """A running take must be ended with `end_take`, not by a step."""
        return self._pipeline.wait(self._do(step))

    @property
    def capped(self) -> bool:
        """A cap has stopped the camera, and the take waits for `end_take`."""
        return self._stopped_by is not None

    def end_take(self, why: TakeEnding) -> Take | None:
        return self._pipeline.wait(self._end_take(why)) if self.rolling else None

    def tabs(self) -> tuple[int, list[int]]:
        """The current tab, and all that there have been."""
        window = self._run.visit.window
        return window.current.number, [tab.number for tab in window.tabs]

    def focus_is_password(self) -> bool | None:
        if self._run.visit.window.dialogs.open:
            return None
        found = self._pipeline.wait(_aside(self._run.visit.evaluate(FOCUS_IS_PASSWORD)))
        return found if isinstance(found, bool) else None

    def whole_snapshot(self) -> str | None:
        tree = self._pipeline.wait(_aside(perform(steps.Snapshot(), self._run.visit)))
        return tree and self._clean(tree)

    def close(self) -> None:
        self._pipeline.wait(self._close())

    async def _begin(self) -> str | None:
        deadline = time.monotonic() + self._run.job.timeout_ms / 1000
        failure = await self._run.attempt(self._run.begin(rolling=False), deadline)
        problem = self._noted(failure)
        if not hasattr(self._run.visit.window, "current"):
            self.crash = problem
        else:
            if problem and self._run.terms.guard:
                problem = self._clean(" ".join(self._run.terms.guard.refusals().values())) or problem
            self._watchers = [asyncio.create_task(watch) for watch in (self._supervise(), self._keep_caps())]
        return problem

    async def _do(self, step: steps.AnyStep) -> Done:
        run, visit = self._run, self._run.visit
        if starts := isinstance(step, steps.Record) and step.do == "start":
            self._clear_slate()
        failure = await self._step(step)
        visit.window.journal.step = None
        if starts and visit.recorder.take:
            self.rolling = Rolling(
                number=visit.recorder.take.number,
                started_at=datetime.now(UTC),
                max_seconds=self._caps.seconds,
                max_bytes=self._caps.size_bytes,
            )
        result = run.draft.steps[-1]
        output, result.output = result.output, None
        if output or failure:
            await _aside(run.learn_cookies())
        journal, shelf = visit.window.journal, visit.recorder.shelf
        refusals = run.terms.guard.refusals().values() if run.terms.guard else ()
        warnings, journal.warnings = [self._clean(text) for text in (*journal.warnings, *refusals)], []
        self._take_warnings += [text for text in warnings if self.rolling and text not in self._take_warnings]
        stills, shelf.media = shelf.media, []
        return Done(self._noted(failure), output and self._clean(output), warnings, stills)

    async def _step(self, step: steps.AnyStep) -> Failure | None:
        run, seconds = self._run, self._run.job.timeout_ms / 1000
        if isinstance(step, steps.Eval):
            # A script that never returns would hold up every command behind it, `record stop` too.
            seconds = min(seconds, (step.timeout_ms or run.job.step_timeout_ms) / 1000 + ASIDE_SECONDS)
        failure = await run.attempt(run.step(step), time.monotonic() + seconds)
        if failure and failure.code == "timeout":
            failure.message = f"The command had not finished after {seconds:g} s."
            if isinstance(step, steps.Eval):
                await _aside(run.visit.tab.send("Runtime.terminateExecution"))
        return failure

    def _clear_slate(self) -> None:
        """Each take is reported as if it were a job of its own."""
        visit = self._run.visit
        visit.recorder.zero = visit.recorder.error = None
        for entries in visit.window.journal.entries.values():
            entries.clear()
        self._first_step, self._take_warnings = len(self._run.draft.steps) + 1, []

    async def _stop_camera(self, why: TakeEnding) -> None:
        async with self._camera:
            if self._run.visit.recorder.take:
                await self._run.end_take()
                self._stopped_by = why

    async def _end_take(self, why: TakeEnding) -> Take:
        assert self.rolling
        await self._stop_camera(why)
        run, visit = self._run, self._run.visit
        lost = visit.clock.frames_lost
        visit.clock.frames_lost = lost - self._frames_lost
        recording = await run.result(None)
        visit.clock.frames_lost = self._frames_lost = lost
        visit.recorder.shelf.media, visit.window.journal.warnings = [], []
        take = Take(**dict(recording), number=self.rolling.number, ended_by=self._stopped_by or why)
        self.rolling = self._stopped_by = None
        take.steps = take.steps[self._first_step :]
        take.warnings = self._take_warnings + take.warnings
        if not take.clips:
            take.warnings.append("No tab drew anything, so this take has no clip.")
        elif take.blank:
            take.warnings.append("The clip ends on an empty page.")
        return take

    async def _keep_caps(self) -> None:
        """On the browsers' thread, so that a long command does not put a cap off."""
        while True:
            await asyncio.sleep(LOOK_EVERY_SECONDS)
            if self.rolling and (take := self._run.visit.recorder.take):
                paths = [path for reel in take.reels.values() for path in reel.paths]
                if (datetime.now(UTC) - self.rolling.started_at).total_seconds() >= self._caps.seconds:
                    await self._stop_camera("length")
                elif sum(path.stat().st_size for path in paths) >= self._caps.size_bytes:
                    await self._stop_camera("size")

    async def _supervise(self) -> None:
        """A page can crash, or eat the worker's memory, between commands too."""
        while not self.crash:
            self._noted(await self._run.attempt(asyncio.sleep(math.inf), math.inf))

    async def _close(self) -> None:
        for watcher in self._watchers:
            watcher.cancel()
        await asyncio.gather(*self._watchers, return_exceptions=True)
        self._run.visit.recorder.discard()
        await self._pipeline.release(self._run)

    def _noted(self, failure: Failure | None) -> str | None:
        message = self._clean(failure.message) if failure else None
        if failure and failure.code in FATAL:
            self.crash = message
        return message

    def _clean(self, text: str) -> str:
        text = self._run.visit.secrets.scrub(text).encode(errors="replace").decode()
        return text if len(text) <= LONGEST_OUTPUT else f"{text[:LONGEST_OUTPUT]}… (cut)"


async def _aside(work: Awaitable[T]) -> T | None:
    with contextlib.suppress(Exception):  # The page may be navigating or stuck, and the browser gone.
        return await asyncio.wait_for(work, ASIDE_SECONDS)
    return None
