"""Rebuilding a batch from the store, when Redis does not have it."""

from dataclasses import dataclass

from farm.backends.state import State
from farm.backends.stored import StoredBatch
from farm.model.result import ENDED, JobResult


@dataclass(frozen=True)
class Remains:
    stored: StoredBatch
    results: dict[str, JobResult]
    """Of the jobs that have ended, by id."""
    warnings: list[str]
    cancelled: bool


def remains(state: State, batch: str) -> Remains | None:
    if not (stored := state.archive.batch(batch)):
        return None
    results, warnings, cancelled = {}, [], state.archive.is_cancelled(batch)
    if status := state.archive.status(batch):
        results = {job.id: job for job in status.jobs if job.state in ENDED}
        warnings = status.warnings
        cancelled = cancelled or status.state == "cancelled"
    if len(results) < len(stored.rows):
        for each in state.archive.results(batch):
            results.setdefault(each.result.id, each.result)
            warnings += each.batch_warnings
    return Remains(stored, results, list(dict.fromkeys(warnings)), cancelled)


def restore(state: State, batch: str) -> None:
    """The caller holds the batch's lock."""
    if found := remains(state, batch):
        state.records.create(found.stored, found.results, found.warnings, found.cancelled)


def resume(state: State, batch: str) -> bool:
    """Whether this farm had left the batch unfinished. It is in Redis again if so."""
    with state.records.lock(batch) as had:
        # Checked under the lock, since the batch may have ended since the caller looked.
        if not (had and state.archive.is_open(state.name, batch)):
            return False
        restore(state, batch)
        return True
