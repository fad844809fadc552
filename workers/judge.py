"""A job's verdict: record it, hold it against its baseline, and record it again to tell change from noise."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from farm.model.recording import FARM_FAULTS, Media, Recording
from farm.model.verdict import Comparison, Difference, Verdict
from workers.media.compare.elements import Elements
from workers.media.compare.faults import fault, is_blank
from workers.media.compare.findings import Findings
from workers.media.compare.footage import Footage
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
    take = _completed(record(terms).recording, baseline, fetch)
    if _interrupted(take):
        return Judged(take, None, None)
    if reason := fault(take, baseline):
        return Judged(
            take, "broken", Comparison(reason=reason, baseline_media=baseline.media if baseline else [])
        )
    if not baseline:
        return Judged(take, "new", None)
    if _identical(take, baseline):
        return _same(take, baseline)
    before, first, elements = Footage(baseline, fetch), Footage(take, fetch), Elements()
    found = Findings([before, first], elements)
    if not found.changes:
        return _same(take, baseline)
    if not repeatable:
        return _changed(take, baseline, found, "The job is not repeatable, so noise was not ruled out.")

    again = record(
        replace(terms, date=take.date, unless_fingerprint=take.fingerprint, probes=elements.questions)
    )
    retake = _completed(again.recording, take, fetch)
    if _interrupted(retake):
        return Judged(retake, None, None)
    if retake.error or retake.clock != take.clock:
        return _changed(
            take, baseline, found, "A second take did not run as the first, so noise was not ruled out."
        )
    if _identical(retake, take):
        return _changed(take, baseline, found)
    elements.learn(again.selectors)
    found = Findings([before, first, Footage(retake, fetch)], elements)
    # The recording may be approved, and an odd take would then make every later run differ.
    nearer = _identical(retake, baseline) or 2 * found.distances[1] < found.distances[0]
    if nearer and not fault(retake, baseline):
        take = _completed(retake, baseline, fetch)
    return _changed(take, baseline, found) if found.changes else _flaky(take, baseline, found)


def _interrupted(take: Recording) -> bool:
    return take.error is not None and take.error.code in {*FARM_FAULTS, "cancelled"}


def _identical(take: Recording, other: Recording) -> bool:
    return take.fingerprint is not None and take.fingerprint == other.fingerprint


def _completed(take: Recording, other: Recording | None, fetch: Callable[[Media], Path]) -> Recording:
    """A take that equals the other was not encoded, and shares its files."""
    if other and _identical(take, other) and not take.error:
        return take.model_copy(update={"media": other.media, "blank": other.blank})
    return take.model_copy(update={"blank": is_blank(Footage(take, fetch))})


def _same(take: Recording, baseline: Recording) -> Judged:
    if take.clock == baseline.clock == "stepped":
        reason = "Every frame and checkpoint equals the baseline's."
    elif any(media.kind == "checkpoint" for media in take.media):
        reason = "Every checkpoint equals the baseline's; frames are compared only on the stepped clock."
    else:
        reason = "The last picture looks like the baseline's; checkpoints or `clock: stepped` compare more."
    media = [] if _identical(take, baseline) else baseline.media
    return Judged(take, "same", Comparison(reason=reason, baseline_media=media))


def _changed(take: Recording, baseline: Recording, found: Findings, doubt: str = "") -> Judged:
    comparison = _comparison(f"{_placed(found.changes[0])}. {doubt}".strip(), baseline, found)
    return Judged(take, "changed", comparison.model_copy(update={"group": found.group}))


def _flaky(take: Recording, baseline: Recording, found: Findings) -> Judged:
    if _identical(take, baseline):
        reason = "The first take differed from the baseline, and the second, which is kept, equals it."
    else:
        reason = "It differs from the baseline only where two takes differ from each other."
    return Judged(take, "flaky", _comparison(reason, baseline, found))


def _comparison(reason: str, baseline: Recording, found: Findings) -> Comparison:
    return Comparison(
        reason=reason,
        differences=found.changes,
        noise=found.noise,
        suggested_masks=found.masks,
        baseline_media=baseline.media,
    )


def _placed(difference: Difference) -> str:
    step = f", step {difference.step}" if difference.step else ""
    return f"{difference.summary} ({difference.at_seconds:.2f} s{step})"
