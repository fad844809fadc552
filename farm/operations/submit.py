"""Accepting a batch: it is in the store, and then in Redis, before anybody is told so."""

import hashlib
import secrets
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime

from farm.backends import orders
from farm.backends.archive import Vault
from farm.backends.records import OpenBatch
from farm.backends.state import State
from farm.backends.stored import MAIN, Manifest, Planning, Row, StoredBatch
from farm.errors import InputError, UnavailableError
from farm.model.ids import batch_id
from farm.model.plan import Plan, PlannedJob, moved, plan
from farm.model.submission import Submission
from farm.operations.protocol import KeyReusedError, QueueFullError
from farm.operations.resume import restore


def submit(state: State, submission: Submission, key: str | None, guarded: bool) -> str:
    records = state.records
    planned = plan(submission)
    _check_size(state, planned.jobs)
    if submission.against and planned.jobs:
        moved(planned.jobs[0], submission.against)
    batch = batch_id((key and f"{state.name} {key}") or None)
    digest = key and hashlib.sha256(f"{key} {submission.model_dump_json()}".encode()).hexdigest()
    with state.exclusive(batch):
        # Asked without a key too: a store that hangs is found out far sooner by a read than by a write.
        if _accepted_before(state, batch, digest):
            return batch
        load, limit = records.load(), state.settings.max_queued_jobs
        if load.queued + load.running + len(planned.jobs) > limit:
            raise QueueFullError(
                f"The farm has {load.queued + load.running:,} unfinished jobs, and takes {limit:,} "
                "(FARM_MAX_QUEUED_JOBS). Submit again when it has caught up."
            )
        manifest = Manifest(
            batch=batch,
            created_at=datetime.now(UTC),
            suite=submission.name,
            baseline=_baseline_name(submission),
            against=bool(submission.against),
            guarded=guarded,
            digest=digest,
        )
        vault = state.archive.new_vault(batch)
        if planned.login or planned.sitemaps:
            vault.put(orders.SUBMISSION, submission.model_dump_json().encode())
            stored = StoredBatch(manifest=manifest)
        else:
            stored = lay_out(state, vault, manifest, submission, planned)
        state.archive.put_batch(stored)
        try:
            state.archive.mark_open(state.name, batch)
            records.create(stored)
        except UnavailableError:
            # The caller hears that it was refused, so it must not be resumed later.
            with suppress(UnavailableError):
                state.archive.unmark_open(state.name, batch)
            raise
    return batch


def lay_out(
    state: State, vault: Vault, manifest: Manifest, submission: Submission, planned: Plan
) -> StoredBatch:
    """Seal the jobs for slots to read, each with the baseline that is in force now."""
    _check_size(state, planned.jobs)
    baseline = state.baselines.in_force(manifest.suite, manifest.baseline) if manifest.baseline else {}
    identities = {job.identity for job in planned.jobs}
    # Inputs that have no name share one baseline, so there an absent job means nothing.
    relevant = baseline.keys() if manifest.suite else baseline.keys() & identities
    planning = Planning(
        token=secrets.token_hex(6),
        per_host=planned.per_host or state.settings.per_host,
        login=planned.login is not None,
        warnings=planned.warnings,
        missing=sorted(relevant - identities),
        error=_no_baseline(manifest) if submission.gate and manifest.baseline and not relevant else None,
        packs=sorted({baseline[identity].pack for identity in baseline.keys() & identities}),
    )
    rules = orders.Rules(
        date=manifest.created_at,
        guarded=manifest.guarded,
        judged=bool(manifest.baseline or submission.against),
        login=planning.login,
        against=submission.against,
    )
    orders.put_pages(state.archive, vault, planning.token, rules, planned.jobs, baseline)
    return StoredBatch(
        manifest=manifest.model_copy(update={"planning": planning}), rows=list(map(row, planned.jobs))
    )


def row(planned: PlannedJob) -> Row:
    job = planned.job
    return Row(name=planned.name, url=job.url, device=job.device, identity=planned.identity)


def _baseline_name(submission: Submission) -> str | None:
    if submission.against or (submission.lone and not submission.baseline and not submission.gate):
        return None
    return submission.baseline or MAIN


def _no_baseline(manifest: Manifest) -> str:
    return (
        f"There is no baseline to compare with. Look at these recordings, and make them the baseline with "
        f"`farm approve {manifest.batch}`. In CI, set FARM_STORE to a store that outlives the runner."
    )


def _check_size(state: State, jobs: Sequence[PlannedJob]) -> None:
    if len(jobs) > (limit := state.settings.max_batch_jobs):
        raise InputError(
            f"A batch may have {limit:,} jobs (FARM_MAX_BATCH_JOBS), not {len(jobs):,}. Split it."
        )


def _accepted_before(state: State, batch: str, digest: str | None) -> bool:
    if not (stored := state.archive.batch(batch)):
        return False
    if not (
        state.records.batch(batch) or state.archive.is_open(state.name, batch) or state.archive.status(batch)
    ):
        return False
    if stored.manifest.digest != digest:
        raise KeyReusedError(batch)
    if state.archive.is_open(state.name, batch):
        restore(state, batch)
    elif isinstance(state.records.batch(batch), OpenBatch):
        # Redis had taken it, but its reply was lost, and so the mark was taken back.
        state.archive.mark_open(state.name, batch)
    return True
