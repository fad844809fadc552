"""Every refusal as a problem document, or as a page for a browser that asked for one."""

import logging
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from farm.api.html import page, wants_page
from farm.errors import FarmError, InputError, NotFoundError, UnavailableError
from farm.model.server import Problem
from farm.operations.protocol import KeyReusedError, QueueFullError

log = logging.getLogger(__name__)

MEDIA_TYPE = "application/problem+json"
DOCUMENTED: dict[int | str, dict[str, Any]] = {
    "default": {
        "description": "Refused, with the reason",
        "content": {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}},
    }
}


class ProblemError(Exception):
    def __init__(self, status: int, code: str, detail: str, headers: dict[str, str] | None = None) -> None:
        self.problem = Problem(title=HTTPStatus(status).phrase, status=status, code=code, detail=detail)
        self.headers = headers or {}


def answer_problems(app: FastAPI) -> None:
    # `Exception` is answered too, and then raised again for the server to log.
    for kind in (ProblemError, FarmError, RequestValidationError, HTTPException, ClientDisconnect, Exception):
        app.add_exception_handler(kind, _answer)


async def _answer(request: Request, error: Exception) -> Response:
    refusal = _translated(error, known=hasattr(request.state, "caller"))
    problem = refusal.problem
    response: Response
    if not wants_page(request):
        response = Response(problem.model_dump_json(), problem.status, media_type=MEDIA_TYPE)
    elif problem.status == 401:
        response = page(request, "sign_in.html", 401, next=request.url.path, complaint=None)
    else:
        response = page(request, "problem.html", problem.status, problem=problem)
    response.headers.update(refusal.headers)
    return response


def _translated(error: Exception, known: bool) -> ProblemError:
    match error:
        case ProblemError():
            return error
        case NotFoundError():
            return ProblemError(404, "not_found", str(error))
        case QueueFullError():
            return ProblemError(429, "queue_full", str(error), {"Retry-After": "60"})
        case KeyReusedError():
            return ProblemError(422, "key_reused", str(error))
        case InputError():
            return ProblemError(422, "invalid", str(error))
        case UnavailableError():
            log.warning("%s", error)
            # The message names the farm's inner hosts.
            detail = str(error) if known else "Redis or the store cannot be used. The server's log says why."
            return ProblemError(503, "unavailable", detail, {"Retry-After": "5"})
        case FarmError():
            return ProblemError(409, "failed", str(error))
        case RequestValidationError():
            lines = (f"{each['loc'][-1]}: {each['msg']}" for each in error.errors())
            return ProblemError(422, "invalid", "\n".join(lines))
        case HTTPException():
            status = HTTPStatus(error.status_code)
            detail = f"{status.description}. /openapi.json lists what there is."
            return ProblemError(status, status.name.lower(), detail, dict(error.headers or {}))
        case ClientDisconnect():
            return ProblemError(400, "incomplete", "The request was cut short.")
    return ProblemError(500, "internal", "The server failed. Its log says why.")
