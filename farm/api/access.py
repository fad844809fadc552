"""Who is calling, whether they may, and how often."""

import hmac
import time
from typing import Annotated, Any

from fastapi import Depends, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from farm.api.problems import ProblemError
from farm.api.services import services_of
from farm.model.links import signature
from farm.model.server import Scope
from farm.model.urls import origin

COOKIE = "farm_sign_in"
MAX_LINK_SECONDS = 7 * 86_400 + 300
"""The longest FARM_LINK_SECONDS, and room for the signer's clock."""
FILE_WEIGHT = 0.1
"""A batch has thousands of files, so each counts for less than other requests, and apart from them."""

_bearer = HTTPBearer(auto_error=False, scheme_name="token", description="From `farm token create`.")
Bearer = Annotated[HTTPAuthorizationCredentials | None, Depends(_bearer)]


def needs(scope: Scope) -> Any:
    """A route's or a router's dependency. It leaves the token in `request.state.caller`."""

    async def check(request: Request, bearer: Bearer) -> None:
        await authorize(request, bearer, scope)

    return Depends(check)


async def authorize(request: Request, bearer: Bearer, scope: Scope, *, for_file: bool = False) -> None:
    tokens = services_of(request).tokens
    if bearer:
        token = await run_in_threadpool(tokens.check, bearer.credentials)
    elif cookie := request.cookies.get(COOKIE):
        token = await run_in_threadpool(tokens.signed_in, cookie)
    else:
        token = None
    if token is None:
        detail = (
            "The token is unknown, or has been revoked." if bearer else "Send `Authorization: Bearer TOKEN`."
        )
        raise stranger(request, f"{detail} `farm token create`, on the farm, makes one.")
    request.state.caller = token
    if for_file:
        limit_rate(request, f"files {token.id}", FILE_WEIGHT)
    else:
        limit_rate(request, f"token {token.id}")
    if not token.allows(scope):
        raise ProblemError(
            403, "forbidden", f"This needs a `{scope}` token, and that is a `{token.scope}` one."
        )
    if not bearer and scope == "control":
        raise ProblemError(403, "forbidden", "This needs the token itself, and not a browser's sign-in.")
    if not bearer and request.method not in ("GET", "HEAD"):
        require_own_page(request)


async def authorize_link(request: Request, key: str, by: str, expires: int, signed: str) -> None:
    token = await run_in_threadpool(services_of(request).tokens.with_id, by)
    if not token or not hmac.compare_digest(signature(token.digest, key, expires).encode(), signed.encode()):
        raise stranger(request, "The link is damaged, or the token that signed it has been revoked.")
    if not 0 <= expires - time.time() <= MAX_LINK_SECONDS:
        raise stranger(request, "The link has expired.")
    # Whoever has a link must not use up its signer's own allowance.
    limit_rate(request, f"links {token.id}", FILE_WEIGHT)


def require_own_page(request: Request) -> None:
    """Against request forgery: a browser says where a request comes from, and no page can change that."""
    if site := request.headers.get("sec-fetch-site"):
        own = site == "same-origin"
    else:  # Browsers send it only to https and localhost.
        source = request.headers.get("origin", "")
        public = services_of(request).settings.public_url
        own = source.partition("://")[2] == request.url.netloc or bool(public and source == origin(public))
    if not own:
        raise ProblemError(403, "cross_site", "This request did not come from the farm's own pages.")


def stranger(request: Request, detail: str) -> ProblemError:
    """The refusal of an unknown caller. It counts against their address."""
    limit_stranger(request)
    return ProblemError(401, "unauthorized", detail, {"WWW-Authenticate": "Bearer"})


def limit_stranger(request: Request) -> None:
    limit_rate(request, f"address {request.client and request.client.host}")


def limit_rate(request: Request, caller: str, weight: float = 1) -> None:
    rates = services_of(request).rates
    if not rates.admit(caller, weight=weight):
        detail = f"That is more than {rates.per_second / weight:g} requests a second (FARM_RATE_LIMIT)."
        raise ProblemError(429, "rate_limited", detail, {"Retry-After": "1"})
