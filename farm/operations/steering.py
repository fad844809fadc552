"""Cancelling and retrying."""

from contextlib import suppress

from farm.backends.archive import SealedError
from farm.backends.records import OpenBatch
from farm.backends.state import State
from farm.backends.stored import StoredResult
from farm.errors import InputError, UnavailableError
from farm.model.ids import split_id
from farm.model.result import ENDED
from farm.operations.ending import end_batch
from farm.operations.resume import restore
from farm.operations.status import find, open_status, progress, status


def cancel(state: State, id: str, running: bool) -> int:
    batch, number = split_id(id)
    if progress(state, id, 0).ended:
        return 0
    if not state.records.batch(batch):
        raise InputError(f"Batch {batch} belongs to another farm that shares this store. Cancel it there.")
    changed = state.records.cancel(batch, number, running)
    # Redis has stopped the work. The store hears of it so that a wipe does not start it again.
    with suppress(UnavailableError):
        if changed and number is None:
            state.archive.mark_cancelled(batch)
        elif changed:
            keep_result(state, id)
        end_batch(state, batch)
    return changed


def keep_result(state: State, job: str) -> None:
    """Store the result of a job that ended with no slot to write one."""
    if (result := status(state, job).jobs[0]).state in ENDED:
        state.archive.put_result(StoredResult(result=result))


def retry(state: State, id: str) -> int:
    batch, _ = split_id(id)
    records, archive = state.records, state.archive
    find(state, batch)
    with state.exclusive(batch):
        before, stored = status(state, id), archive.batch(batch)
        jobs = {job.id for job in before.jobs if job.state in ("failed", "cancelled")}
        unprepared = not before.jobs and before.state in ENDED
        if not stored or not (jobs or unprepared):
            return 0
        try:
            archive.vault(batch)
        except SealedError as error:
            raise InputError(str(error)) from None
        if not isinstance(records.batch(batch), OpenBatch):
            if batch in set(archive.open_batches()) and not archive.is_open(state.name, batch):
                raise InputError(f"Batch {batch} is unfinished on another farm that shares this store.")
            archive.mark_open(state.name, batch)
            restore(state, batch)
        record = records.batch(batch)
        if not isinstance(record, OpenBatch) or not (snapshot := open_status(state, record)):
            raise UnavailableError("Redis lost the batch while it was being retried. Try again.")
        # The store is told first, so that a batch resumed from it runs these jobs too.
        snapshot.jobs = [job for job in snapshot.jobs if job.id not in jobs and job.state in ENDED]
        archive.put_status(snapshot)
        archive.clear_for_retry(batch, jobs)
        planning = stored.manifest.planning
        # A login that is hours old may have run out, so it is made anew.
        prepare = not planning or planning.login
        records.retry(batch, sorted(split_id(job)[1] or 0 for job in jobs), prepare)
    return len(jobs) or 1
