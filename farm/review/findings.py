"""What a batch found, worst first. Every kind of report takes its order and its words from here."""

from collections import Counter
from dataclasses import dataclass

from farm.model.result import WORST_FIRST, BatchResult, JobResult, Status

MISSING = "The baseline has this job and the batch does not."
_WITHOUT_DETAIL: dict[Status, str] = {
    "cancelled": "Cancelled before it finished.",
    "unfinished": "Had not finished when this report was made.",
    "new": "There is no baseline to compare with yet.",
    "recorded": "Recorded, and not compared with a baseline.",
    "same": "The same as the baseline.",
}


@dataclass(frozen=True)
class Finding:
    """One job, or one identity that the batch lacks."""

    status: Status
    name: str
    reason: str
    job: JobResult | None = None

    @property
    def label(self) -> str:
        device = self.job and self.job.device
        return f"{self.name} ({device})" if device else self.name


def grouped_findings(batch: BatchResult) -> list[list[Finding]]:
    """Jobs that show one change share a list. Worst first, then the widest change, then the batch's order."""
    findings = [_finding(job) for job in batch.jobs]
    findings += [Finding("missing", identity, MISSING) for identity in batch.missing]
    findings.sort(key=lambda finding: WORST_FIRST.index(finding.status))
    groups: dict[str | int, list[Finding]] = {}
    for place, finding in enumerate(findings):
        comparison = finding.job and finding.job.comparison
        groups.setdefault(comparison.group if comparison and comparison.group else place, []).append(finding)
    return sorted(groups.values(), key=lambda group: (WORST_FIRST.index(group[0].status), -len(group)))


def tally(groups: list[list[Finding]]) -> dict[Status, int]:
    counts = Counter(finding.status for group in groups for finding in group)
    return {status: counts[status] for status in WORST_FIRST if counts[status]}


def batch_problem(batch: BatchResult) -> str | None:
    """Why the batch as a whole cannot pass, whatever its jobs say."""
    if batch.error:
        return batch.error
    if batch.state == "finished":
        return None
    if batch.state in ("failed", "cancelled"):
        return "The batch failed." if batch.state == "failed" else "The batch was cancelled."
    return "The batch had not finished when this report was made."


def _finding(job: JobResult) -> Finding:
    status = _status(job)
    if job.comparison:
        reason = job.comparison.reason
    elif job.error and status != "unfinished":
        reason = job.error.message
    else:
        reason = _WITHOUT_DETAIL.get(status, f"{status.capitalize()}.")
    return Finding(status, job.name, reason, job)


def _status(job: JobResult) -> Status:
    if job.state in ("queued", "running"):
        return "unfinished"
    if job.state == "cancelled":
        return "cancelled"
    if job.state == "failed":
        return "broken" if job.verdict == "broken" else "failed"
    return job.verdict or "recorded"
