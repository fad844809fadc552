"""A job's verdict: record it, and hold the recording against its baseline."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from farm.model.recording import FARM_FAULTS, Media, Recording
from farm.model.verdict import Comparison, Verdict
from workers.terms import Outcome, Terms


@dataclass(frozen=True)
class Judged:
    recording: Recording
    verdict: Verdict | None
    """None after a cancel or a fault of the farm's, which say nothing about the page."""
    comparison: Comparison | None


def judge(
    record: Callable[[Terms], Outcome],
    terms: Terms,
    baseline: Recording | None,
    fetch: Callable[[Media], Path],
    repeatable: bool,
) -> Judged:
    """Calls `record` once or twice. Media with a `key` and no `path` are the baseline's."""
    if baseline:
        terms = replace(terms, date=baseline.date or terms.date, unless_fingerprint=baseline.fingerprint)
    take = record(terms).recording
    if take.error and (take.error.code in FARM_FAULTS or take.error.code == "cancelled"):
        return Judged(take, None, None)
    media = baseline.media if baseline else []
    if take.error:
        return Judged(take, "broken", Comparison(reason=take.error.message, baseline_media=media))
    if not baseline:
        return Judged(take, "new", None)
    if take.fingerprint and take.fingerprint == baseline.fingerprint:
        take = take.model_copy(update={"media": media})
        return Judged(take, "same", Comparison(reason="Every frame and checkpoint equals the baseline's."))
    return Judged(take, "changed", Comparison(reason="It differs from the baseline.", baseline_media=media))
