"""A batch's preparation, leased like a job: logging in and reading the sitemap."""

from functools import partial

from farm.backends import orders
from farm.backends.stored import Stored, StoredBatch
from farm.errors import FarmError
from farm.model.browser import StorageState
from farm.model.job import Job
from farm.model.plan import PlannedJob, moved, plan
from farm.model.recording import FARM_FAULTS, Failure
from farm.model.submission import Submission
from farm.operations.sitemaps import add_sitemaps
from farm.operations.submit import lay_out
from workers.lease import Lease
from workers.slot import Slot
from workers.terms import Terms


class Logins(Stored):
    own: StorageState | None = None
    against: StorageState | None = None


class PreparationError(Exception):
    def __init__(self, failure: Failure) -> None:
        self.failure = failure


def prepare(slot: Slot, lease: Lease) -> StoredBatch | None:
    """The batch with its jobs; None when it had them already, and only needed a new login."""
    state = slot.state
    vault = lease.patiently(lambda: state.archive.vault(lease.batch))
    if not (stored := lease.patiently(lambda: state.archive.batch(lease.batch))):
        raise FarmError(f"Batch {lease.batch} is not in this worker's store. Check FARM_STORE.")
    manifest = stored.manifest
    submission = Submission.model_validate_json(lease.patiently(lambda: vault.get(orders.SUBMISSION)))
    planned = plan(submission)
    logins = Logins()
    if planned.login:
        logins.own = _log_in(slot, lease, planned.login, manifest.guarded)
        if submission.against:
            logins.against = _log_in(slot, lease, moved(planned.login, submission.against), manifest.guarded)
        lease.patiently(partial(vault.put, orders.LOGIN, logins.encode()))
    if lease.claim.plan:
        return None
    if not manifest.planning:
        add_sitemaps(submission, planned, slot.rule(manifest.guarded), logins.own)
        stored = lease.patiently(partial(lay_out, state, vault, manifest, submission, planned))
        lease.confirm()
        lease.patiently(partial(state.archive.put_batch, stored))
    return stored


def signed_in(job: Job, login: StorageState | None) -> Job:
    """A job that brings a `storageState` of its own keeps it, so an empty one records a page signed out."""
    return job.model_copy(update={"storage_state": login}) if login and job.storage_state is None else job


def _log_in(slot: Slot, lease: Lease, login: PlannedJob, guarded: bool) -> StorageState | None:
    with slot.guard(guarded) as guard:
        terms = Terms(origin=login.origin, cancelled=lease.stopped, guard=guard)
        outcome = slot.pipeline.login(slot.limited(login.job), terms)
    if error := outcome.recording.error:
        code = error.code if error.code in FARM_FAULTS else "login_failed"
        step = f" at step {error.step}" if error.step else ""
        message = f"The login to {login.origin} failed{step}, so no job was run. {error.message}"
        raise PreparationError(Failure(code=code, message=message))
    return outcome.state
