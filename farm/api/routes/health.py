"""Probes and metrics."""

from fastapi import APIRouter, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from farm.api.access import needs
from farm.api.metrics import registry
from farm.api.services import Farm

router = APIRouter(tags=["health"], default_response_class=PlainTextResponse)


@router.get("/livez")
async def alive() -> str:
    """200 for as long as the server answers."""
    return "ok\n"


@router.get("/healthz")
def healthy(farm: Farm) -> str:
    """200 while the server can use Redis, else 503."""
    farm.operations.load()
    return "ok\n"


@router.get("/metrics", dependencies=[needs("read")])
def metrics(farm: Farm) -> Response:
    """Queue depth, the oldest job's age and live workers, for Prometheus."""
    return Response(generate_latest(registry(farm.operations)), media_type=CONTENT_TYPE_LATEST)
