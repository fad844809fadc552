"""The sweep, which every worker and server runs: nothing that was accepted stays forgotten."""

import logging
import time
from contextlib import suppress

from farm.backends.archive import KEYS
from farm.backends.records import Swept
from farm.backends.state import State
from farm.errors import FarmError, NotFoundError, UnavailableError
from farm.model.ids import split_id
from farm.operations.ending import end_batch
from farm.operations.resume import resume
from farm.operations.steering import keep_result

log = logging.getLogger(__name__)

# The store is compared with Redis this often, and at once after a wipe, which also wipes the timer.
RESUME_SECONDS = 30
EXPIRE_SECONDS = 3600


def sweep_records(state: State) -> Swept:
    """Take back expired leases and replace vanished messages. Needs only Redis."""
    return _told(state.records.sweep())


def bury(state: State, slot: str) -> Swept:
    """Take back the job of a slot that is known to be dead."""
    return _told(state.records.bury(slot))


def sweep_store(state: State, ended: list[str]) -> None:
    """Store the results of jobs that the sweep ended, end batches, and resume what Redis has lost."""
    records = state.records
    for job in ended:
        with suppress(NotFoundError):
            keep_result(state, job)
    for batch in records.ending():
        end_batch(state, batch)
    for name, seconds, chore in (
        ("resume", RESUME_SECONDS, _resume),
        ("expire", EXPIRE_SECONDS, expire_keys),
    ):
        if records.first_in(name, min(seconds, state.settings.record_seconds)):
            try:
                chore(state)
            except UnavailableError:
                records.forget_period(name)
                raise


def expire_keys(state: State) -> None:
    """Without its key, what an ended batch typed or carried can never be read again."""
    horizon = time.time() - state.settings.record_seconds
    old = [entry.key.removeprefix(KEYS) for entry in state.store.entries(KEYS) if entry.modified < horizon]
    unfinished = set(state.archive.open_batches()) if old else set()
    state.store.delete(
        KEYS + batch
        for batch in old
        if batch not in unfinished and not (state.redis and state.redis.batch(batch))
    )


def _resume(state: State) -> None:
    stored = set(state.archive.open_batches(state.name))
    for batch in stored - dict(state.records.open_batches()).keys():
        try:
            if resume(state, batch):
                log.warning("batch resumed from the store", extra={"batch": batch})
        except UnavailableError:
            raise
        except FarmError as error:
            log.error("batch cannot be resumed", extra={"batch": batch, "error": str(error)})


def _told(swept: Swept) -> Swept:
    for event, jobs in zip(
        ("lease lost, job queued again", "lease lost, job ended", "message replaced"), swept, strict=True
    ):
        for job in jobs:
            log.warning(event, extra={"batch": split_id(job)[0], "job": job})
    return swept
