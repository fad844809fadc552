"""Reading a batch: from Redis while it is open, and from the store after."""

import time
from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime
from functools import cache, partial
from itertools import groupby, islice

from pydantic import TypeAdapter

from farm.backends.archive import INDEX, index_name, index_time
from farm.backends.records import OpenBatch
from farm.backends.state import State
from farm.backends.stored import Manifest, StoredProgress, in_bulk
from farm.errors import NotFoundError
from farm.model.ids import split_id, unknown
from farm.model.recording import Failure
from farm.model.result import ENDED, BatchPage, BatchResult, BatchState, JobResult, Load, Progress
from farm.operations.resume import remains, resume

# Well inside the time that Redis is given to reply.
BLOCK_SECONDS = 1
JOB_POLL_SECONDS = 0.05
CANCELLED = Failure(code="cancelled", message="It was cancelled while it was queued.")


def status(state: State, id: str) -> BatchResult:
    batch, number = split_id(id)
    record = find(state, batch)
    found = open_status(state, record, number) if isinstance(record, OpenBatch) else None
    if not found:
        found = (_ended_job(state, id) if record and number else None) or _stored_status(state, id)
        if found.state in ENDED:
            _show_approvals(state, found)
    return found if number is None else _narrowed(found, id)


def find(state: State, batch: str) -> OpenBatch | Progress | None:
    """What Redis has. A batch that it has lost is put back first."""
    if not state.redis:
        return None
    record = state.redis.batch(batch)
    return state.redis.batch(batch) if not record and resume(state, batch) else record


def open_status(state: State, record: OpenBatch, number: int | None = None) -> BatchResult | None:
    batch = record.manifest.batch
    first, last = (1, record.total) if number is None else (max(number, 1), min(number, record.total))
    if (documents := state.records.documents(batch, first, last)) is None:
        return None
    found = _outline(record.manifest, state.records.warnings(batch))
    found.state = "preparing" if record.preparing else "running"
    with in_bulk():
        found.jobs = _jobs().validate_json(documents)
    return found


def progress(state: State, id: str, wait: float) -> Progress:
    batch, number = split_id(id)
    deadline = time.monotonic() + wait
    while True:
        record = find(state, batch)
        if number is not None or not record:
            found = summary(status(state, id))
        else:
            found = _numbers(record) if isinstance(record, OpenBatch) else record
        if found.ended or (left := deadline - time.monotonic()) <= 0:
            break
        if number is None and record:
            state.records.await_end(batch, min(left, BLOCK_SECONDS))
        else:
            time.sleep(min(left, JOB_POLL_SECONDS if record else BLOCK_SECONDS))
    load = state.redis.load() if state.redis else None
    found.workers = load.workers if load else 0
    if not found.ended and not found.counts.get("running"):
        found.waiting = _why(found, load) if record or not load else "It is not on this farm's queue."
    return found


def summary(found: BatchResult) -> Progress:
    return Progress(
        batch=found.batch,
        suite=found.suite,
        baseline=found.baseline,
        created_at=found.created_at,
        state=found.state,
        error=found.error,
        total=len(found.jobs),
        counts=Counter(job.state for job in found.jobs),
        verdicts=Counter(job.verdict for job in found.jobs if job.verdict),
    )


def batches(state: State, limit: int, before: str | None) -> BatchPage:
    after, limit = before or "", max(limit, 1)
    names = set(islice((name for name in _open_names(state, after) if name > after), limit + 1))
    listed = islice(state.store.entries(INDEX, after and INDEX + after), limit + 1)
    ordered = sorted(names.union(entry.key.removeprefix(INDEX) for entry in listed))
    ended = [name for name in ordered[:limit] if name not in names]
    read = state.store.together(partial(state.archive.read, StoredProgress, INDEX + name) for name in ended)
    found = {name: stored.progress for name, stored in zip(ended, read, strict=True) if stored}
    found |= {name: progress(state, name.partition("-")[2], 0) for name in ordered[:limit] if name in names}
    return BatchPage(
        batches=[found[name] for name in sorted(found)],
        next=ordered[limit - 1] if len(ordered) > limit else None,
    )


def _open_names(state: State, after: str) -> Iterator[str]:
    """The names that unfinished batches will have in the index, in its order."""
    if not state.redis:
        unfinished = filter(None, map(state.archive.batch, state.archive.open_batches(state.name)))
        yield from sorted(index_name(each.manifest.batch, each.manifest.created_at) for each in unfinished)
        return
    newest = state.redis.open_batches(index_time(after))
    names = (index_name(batch, datetime.fromtimestamp(at, UTC)) for batch, at in newest)
    for _, same_time in groupby(names, index_time):
        yield from sorted(same_time)


@cache
def _jobs() -> TypeAdapter[list[JobResult]]:
    return TypeAdapter(list[JobResult])


def _outline(manifest: Manifest, warnings: list[str]) -> BatchResult:
    planning = manifest.planning
    return BatchResult(
        batch=manifest.batch,
        suite=manifest.suite,
        baseline=manifest.baseline,
        created_at=manifest.created_at,
        state="running" if planning else "preparing",
        warnings=list(dict.fromkeys([*(planning.warnings if planning else ()), *warnings])),
        missing=planning.missing if planning else [],
    )


def _numbers(record: OpenBatch) -> Progress:
    return Progress(
        batch=record.manifest.batch,
        suite=record.manifest.suite,
        baseline=record.manifest.baseline,
        created_at=record.manifest.created_at,
        state="preparing" if record.preparing else "running",
        total=record.total,
        counts=record.counts,
        verdicts=record.verdicts,
    )


def _why(found: Progress, load: Load | None) -> str | None:
    if not load:
        return "No farm is running. `farm up` or `farm run` takes it up again."
    if not load.workers:
        return "No worker is alive. Start one with `farm worker`."
    if load.trouble:
        return f"A worker takes no jobs. {load.trouble}"
    if found.counts.get("queued") and load.sessions and load.running + load.sessions >= load.slots:
        return (
            f"Every slot is busy ({load.slots}), and browser sessions hold {load.sessions} of them. "
            "`farm session list` names them."
        )
    if found.counts.get("queued") and load.running >= load.slots:
        return f"Every slot is busy ({load.slots}), and {load.queued:,} jobs are queued on the farm."
    return None


def _ended_job(state: State, id: str) -> BatchResult | None:
    """Spares reading a whole batch for one of its jobs."""
    found = state.records.outline(split_id(id)[0])
    if found and (stored := state.archive.result(id)):
        found.jobs = [stored.result]
        return found
    return None


def _stored_status(state: State, id: str) -> BatchResult:
    batch, _ = split_id(id)
    if (found := state.archive.status(batch)) and found.state in ENDED:
        return found
    if not (left := remains(state, batch)):
        raise unknown(id)
    found = _outline(left.stored.manifest, left.warnings)
    rest = {"state": "cancelled", "error": CANCELLED} if left.cancelled else {"state": "queued"}
    for number, row in enumerate(left.stored.rows, 1):
        job = f"{batch}-{number}"
        found.jobs.append(left.results.get(job) or JobResult.model_validate({"id": job, **dict(row), **rest}))
    if left.cancelled:
        found.state = "cancelled"
    return found


def _show_approvals(state: State, found: BatchResult) -> None:
    approved = state.archive.approved(found.batch)
    jobs = set(approved.jobs)
    for job in found.jobs if jobs else ():
        job.approved = job.id in jobs
    found.missing = sorted(set(found.missing) - set(approved.missing))


def _narrowed(found: BatchResult, id: str) -> BatchResult:
    found.jobs, found.missing = [job for job in found.jobs if job.id == id], []
    if not found.jobs:
        raise NotFoundError(f"Batch {found.batch} has no job {id}.")
    job = found.jobs[0]
    follows: BatchState = "failed" if found.state == "failed" else "finished"
    found.state = "cancelled" if job.state == "cancelled" else follows if job.state in ENDED else "running"
    return found
