"""The status document of a batch and its jobs, and the reports of other operations."""

from datetime import datetime
from typing import Literal, get_args

from farm.model.base import Report
from farm.model.recording import Media, Recording
from farm.model.verdict import Comparison, Verdict

JobState = Literal["queued", "running", "succeeded", "failed", "cancelled"]
BatchState = Literal["preparing", "running", "finished", "failed", "cancelled"]
ENDED: frozenset[str] = frozenset({"succeeded", "finished", "failed", "cancelled"})
Status = Literal[
    "broken", "failed", "changed", "missing", "flaky", "cancelled", "unfinished", "new", "recorded", "same"
]
"""What a person is told of a job: its verdict if it has one, else its state."""
WORST_FIRST: tuple[Status, ...] = get_args(Status)


class JobResult(Recording):
    id: str
    name: str
    url: str
    device: str | None = None
    identity: str | None = None
    """What its baseline is filed under, within the suite."""
    state: JobState
    attempts: int = 0
    verdict: Verdict | None = None
    comparison: Comparison | None = None
    approved: bool = False
    """It has been made the baseline."""

    @property
    def files(self) -> list[Media]:
        """Its own, and those of the baseline that it was compared with."""
        return [*self.media, *(self.comparison.baseline_media if self.comparison else ())]

    @property
    def passed(self) -> bool:
        return self.state == "succeeded" and (self.approved or self.verdict not in ("changed", "broken"))


class BatchResult(Report):
    batch: str
    suite: str | None = None
    baseline: str | None = None
    created_at: datetime | None = None
    state: BatchState
    """`finished` when every job has a result, good or bad; `failed` when the batch itself could not run."""
    error: str | None = None
    warnings: list[str] = []
    missing: list[str] = []
    """Identities that the baseline has and this batch lacks."""
    jobs: list[JobResult] = []

    @property
    def passed(self) -> bool:
        """Whether a command that waited for it exits 0."""
        return self.state == "finished" and not self.missing and all(job.passed for job in self.jobs)


class Progress(Report):
    """A batch, or one job of it, in numbers."""

    batch: str
    suite: str | None = None
    baseline: str | None = None
    created_at: datetime | None = None
    state: BatchState
    error: str | None = None
    total: int = 0
    """It grows while the batch is `preparing`."""
    counts: dict[JobState, int] = {}
    verdicts: dict[Verdict, int] = {}
    workers: int = 0
    """Live workers on the farm."""
    waiting: str | None = None
    """A sentence on why nothing of it is running, when that is so."""

    @property
    def ended(self) -> bool:
        return self.state in ENDED

    @property
    def done(self) -> int:
        return sum(count for state, count in self.counts.items() if state in ENDED)

    @property
    def shares(self) -> dict[str, int]:
        """Its jobs by status, worst first. A broken job may be counted as failed too, and is shown once."""
        counts: dict[str, int] = dict(self.verdicts.items())
        failed, succeeded = self.counts.get("failed", 0), self.counts.get("succeeded", 0)
        unjudged = max(0, failed + succeeded - sum(counts.values()))
        counts["failed"] = min(failed, unjudged)
        counts["recorded"] = unjudged - counts["failed"]
        counts |= {"cancelled": self.counts.get("cancelled", 0), "running": self.counts.get("running", 0)}
        return {status: counts[status] for status in (*WORST_FIRST, "running") if counts.get(status)}


class BatchPage(Report):
    batches: list[Progress] = []
    """Newest first."""
    next: str | None = None
    """Pass it as `before` for the next page."""


class Skipped(Report):
    id: str
    name: str
    reason: str


class Approval(Report):
    """What an approval changed in a baseline, or what undoing it changed back."""

    batch: str
    suite: str | None = None
    baseline: str
    approved: list[str] = []
    """Identities whose recording was replaced."""
    removed: list[str] = []
    """Identities that were `missing`."""
    skipped: list[Skipped] = []


class Load(Report):
    """The whole farm in numbers."""

    queued: int
    running: int
    oldest_seconds: float
    """The age of the oldest unfinished job."""
    workers: int
    slots: int
    sessions: int = 0
    """Browser sessions, each of which holds a slot."""
    trouble: str | None = None
    """Why a worker takes no jobs, when that is so."""


class Pruned(Report):
    batches: int = 0
    files: int = 0
    size_bytes: int = 0
