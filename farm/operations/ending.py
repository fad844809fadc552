"""The end of a batch. However its last job ended, the batch ends here."""

import logging
from functools import partial

from farm.backends.records import OpenBatch
from farm.backends.state import State
from farm.model.result import BatchResult
from farm.operations.status import open_status, summary

log = logging.getLogger(__name__)


def end_batch(state: State, batch: str) -> None:
    """Does nothing unless the batch has nothing left to run.

    The store is written first and Redis last. So after a crash in between the sweep does it all again,
    and once anybody has seen the end, Redis is no longer needed.
    """
    records = state.records
    with records.lock(batch) as had:
        record = records.batch(batch) if had else None
        if (
            not isinstance(record, OpenBatch)
            or record.preparing
            or record.counts.keys() & {"queued", "running"}
        ):
            return
        if not (final := open_status(state, record)):
            return
        _settle(final, record)
        progress = summary(final)
        state.store.together(
            [
                partial(state.archive.put_status, final),
                partial(state.archive.put_index, progress, record.manifest.created_at),
            ]
        )
        state.archive.unmark_open(state.name, batch)
        if records.ended(progress, final):
            log.info("batch ended", extra={"batch": batch, "state": final.state, "jobs": progress.total})


def _settle(final: BatchResult, record: OpenBatch) -> None:
    if record.cancelled or (not record.error and record.counts.keys() == {"cancelled"}):
        final.state = "cancelled"
        return
    planning = record.manifest.planning
    final.error = record.error or (planning.error if planning else None)
    if record.manifest.against and record.verdicts.keys() == {"new"}:
        final.error = "The deploy given with --against has none of these pages, so nothing was compared."
    final.state = "failed" if final.error else "finished"
