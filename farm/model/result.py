"""The status document of a batch and its jobs."""

from datetime import datetime
from typing import Literal

from farm.model.base import Report
from farm.model.recording import Recording
from farm.model.verdict import Comparison, Verdict

JobState = Literal["queued", "running", "succeeded", "failed", "cancelled"]
BatchState = Literal["preparing", "running", "finished", "failed", "cancelled"]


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


class BatchResult(Report):
    batch: str
    suite: str | None = None
    baseline: str | None = None
    created_at: datetime | None = None
    state: BatchState
    error: str | None = None
    warnings: list[str] = []
    missing: list[str] = []
    """Identities that the baseline has and this batch lacks."""
    jobs: list[JobResult] = []
