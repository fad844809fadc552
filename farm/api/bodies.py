"""Reading a request's body. It is read only once the caller is known, and never past a limit."""

import asyncio
from typing import Any

from fastapi import Request, Response

from farm.api.problems import ProblemError
from farm.formats.documents import parse_json
from farm.formats.files import MAX_FILE_BYTES, MB, decoded
from farm.model.base import Report
from farm.model.problems import reported

BATCH_BYTES = MAX_FILE_BYTES
APPROVAL_BYTES = 8 * MB
HOOK_BYTES = 1 * MB
FORM_BYTES = 16 * 1024
PAUSE_SECONDS = 30
SCHEMAS = "#/components/schemas"


async def read_body(request: Request, limit: int) -> bytes:
    too_large = ProblemError(413, "too_large", f"The body is larger than the limit of {limit:,} bytes.")
    if int(request.headers.get("content-length", 0)) > limit:
        raise too_large
    body, chunks = bytearray(), request.stream()
    try:
        while chunk := await asyncio.wait_for(anext(chunks), PAUSE_SECONDS):
            body += chunk
            if len(body) > limit:
                raise too_large
    except TimeoutError:
        raise ProblemError(408, "incomplete", f"The body paused for {PAUSE_SECONDS} s.") from None
    return bytes(body)


def json_of(body: bytes) -> Any:
    with reported("The body"):
        return parse_json(decoded(body))


def takes(schema: dict[str, Any], *, required: bool = True) -> dict[str, Any]:
    """For `openapi_extra`, since FastAPI would read a declared body before it checks the caller."""
    return {"requestBody": {"required": required, "content": {"application/json": {"schema": schema}}}}


def schema_of(model: type[Report]) -> dict[str, str]:
    return {"$ref": f"{SCHEMAS}/{model.__name__}"}


def document(report: Report, status: int = 200, headers: dict[str, str] | None = None) -> Response:
    """Encoded on the caller's thread, so that a large one does not hold up the event loop."""
    return Response(report.model_dump_json(), status, headers, "application/json")
