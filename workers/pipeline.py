"""A job and a folder in, a recording out. It needs neither Redis nor a store."""

import asyncio
import logging
import os
import sys
import threading
import time
from collections.abc import Coroutine
from functools import cached_property
from pathlib import Path
from typing import Any, Self, TypeVar

from farm.model.job import Clock, Job
from farm.model.recording import Environment, Failure, Recording
from farm.settings import Settings
from workers.browser.executable import fonts_digest
from workers.browser.flags import Mode
from workers.browser.pool import Pool
from workers.run import Run
from workers.terms import Guard, Outcome, Terms

__all__ = ["Guard", "Outcome", "Pipeline", "Terms"]

T = TypeVar("T")
log = logging.getLogger(__name__)

DEFAULT_TERMS = Terms()
CLOSE_SECONDS = 5


class Pipeline:
    """One for each slot. Its methods block; the browsers are driven from a thread of its own."""

    def __init__(self, settings: Settings) -> None:
        self._pool = Pool(settings)
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, name="browsers", daemon=True)
        self._thread.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    @property
    def launches(self) -> int:
        return self._pool.launches

    def sandbox_problem(self) -> str | None:
        """Why Chromium's sandbox is off. Known once a browser has been launched."""
        return self._pool.sandbox_problem

    def warm(self, clock: Clock) -> None:
        self.wait(self._pool.get(clock))

    def record(self, job: Job, folder: Path, terms: Terms = DEFAULT_TERMS) -> Outcome:
        """Failures come back in the recording, with the clip up to that moment."""
        if message := display_problem(job):
            return Outcome(Recording(error=Failure(code="unsupported", message=message)))
        if job.clock != "stepped":
            return self.wait(self._play(job, "live", folder, terms))[1]
        reason = "a headed browser cannot be stepped"
        if not job.headed:
            run, outcome = self.wait(self._play(job, "stepped", folder, terms))
            failure = outcome.recording.error
            if not failure or failure.code != "needs_live_clock":
                return outcome
            reason = failure.message
            if run.acted and not job.repeatable:
                failure.message = (
                    f"This page cannot be stepped: {reason}. The job had already acted, so it was not run "
                    "again. Give it `clock: live`, or `repeatable: true`."
                )
                return outcome
            run.visit.recorder.discard()
        outcome = self.wait(self._play(job, "live", folder, terms))[1]
        outcome.recording.clock_reason = reason
        outcome.recording.warnings.insert(0, f"Recorded on the live clock: {reason}.")
        return outcome

    def login(self, job: Job, terms: Terms = DEFAULT_TERMS) -> Outcome:
        """Run a job with the camera off, for the cookies and storage that it leaves."""
        unseen = [step for step in job.all_steps if step.action not in ("screenshot", "checkpoint", "tour")]
        job = job.model_copy(update={"steps": unseen, "commands": []})
        return self.wait(self._play(job, "live", None, terms))[1]

    def close(self) -> None:
        if not self._loop.is_closed():
            self.wait(self._shut_down())
            self._loop.call_soon_threadsafe(self._loop.stop)
            self._thread.join()
            self._loop.close()

    def wait(self, work: Coroutine[Any, Any, T]) -> T:
        """Run something on the browsers' thread."""
        future = asyncio.run_coroutine_threadsafe(work, self._loop)
        try:
            return future.result()
        finally:
            future.cancel()

    async def open(self, job: Job, clock: Clock, folder: Path, terms: Terms) -> Run:
        chromium = await self._pool.get(_mode(job, clock))
        chromium.jobs += 1
        run = Run(chromium, job, clock, folder, terms)
        run.draft.environment = Environment(browser=chromium.browser.version, fonts=self._fonts)
        return run

    async def release(self, run: Run) -> None:
        """Close the run's context. A browser that might be in a bad state is not used again."""
        mode = _mode(run.job, run.draft.clock or "live")
        if not run.visit.window.chromium.alive:
            await self._pool.close()  # It may be Playwright's driver that died.
        elif run.supervisor.interrupted and mode == "stepped":
            await self._pool.retire(mode)
        else:
            try:
                await asyncio.wait_for(run.visit.window.close(), CLOSE_SECONDS)
            except Exception:
                log.warning("a context did not close, so its browser is retired")
                await self._pool.retire(mode)

    @cached_property
    def _fonts(self) -> str:
        return fonts_digest()

    async def _play(self, job: Job, clock: Clock, folder: Path | None, terms: Terms) -> tuple[Run, Outcome]:
        started, state = time.monotonic(), None
        run = await self.open(job, clock, folder or Path(), terms)
        ready = time.monotonic()
        try:
            failure = await run.attempt(run.play(recorded=folder is not None), ready + job.timeout_ms / 1000)
            await run.end_take()
            if folder is None and not failure:
                state = await run.visit.window.storage_state()
        except BaseException:
            run.supervisor.interrupted = True
            run.visit.recorder.discard()
            await self.release(run)
            raise
        run.draft.stage_seconds = {"launch": ready - started, "record": time.monotonic() - ready}
        recording, _ = await asyncio.gather(run.result(failure), self.release(run))
        return run, Outcome(recording, run.selectors, state)

    async def _shut_down(self) -> None:
        await self._pool.close()
        others = asyncio.all_tasks() - {asyncio.current_task()}
        for task in others:
            task.cancel()
        await asyncio.gather(*others, return_exceptions=True)


def display_problem(job: Job) -> str | None:
    if job.headed and sys.platform == "linux" and not os.environ.keys() & {"DISPLAY", "WAYLAND_DISPLAY"}:
        return "`headed` needs a display, and this machine has none. Remove it, or run under Xvfb."
    return None


def _mode(job: Job, clock: Clock) -> Mode:
    return "headed" if job.headed else clock
