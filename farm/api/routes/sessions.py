"""Browser sessions. Whoever drives one sees all that its pages hold, so every route needs `control`."""

import itertools
from collections.abc import Callable
from functools import partial
from pathlib import PurePosixPath
from typing import Annotated, TypeVar

from anyio import CapacityLimiter, to_thread
from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import StreamingResponse

from farm.api.access import needs
from farm.api.bodies import BATCH_BYTES, json_of, read_body, schema_of, takes
from farm.api.routes.files import TYPES
from farm.api.services import Farm
from farm.formats.documents import check_shape
from farm.model.base import Input
from farm.model.problems import reported
from farm.model.session import Command, Hearing, Opening, Reply, SessionList, SessionState

T = TypeVar("T")
Body = TypeVar("Body", bound=Input)

router = APIRouter(prefix="/v1", tags=["sessions"], dependencies=[needs("control")])
Wait = Annotated[float, Query(ge=0, le=2, description="How long to wait for a change.")]


async def _blocking(call: Callable[[], T]) -> T:
    """On a thread of its own: a command can take minutes, and must not use up those of other routes."""
    return await to_thread.run_sync(call, limiter=CapacityLimiter(1))


def _parsed(model: type[Body], body: bytes) -> Body:
    data = json_of(body)
    with reported():
        check_shape(data)
        return model.model_validate(data)


@router.post("/sessions", status_code=202, openapi_extra=takes(schema_of(Opening)))
async def open_session(request: Request, farm: Farm) -> SessionState:
    """Ask for a browser. The session is `queued` until a slot has opened its first page."""
    body = await read_body(request, BATCH_BYTES)
    return await _blocking(lambda: farm.operations.sessions.open(_parsed(Opening, body), remote=True))


@router.get("/sessions")
def sessions(farm: Farm) -> SessionList:
    """The sessions that are open or wait for a slot."""
    return SessionList(sessions=farm.operations.sessions.all())


@router.get("/sessions/{name}")
async def session(farm: Farm, name: str, wait: Wait = 0) -> SessionState:
    """The latest session of that name, with its takes."""
    return await _blocking(partial(farm.operations.sessions.state, name, wait))


@router.delete("/sessions/{name}")
async def close_session(farm: Farm, name: str) -> Reply:
    """End it. The reply has the take that was running."""
    return await _blocking(partial(farm.operations.sessions.close, name))


@router.post("/sessions/{name}/commands", openapi_extra=takes(schema_of(Command)))
async def command(request: Request, farm: Farm, name: str) -> Reply:
    """Run a command, `record start` and `record stop` among them, and answer when it is done."""
    body = await read_body(request, BATCH_BYTES)
    return await _blocking(lambda: farm.operations.sessions.send(name, _parsed(Command, body)))


@router.get("/sessions/{name}/commands")
async def heard(
    farm: Farm, name: str, after: Annotated[int, Query(ge=0, lt=2**63)] = 0, wait: Wait = 0
) -> Hearing:
    """The commands after that number. They are kept only while somebody keeps asking."""
    return await _blocking(partial(farm.operations.sessions.heard, name, after, wait))


@router.get("/session-files", response_class=Response)
def session_file(farm: Farm, key: str, offset: Annotated[int, Query(ge=0, lt=2**63)] = 0) -> Response:
    """A session's clip or still, by its `key`."""
    chunks = farm.operations.sessions.read(key, offset)
    # Read before the answer begins, so that a missing file is a 404.
    first = next(chunks, b"")
    kind = TYPES.get(PurePosixPath(key).suffix, "application/octet-stream")
    return StreamingResponse(itertools.chain([first], chunks), media_type=kind)
