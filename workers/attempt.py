"""One try at one job: claim it, do it, and commit the result while the lease still holds."""

import logging
import time
from functools import partial
from pathlib import Path

from farm.backends.records import Committed
from farm.backends.stored import StoredResult
from farm.errors import FarmError, UnavailableError
from farm.model.recording import FARM_FAULTS, Failure, Recording
from farm.model.result import JobResult, JobState
from farm.operations.ending import end_batch
from farm.operations.status import status
from farm.operations.submit import row
from workers import scratch
from workers.assignment import Assignment
from workers.judge import Judged
from workers.lease import Lease, LeaseLostError
from workers.prepare import PreparationError, prepare
from workers.slot import Slot

log = logging.getLogger(__name__)

# How long a slot that is unfit for work rests between messages.
UNFIT_SWEEPS = 5


def attempt(slot: Slot, job: str) -> None:
    """Whatever goes wrong in here, the job's record is still in Redis and the sweep will see to it."""
    try:
        trouble = slot.trouble()
        if not (claim := slot.state.records.claim(job, slot.name)):
            return
        with Lease(slot.state, claim) as lease, slot.busy() as folder, slot.turn(claim) as had:
            if trouble or not had:
                committed = None
                level = logging.ERROR if trouble else logging.INFO
                log.log(level, "job handed back untried", extra={**lease.fields, "error": trouble})
                slot.state.records.release(claim, fault=False, trouble=trouble)
            else:
                log.debug("job started", extra=lease.fields)
                committed = _job(slot, lease, folder) if lease.number else _preparation(slot, lease)
        if not committed:
            # This slot may be the trouble, so others get the first chance at the job.
            time.sleep(slot.settings.sweep_seconds * (UNFIT_SWEEPS if trouble else claim.attempt))
        elif committed.last:
            end_batch(slot.state, lease.batch)
    except LeaseLostError:
        log.warning("lease lost, result dropped", extra={"job": job})
    except UnavailableError as error:
        log.error("attempt left to the sweep", extra={"job": job, "error": str(error)})


def _job(slot: Slot, lease: Lease, folder: Path) -> Committed | None:
    """None when the job was handed back."""
    if lease.claim.attempt == 1:
        slot.metrics.queue_wait.observe(lease.claim.waited)
    assignment = None
    try:
        # Redis may have forgotten a commit, in a failover. Only `retry` asks for a second result, and
        # never of a success.
        kept = lease.patiently(lambda: slot.state.archive.result(lease.claim.job))
        if kept and kept.result.state == "succeeded":
            commit = partial(slot.state.records.commit, lease.claim, kept.result, kept.batch_warnings)
            return lease.patiently(commit)
        assignment = Assignment(slot, lease, folder)
        judged = _excused(assignment.record(), slot, lease)
    except LeaseLostError:
        raise
    except Exception as error:
        judged = Judged(Recording(error=_fault(lease, error)), None, None)
    if lease.hold == "lost":
        raise LeaseLostError
    if _handed_back(slot, lease, judged.recording.error):
        return None
    try:
        if assignment:
            assignment.upload(judged)
    except UnavailableError as error:
        failure = Failure(code="upload_failed", message=f"Its files could not be stored. {error}")
        if _handed_back(slot, lease, failure):
            return None
        judged = Judged(judged.recording.model_copy(update={"media": [], "error": failure}), None, None)
    return _commit(slot, lease, assignment, judged)


def _excused(judged: Judged, slot: Slot, lease: Lease) -> Judged:
    """A page is not blamed for a failure that the worker's own state can explain."""
    error = judged.recording.error
    if not error or error.code == "cancelled":
        return judged
    cause = "The worker stood still for a while." if lease.stalled() else None
    if not (cause := cause or scratch.lack_of_room(slot.folder, scratch.START_BYTES)):
        return judged
    code = error.code if error.code in FARM_FAULTS else "internal"
    failure = Failure(code=code, message=f"{cause} {error.message}", step=error.step)
    return Judged(judged.recording.model_copy(update={"error": failure}), None, None)


def _commit(slot: Slot, lease: Lease, assignment: Assignment | None, judged: Judged) -> Committed:
    state, claim, error = slot.state, lease.claim, judged.recording.error
    about = (
        row(assignment.planned) if assignment else lease.patiently(lambda: status(state, claim.job)).jobs[0]
    )
    warnings = assignment.batch_warnings if assignment else []
    result = JobResult(
        **dict(judged.recording),
        id=claim.job,
        name=about.name,
        url=about.url,
        device=about.device,
        identity=about.identity,
        state=_state(error),
        attempts=claim.attempt,
        verdict=judged.verdict,
        comparison=judged.comparison,
    )
    committed = lease.patiently(lambda: state.records.commit(claim, result, warnings))
    if not committed.stands:
        raise LeaseLostError
    seconds = round(time.monotonic() - lease.started, 3)
    slot.metrics.ended(result, seconds)
    outcome = {"state": result.state, "code": error and error.code, "verdict": result.verdict}
    log.info("job ended", extra={**lease.fields, **outcome, "seconds": seconds})
    stored = StoredResult(result=result, batch_warnings=warnings)
    lease.patiently(lambda: state.archive.put_result(stored), while_held=False)
    return committed


def _preparation(slot: Slot, lease: Lease) -> Committed | None:
    stored, failure = None, None
    try:
        stored = prepare(slot, lease)
    except LeaseLostError:
        raise
    except PreparationError as error:
        failure = error.failure
    except Exception as error:
        at_fault = isinstance(error, UnavailableError) or not isinstance(error, FarmError)
        failure = _fault(lease, error) if at_fault else Failure(code="navigation_failed", message=str(error))
    if _handed_back(slot, lease, failure):
        return None
    outcome = "cancelled" if lease.hold == "cancelled" else _state(failure)
    message = failure.message if failure else None
    committed = lease.patiently(lambda: slot.state.records.prepared(lease.claim, outcome, stored, message))
    log.info("preparation ended", extra={**lease.fields, "state": outcome})
    return committed


def _handed_back(slot: Slot, lease: Lease, failure: Failure | None) -> bool:
    """A fault of the farm's is tried again, up to the cap. A page's own failure is a result."""
    if not failure or failure.code not in FARM_FAULTS:
        return False
    # What would have failed any job does not count against this one, which may have filled the disk, though.
    trouble = None if scratch.lack_of_room(slot.folder) else slot.examine()
    if not lease.patiently(lambda: slot.state.records.release(lease.claim, not trouble, trouble)):
        return False
    slot.metrics.retries.labels(failure.code).inc()
    log.warning("job queued again", extra={**lease.fields, "code": failure.code})
    return True


def _fault(lease: Lease, error: Exception) -> Failure:
    if isinstance(error, FarmError):
        return Failure(code="internal", message=str(error))
    log.error("attempt failed", extra=lease.fields, exc_info=error)
    cause = error.strerror if isinstance(error, OSError) and error.strerror else type(error).__name__
    return Failure(code="internal", message=f"The worker failed ({cause}). Its log says where.")


def _state(error: Failure | None) -> JobState:
    return "succeeded" if not error else "cancelled" if error.code == "cancelled" else "failed"
