"""Deliveries from hosting providers, which show a signature instead of a token."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from fastapi.concurrency import run_in_threadpool

from farm.api.access import limit_rate, limit_stranger, needs
from farm.api.bodies import HOOK_BYTES, document, read_body, takes
from farm.api.problems import ProblemError
from farm.api.services import Farm, server_url
from farm.backends.deliveries import KEPT
from farm.errors import NotFoundError
from farm.hooks.config import Hook
from farm.hooks.providers import PROVIDERS, Message
from farm.model.server import Deliveries, Delivery

router = APIRouter(prefix="/v1", tags=["hooks"])


@router.post(
    "/hooks/{name}",
    status_code=202,
    response_model=Delivery,
    responses={200: {"model": Delivery, "description": "True, and not about a deploy that is ready"}},
    openapi_extra=takes({"type": "object", "description": "The provider's own document."}),
)
async def deliver(request: Request, farm: Farm, name: str) -> Response:
    """Run a hook's suite against a deploy. A redelivery gives the same batch."""
    if not (hook := farm.hooks.get(name)):
        limit_stranger(request)
        raise NotFoundError("No hook has that name.")
    try:
        message = await _verified(request, hook)
    except ProblemError as refusal:
        limit_stranger(request)
        await run_in_threadpool(farm.intake.refused, hook, refusal.problem.detail, verified=False)
        raise
    try:
        limit_rate(request, f"hook {name}")
    except ProblemError as refusal:
        await run_in_threadpool(farm.intake.refused, hook, refusal.problem.detail, verified=True)
        raise
    delivery = await run_in_threadpool(farm.intake.take, hook, message, server_url(request))
    return document(delivery, 202 if delivery.batch else 200)


async def _verified(request: Request, hook: Hook) -> Message:
    provider = PROVIDERS[hook.keys.provider]
    message = Message(dict(request.headers), await read_body(request, HOOK_BYTES))
    if provider.verify(message, hook.keys.secret):
        return message
    fault = "does not match the hook's secret" if provider.header in request.headers else "is missing"
    if "webhook-timestamp" in request.headers:
        fault += ", or the delivery was signed more than 5 minutes from now"
    raise ProblemError(401, "unverified", f"The header {provider.header} {fault}.")


@router.get("/deliveries", dependencies=[needs("read")])
def deliveries(
    farm: Farm, hook: str | None = None, limit: Annotated[int, Query(ge=1, le=KEPT)] = 50
) -> Deliveries:
    """Recent deliveries, with why each was ignored or refused."""
    return Deliveries(deliveries=farm.intake.log.recent(hook, limit))
