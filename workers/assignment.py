"""One job's work on a slot: record it, judge it and upload its files."""

import itertools
import re
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

from farm.backends import orders
from farm.backends.archive import MEDIA
from farm.backends.connection import ACTED
from farm.model.job import Job
from farm.model.plan import PlannedJob, moved
from farm.model.recording import FARM_FAULTS, Failure, Media, Recording
from workers.judge import Judged, judge
from workers.lease import Lease
from workers.limits import attempt_seconds
from workers.prepare import Logins, signed_in
from workers.slot import Slot
from workers.terms import Outcome, Terms

OTHER_ENVIRONMENT = (
    "The baseline was recorded with {}, so pages may differ for that reason alone. "
    "If they do, approve a run from this farm."
)


class NotActingError(Exception):
    """Stops a job just before its first step that acts."""

    def __init__(self, failure: Failure) -> None:
        self.failure = failure


class Assignment:
    def __init__(self, slot: Slot, lease: Lease, folder: Path) -> None:
        self._slot, self._lease, self._folder, self._state = slot, lease, folder, slot.state
        name = orders.page_name(lease.claim.plan or "", lease.number)
        page = lease.patiently(lambda: slot.page(lease.batch, name))
        self._rules = page.rules
        self.planned, self._pointer = page.job(lease.number)
        self.batch_warnings: list[str] = []
        self._serial = itertools.count(1)
        self._acted = False
        recordings = 1 + 2 * bool(self._rules.against) + bool(self._pointer)
        seconds = slot.limited(self.planned.job).timeout_ms / 1000
        lease.allowance = attempt_seconds(slot.settings, seconds, recordings)

    def record(self) -> Judged:
        logins = self._lease.patiently(self._logins) if self._rules.login else Logins()
        with self._slot.guard(self._rules.guarded) as guard:
            terms = Terms(
                origin=self.planned.origin,
                date=self._rules.date,
                cancelled=self._lease.stopped,
                before_acting=self._before_acting,
                compared=self._rules.judged,
                guard=guard,
            )
            take = partial(self._take, signed_in(self.planned.job, logins.own))
            try:
                if not self._rules.judged:
                    return Judged(take(terms).recording, None, None)
                if self._rules.against:
                    other = moved(self.planned, self._rules.against)
                    return self._against(other, logins, take, terms)
                return self._judge(take, terms, self._stored_baseline())
            except NotActingError as stop:
                return Judged(Recording(error=stop.failure), None, None)

    def upload(self, judged: Judged) -> None:
        """Under this attempt's own key, so that a slot that has lost its lease overwrites nothing."""
        started, lease = time.monotonic(), self._lease
        files = [*judged.recording.media, *(judged.comparison.baseline_media if judged.comparison else ())]
        local = {media.path: media for media in files if media.path and not media.key}
        prefix = f"{MEDIA}{lease.batch}/{lease.number}/{lease.claim.lease.rpartition('.')[2]}-"
        keys = {
            path: f"{prefix}{at}-{_plain(media.file_name)}" for at, (path, media) in enumerate(local.items())
        }
        store = self._state.store
        puts = [partial(store.put, keys[path], Path(path), media.mime_type) for path, media in local.items()]
        lease.patiently(lambda: store.together(puts))
        self._slot.metrics.uploaded_bytes.inc(sum(media.size_bytes for media in local.values()))
        for media in files:
            media.key, media.path = media.key or keys[media.path or ""], None
        judged.recording.stage_seconds["upload"] = round(time.monotonic() - started, 3)

    def _logins(self) -> Logins:
        return Logins.decode(self._state.archive.vault(self._lease.batch).get(orders.LOGIN))

    def _take(self, job: Job, terms: Terms) -> Outcome:
        return self._slot.pipeline.record(self._slot.limited(job), self._fresh_folder(), terms)

    def _stored_baseline(self) -> Recording | None:
        pointer = self._pointer
        return self._lease.patiently(lambda: self._state.baselines.recording(pointer)) if pointer else None

    def _judge(self, take: "partial[Outcome]", terms: Terms, baseline: Recording | None) -> Judged:
        judged = judge(take, terms, baseline, self._fetch, bool(self.planned.job.repeatable))
        before, now = baseline and baseline.environment, judged.recording.environment
        if before and now and before != now:
            browser = [f"browser {before.browser}, not {now.browser}"] * (before.browser != now.browser)
            fonts = ["another set of fonts"] * (before.fonts != now.fonts)
            self.batch_warnings.append(OTHER_ENVIRONMENT.format(", and with ".join(browser + fonts)))
        return judged

    def _against(self, other: PlannedJob, logins: Logins, take: "partial[Outcome]", terms: Terms) -> Judged:
        job = signed_in(other.job, logins.against)
        baseline = self._take(job, replace(terms, origin=other.origin)).recording
        if not (error := baseline.error):
            return self._judge(take, terms, baseline)
        if error.code == "step_failed" or baseline.http_status in (404, 410):
            # The page, or the flow, is new in this deploy.
            judged = self._judge(take, terms, None)
            judged.recording.warnings.append(f"On {other.base}: {error.message}")
            return judged
        if error.code not in (*FARM_FAULTS, "cancelled"):
            error.message = (
                f"{other.base}, the deploy to compare with, could not be recorded. {error.message}"
            )
        return Judged(baseline, None, None)

    def _fetch(self, media: Media) -> Path:
        path = self._fresh_folder() / _plain(media.file_name)

        def download() -> None:
            with path.open("wb") as file:
                file.writelines(self._state.store.stream(media.key or ""))

        self._lease.patiently(download)
        return path

    def _fresh_folder(self) -> Path:
        folder = self._folder / str(next(self._serial))
        folder.mkdir(parents=True)
        return folder

    def _before_acting(self) -> None:
        """The mark is in the store before the lease is checked, so it is there whenever Redis forgets."""
        if self.planned.job.repeatable or self._acted:
            return
        lease, archive, job = self._lease, self._state.archive, self._lease.claim.job
        if lease.patiently(lambda: archive.has_acted(job)):
            lease.confirm(acting=True)
            raise NotActingError(Failure(code="worker_lost", message=ACTED))
        lease.confirm()
        lease.patiently(lambda: archive.mark_acted(job))
        lease.confirm(acting=True)
        if lease.hold == "cancelled":
            raise NotActingError(Failure(code="cancelled", message="It was cancelled before it acted."))
        self._acted = True


def _plain(name: str) -> str:
    """Safe in a key and as a file's name."""
    return re.sub(r"[^A-Za-z0-9.-]", "_", name)[-120:].lstrip(".") or "file"
