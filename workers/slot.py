"""What one slot keeps between jobs."""

import logging
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import lru_cache
from pathlib import Path

from farm.backends.orders import Page
from farm.backends.records import Claim
from farm.backends.state import State
from farm.egress.rule import Rule
from farm.errors import FarmError
from farm.model.job import Job
from farm.settings import Settings
from workers import scratch
from workers.browser.egress import Proxy
from workers.metrics import Metrics
from workers.pipeline import Pipeline
from workers.terms import Guard

log = logging.getLogger(__name__)

# A slot alternates between the batches that are running, which are seldom many.
CACHED_PAGES = 8


class Slot:
    """Made after the fork."""

    def __init__(self, settings: Settings, worker: str) -> None:
        self.settings = settings
        self.name = f"{worker}-{os.getpid()}"
        self.folder = scratch.make(scratch.scratch_root(settings), self.name)
        # Browser profiles and spools then go with the folder, however the slot ends.
        os.environ["TMPDIR"] = tempfile.tempdir = str(self.folder)
        self.state = State(settings)
        self.metrics = Metrics()
        self.pipeline = Pipeline(settings)
        self.page = lru_cache(CACHED_PAGES)(self._page)
        self._rule = Rule.parse(settings.allow_hosts)
        self._worker, self._launches, self._ailing = worker, 1, False
        self.metrics.slots.set(1)

    def warm(self) -> None:
        if self.settings.warm_clock != "none":
            try:
                self.pipeline.warm(self.settings.warm_clock)
            except FarmError as error:
                log.error("no browser could be started", extra={"error": str(error)})
                self._ailing = True

    def trouble(self) -> str | None:
        """Why it could only fail a job. Cheap, unless the last examination found something."""
        if self.settings.embedded:
            return None
        return scratch.lack_of_room(self.folder) or (self.examine() if self._ailing else None)

    def examine(self) -> str | None:
        """What is wrong with its store or browser, whatever the job.

        On the embedded farm, nothing: no other worker will come, so a job had better fail with its cause.
        """
        if self.settings.embedded:
            return None
        self._ailing = True
        try:
            self.state.archive.check()
            self.pipeline.warm("stepped" if self.settings.warm_clock == "stepped" else "live")
        except Exception as error:
            return str(error) if isinstance(error, FarmError) else f"No browser starts ({error!r})."
        self._ailing = False
        return None

    def turn(self, claim: Claim) -> AbstractContextManager[bool]:
        """Jobs that were lost together have their last chances apart, since one may have been the cause."""
        return scratch.turn(self.folder.parent, self._worker) if claim.last_chance else nullcontext(True)

    def rule(self, guarded: bool) -> Rule | None:
        """Only the embedded farm believes a batch that says it needs no guard."""
        return self._rule if guarded or not self.settings.embedded else None

    @contextmanager
    def guard(self, guarded: bool) -> Iterator[Guard | None]:
        rule = self.rule(guarded)
        with Proxy(rule) if rule else nullcontext() as proxy:
            yield proxy

    def limited(self, job: Job) -> Job:
        return job.model_copy(
            update={"timeout_ms": min(job.timeout_ms, self.settings.max_job_seconds * 1000)}
        )

    @contextmanager
    def busy(self) -> Iterator[Path]:
        """Gives a folder for one attempt."""
        folder = self.folder / "job"
        self.metrics.busy_slots.set(1)
        try:
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)
            self.metrics.busy_slots.set(0)
            self.metrics.browser_restarts.inc(max(0, self.pipeline.launches - self._launches))
            self._launches = max(self._launches, self.pipeline.launches)

    def _page(self, batch: str, name: str) -> Page:
        return Page.decode(self.state.archive.vault(batch).get(name))
