"""The data that the review page's scripts read."""

from collections.abc import Callable, Iterable
from typing import Any

from farm.model.recording import Media
from farm.model.result import BatchResult, JobResult
from farm.review.findings import Finding, batch_problem, tally

Link = Callable[[Media], str | None]

_SHOWN_KINDS = ("video", "checkpoint", "screenshot", "poster")
_MEDIA_FIELDS = {
    "kind", "id", "width", "height", "duration_seconds", "fps", "take", "tab", "name", "at_seconds"
}  # fmt: skip
_JOB_FIELDS = {
    "error", "warnings", "steps", "console_errors", "page_errors", "failed_requests",
    "title", "final_url", "http_status", "clock", "clock_reason", "attempts", "frames_lost", "environment",
}  # fmt: skip


def overview(batch: BatchResult, groups: list[list[Finding]]) -> dict[str, Any]:
    """What the list needs. It is parsed as the page opens, so it holds little of each job."""
    return {
        "id": batch.batch,
        "suite": batch.suite,
        "baseline": batch.baseline,
        "createdAt": batch.created_at and batch.created_at.isoformat(),
        "problem": batch_problem(batch),
        "warnings": batch.warnings,
        "counts": tally(groups),
        "groups": [[_entry(finding) for finding in group] for group in groups],
    }


def details(job: JobResult, link: Link) -> dict[str, Any]:
    """What the viewer needs, parsed when the job is opened."""
    data = job.model_dump(include=_JOB_FIELDS, exclude_none=True)
    data["media"] = _media(job.media, link)
    data["baselineMedia"] = []
    if job.comparison:
        data |= job.comparison.model_dump(include={"differences", "noise", "suggested_masks"})
        data["baselineMedia"] = _media(job.comparison.baseline_media, link)
    return data


def _entry(finding: Finding) -> dict[str, Any]:
    entry: dict[str, Any] = {"status": finding.status, "name": finding.name, "reason": finding.reason}
    if job := finding.job:
        entry |= {"id": job.id, "url": job.url, "device": job.device}
        if job.approved:
            entry["approved"] = True
    return entry


def _media(items: Iterable[Media], link: Link) -> list[dict[str, Any]]:
    return [
        media.model_dump(include=_MEDIA_FIELDS, exclude_none=True) | {"src": link(media)}
        for media in items
        # A WebM is a copy of an MP4 that is shown already.
        if media.kind in _SHOWN_KINDS and media.mime_type != "video/webm"
    ]
