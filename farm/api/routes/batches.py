"""Submitting, following and changing batches."""

import asyncio
import contextlib
import time
from typing import Annotated, Literal

import httpx
from fastapi import APIRouter, Header, Query, Request, Response
from fastapi.concurrency import run_in_threadpool

from farm.api.access import needs
from farm.api.bodies import APPROVAL_BYTES, BATCH_BYTES, document, json_of, read_body, schema_of, takes
from farm.api.routes.files import add_links
from farm.api.services import Farm, Services, server_url
from farm.egress.resolve import RefusedError, permitted_addresses
from farm.errors import InputError, NotFoundError
from farm.formats.inputs import from_document
from farm.hooks.callbacks import Callback
from farm.model.ids import split_id
from farm.model.job import Job
from farm.model.links import review_path
from farm.model.problems import reported, within
from farm.model.result import Approval, BatchPage, BatchResult, Progress
from farm.model.server import Accepted, Approve, CallbackStates, JobStatus, Reached
from farm.model.submission import Submission
from farm.model.suite import Suite
from farm.model.urls import DEFAULT_PORTS
from farm.operations.briefs import Brief

router = APIRouter(prefix="/v1", tags=["batches"])
READ, WRITE = [needs("read")], [needs("write")]

POLL_SECONDS = 0.1
Links = Annotated[
    Literal["stable", "signed", "none"],
    Query(description="What each file's `url` is. A signed one works with no token, and expires."),
]
Cursor = Annotated[str | None, Query(pattern=r"^[0-9A-Za-z-]{0,100}$")]
SUBMISSION = {
    "description": "A job or a suite. Beside its own keys it may have `callback`, a Callback.",
    "anyOf": [schema_of(Job) | {"required": ["url"]}, schema_of(Suite), schema_of(Submission)],
    "examples": [{"url": "https://example.com"}],
}


@router.post(
    "/batches", dependencies=WRITE, status_code=202, response_model=Accepted, openapi_extra=takes(SUBMISSION)
)
async def submit(
    request: Request, farm: Farm, idempotency_key: Annotated[str | None, Header(max_length=1000)] = None
) -> Response:
    """Store a batch and queue it. The same `Idempotency-Key` gives the same batch again."""
    body = await read_body(request, BATCH_BYTES)
    # HTTP reads a header as Latin-1, and a key must mean the same as on the direct route.
    key = idempotency_key.encode("latin-1").decode(errors="backslashreplace") if idempotency_key else None
    base = server_url(request)
    batch = await run_in_threadpool(_submit, farm, body, key, base)
    accepted = Accepted(
        batch=batch, status_url=f"{base}/v1/batches/{batch}", review_url=base + review_path(batch)
    )
    return document(accepted, 202, {"Location": f"/v1/batches/{batch}"})


def _submit(farm: Services, body: bytes, key: str | None, base: str) -> str:
    data = json_of(body)
    written = data.pop("callback", None) if isinstance(data, dict) else None
    callback = None if written is None else _callback(farm, written)
    batch = farm.operations.submit(from_document(data), key, remote=True)
    if callback:
        farm.follow_ups.promise(
            batch, Brief(review_url=base + review_path(batch), own_callback=True), callback
        )
    return batch


def _callback(farm: Services, written: object) -> Callback:
    with reported(), within("callback"):
        callback = Callback.model_validate(written)
    url = httpx.URL(callback.url)
    # It is checked again as it is sent. Here the caller is still listening.
    try:
        with contextlib.suppress(OSError):
            permitted_addresses(farm.rule, url.raw_host.decode(), url.port or DEFAULT_PORTS[url.scheme])
    except RefusedError as refusal:
        raise InputError(f"callback.url: {refusal}") from None
    return callback


@router.get("/batches", dependencies=READ)
def batches(farm: Farm, limit: Annotated[int, Query(ge=1, le=200)] = 20, before: Cursor = None) -> BatchPage:
    """Recent batches, newest first. `before` takes the `next` of the page before."""
    return farm.operations.batches(limit, before)


@router.get("/batches/{id}", dependencies=READ, response_model=BatchResult)
def status(request: Request, farm: Farm, id: str, links: Links = "stable") -> Response:
    """A batch with its jobs. A job's id gives its batch with only that job."""
    return document(add_links(request, farm.operations.status(id), links))


@router.get("/jobs/{id}", dependencies=READ)
def job(request: Request, farm: Farm, id: str, links: Links = "stable") -> JobStatus:
    """One job."""
    if split_id(id)[1] is None:
        raise NotFoundError(f"{id} is not a job's id. A batch is under /v1/batches.")
    batch = add_links(request, farm.operations.status(id), links)
    return JobStatus(batch=batch.batch, **dict(batch.jobs[0]))


@router.get("/batches/{id}/progress", dependencies=READ)
async def progress(farm: Farm, id: str, wait: Annotated[float, Query(ge=0, le=30)] = 0) -> Progress:
    """A batch or a job in numbers. It answers once that has ended, or after `wait` seconds."""
    # Waiting holds no thread, so any number of callers can.
    deadline = time.monotonic() + wait
    while not (now := await run_in_threadpool(farm.operations.progress, id)).ended:
        if (left := deadline - time.monotonic()) <= 0:
            break
        await asyncio.sleep(min(POLL_SECONDS, left))
    return now


@router.get("/batches/{id}/callbacks", dependencies=READ)
def callbacks(farm: Farm, id: str) -> CallbackStates:
    """How far the batch's callback and commit status have come."""
    return CallbackStates(callbacks=farm.follow_ups.states(farm.operations.progress(id).batch))


@router.post("/batches/{id}/cancel", dependencies=WRITE)
def cancel(farm: Farm, id: str, running: bool = True) -> Reached:
    """Cancel a batch or a job. With `running=false`, jobs that have begun go on."""
    return Reached(jobs=farm.operations.cancel(id, running=running))


@router.post("/batches/{id}/retry", dependencies=WRITE)
def retry(farm: Farm, id: str) -> Reached:
    """Queue failed and cancelled jobs again."""
    return Reached(jobs=farm.operations.retry(id))


@router.post(
    "/batches/{id}/approve", dependencies=WRITE, openapi_extra=takes(schema_of(Approve), required=False)
)
async def approve(request: Request, farm: Farm, id: str) -> Approval:
    """Make a batch, some of its jobs or one job the baseline."""
    return await run_in_threadpool(_approve, farm, id, await read_body(request, APPROVAL_BYTES))


def _approve(farm: Services, id: str, body: bytes) -> Approval:
    with reported():
        wish = Approve.model_validate(json_of(body) if body else {})
    return farm.operations.approve(id, wish.baseline, wish.jobs)


@router.delete("/batches/{id}/approve", dependencies=WRITE)
def undo_approval(farm: Farm, id: str, baseline: str | None = None) -> Approval:
    """Put back what the latest approval replaced."""
    return farm.operations.undo_approval(id, baseline)
