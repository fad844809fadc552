"""The application: its routes, its description, and what every answer gets."""

import logging
import time
from functools import cache
from importlib.metadata import version
from typing import Any

from fastapi import FastAPI
from pydantic.json_schema import models_json_schema
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from farm.api import problems
from farm.api.bodies import SCHEMAS
from farm.api.routes import batches, files, health, hooks, pages, sessions, sign_in
from farm.api.services import Services
from farm.hooks.callbacks import Callback
from farm.model.schema import input_schemas
from farm.model.server import Approve, Problem
from farm.model.session import Command, Opening
from farm.model.submission import Submission

log = logging.getLogger(__name__)

ROUTERS = (
    batches.router,
    files.router,
    health.router,
    hooks.router,
    pages.router,
    sessions.router,
    sign_in.router,
)
"""Each route says who may call it with `needs(scope)`. tests/api/test_scopes.py pins them all."""
UNDECLARED = (Submission, Callback, Approve, Problem, Opening, Command)
"""Models that only `takes` and `responses` refer to, so that FastAPI does not know of them."""
HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'none'; frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def create_app(services: Services | None) -> FastAPI:
    """With no services it can only describe itself."""
    app = FastAPI(
        title="farm",
        summary="Record URLs and flows as true MP4 clips, and see what changed.",
        version=version("browser-recording-farm"),
        # Both would load another site's script into this origin.
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        separate_input_output_schemas=False,
        responses=problems.DOCUMENTED,
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.services = services
    for router in ROUTERS:
        app.include_router(router)
    problems.answer_problems(app)
    app.add_middleware(_Envelope)
    _describe_models(app)
    return app


def _describe_models(app: FastAPI) -> None:
    declared = app.openapi

    @cache
    def openapi() -> dict[str, Any]:
        description = declared()
        _, schemas = models_json_schema(
            [(model, "validation") for model in UNDECLARED], ref_template=f"{SCHEMAS}/{{model}}"
        )
        description["components"]["schemas"] |= schemas["$defs"] | input_schemas(SCHEMAS)
        return description

    app.openapi = openapi  # type: ignore[method-assign]


class _Envelope:
    """Adds HEADERS, and logs the request by its route: a path or a query may hold a secret."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started = time.monotonic()

        async def sending(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in HEADERS.items():
                    headers.setdefault(name, value)
                _log(scope, message["status"], time.monotonic() - started)
            await send(message)

        await self._app(scope, receive, sending)


def _log(scope: Scope, status: int, seconds: float) -> None:
    caller = scope.get("state", {}).get("caller")
    # Waiters and probes would drown everything else.
    level = logging.DEBUG if scope["method"] in ("GET", "HEAD") and status < 400 else logging.INFO
    route = getattr(scope.get("route"), "path", "(no route)")
    by = f" by token {caller.id}" if caller else ""
    log.log(level, "%s %s: %d in %.0f ms%s", scope["method"], route, status, seconds * 1000, by)
