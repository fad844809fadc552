"""Making recordings the baseline, and undoing that."""

from collections.abc import Sequence
from datetime import UTC, datetime
from functools import partial

from farm.backends.baselines import baseline_key
from farm.backends.state import State
from farm.backends.stored import MAIN, Approved, Baseline, Change, Pointer
from farm.errors import InputError
from farm.model.ids import split_id, unknown
from farm.model.problems import shown
from farm.model.recording import Recording
from farm.model.result import ENDED, Approval, BatchResult, JobResult, Skipped
from farm.model.submission import Submission
from farm.operations.status import status

# Approvals of one baseline that can be undone. Each keeps the files that it replaced from being pruned.
HISTORY = 50


def approve(state: State, id: str, name: str | None, chosen: Sequence[str]) -> Approval:
    batch, name = _target(state, id, name)
    picked = set(chosen) or ({id} if id != batch.batch else set())
    for job in picked - {job.id for job in batch.jobs}:
        raise unknown(job)
    jobs = [job for job in batch.jobs if not picked or job.id in picked]
    skipped = [Skipped(id=job.id, name=job.name, reason=reason) for job in jobs if (reason := _unfit(job))]
    fit = {job.identity or job.name: job for job in jobs if not _unfit(job)}
    with state.exclusive(baseline_key(batch.suite, name)):
        removed = [] if picked or batch.state == "cancelled" else _missing(state, batch, name)
        if fit or removed:
            pack, pointers = state.baselines.pack(
                {identity: _recording(job) for identity, job in fit.items()}
            )
            change = Change(
                batch=batch.batch,
                at=datetime.now(UTC),
                pack=pack,
                jobs={identity: job.id for identity, job in fit.items()},
                removed=removed,
                before={},
            )
            baseline, _ = state.baselines.update(batch.suite, name, partial(_enter, change, pointers))
            # Prune removes a batch, then reads the baselines, and only then removes files.
            if not state.archive.batch(batch.batch):
                state.baselines.update(batch.suite, name, partial(_take_back, batch.batch))
                raise unknown(batch.batch)
            _note(state, change, baseline, approved=True)
    return Approval(
        batch=batch.batch,
        suite=batch.suite,
        baseline=name,
        approved=list(fit),
        removed=removed,
        skipped=skipped,
    )


def undo(state: State, id: str, name: str | None) -> Approval:
    batch, name = _target(state, id, name)
    with state.exclusive(baseline_key(batch.suite, name)):
        baseline, change = state.baselines.update(batch.suite, name, partial(_take_back, id))
        _note(state, change, baseline, approved=False)
    return Approval(
        batch=batch.batch,
        suite=batch.suite,
        baseline=name,
        approved=list(change.jobs),
        removed=change.removed,
    )


def _enter(change: Change, pointers: dict[str, Pointer], baseline: Baseline) -> None:
    if any(each.pack == change.pack for each in baseline.history):
        return  # The store took an earlier try, and its answer was lost.
    entries = baseline.entries
    change.before = {each: entries[each] for each in (*pointers, *change.removed) if each in entries}
    entries |= pointers
    for identity in change.removed:
        if baseline.name == MAIN:
            entries.pop(identity, None)
        else:
            entries[identity] = None
    baseline.history = [*baseline.history, change][-HISTORY:]


def _take_back(id: str, baseline: Baseline) -> Change:
    """The latest approval of a batch or a job."""
    history = baseline.history
    places = [at for at, each in enumerate(history) if id == each.batch or id in each.jobs.values()]
    if not places:
        raise InputError(f"Baseline {shown(baseline.name)} has no approval of {id} among its last {HISTORY}.")
    whole, later = history[places[-1]], history[places[-1] + 1 :]
    change = whole
    if id != whole.batch:
        own = {identity: job for identity, job in whole.jobs.items() if job == id}
        change = whole.model_copy(update={"jobs": own, "removed": []})
        whole.jobs = {identity: job for identity, job in whole.jobs.items() if job != id}
    for identity in (*change.jobs, *change.removed):
        # What a later approval has replaced stays. Undoing that one must then skip this one.
        heir = next((each for each in later if identity in each.jobs or identity in each.removed), None)
        entries = heir.before if heir else baseline.entries
        entries.pop(identity, None)
        if identity in whole.before:
            entries[identity] = whole.before.pop(identity)
    if change is whole or not (whole.jobs or whole.removed):
        del history[places[-1]]
    return change


def _target(state: State, id: str, name: str | None) -> tuple[BatchResult, str]:
    batch = status(state, split_id(id)[0])
    if batch.state not in ENDED:
        raise InputError(f"Batch {batch.batch} has not ended. Wait for it, or cancel it, and then approve.")
    try:
        Submission(baseline=batch.baseline or MAIN if name is None else name)
    except ValueError:
        raise InputError("A baseline's name is one line of 1 to 200 characters.") from None
    return batch, name or batch.baseline or MAIN


def _unfit(job: JobResult) -> str | None:
    if job.error:
        return job.error.message
    if job.verdict == "broken":
        return job.comparison.reason if job.comparison else "It is broken."
    if job.blank:
        return "The page is blank."
    return None if job.state == "succeeded" else f"It is {job.state}."


def _missing(state: State, batch: BatchResult, name: str) -> list[str]:
    """Only what the run reported: a page that a newer run has added since is not this run's to remove."""
    stored = state.archive.status(batch.batch)
    return sorted(state.baselines.in_force(batch.suite, name).keys() & set(stored.missing if stored else ()))


def _recording(job: JobResult) -> Recording:
    return Recording.model_construct(**{field: getattr(job, field) for field in Recording.model_fields})


def _note(state: State, change: Change, baseline: Baseline, approved: bool) -> None:
    """Keep the batch's status in step."""
    noted = state.archive.approved(change.batch)
    jobs, missing = set(noted.jobs) - set(change.jobs.values()), set(noted.missing) - set(change.removed)
    for each in [change] if approved else baseline.history:
        if each.batch == change.batch:
            jobs.update(each.jobs.values())
            missing.update(each.removed)
    state.archive.put_approved(change.batch, Approved(jobs=sorted(jobs), missing=sorted(missing)))
