"""Signing a browser in and out. Whatever a stranger's browser asks for answers with the form."""

import re
from urllib.parse import parse_qsl

from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import RedirectResponse

from farm.api.access import COOKIE, limit_rate, limit_stranger, require_own_page, stranger
from farm.api.bodies import FORM_BYTES, read_body
from farm.api.html import page
from farm.api.services import Farm, services_of
from farm.backends.tokens import SIGN_IN_SECONDS
from farm.model.links import token_digest
from farm.model.server import Token

router = APIRouter(include_in_schema=False)

OWN_PATH = re.compile(r"(?:/[\w.-]+)+", re.ASCII)


@router.get("/sign-in")
async def invited(request: Request, farm: Farm, key: str = "") -> Response:
    if not (token := farm.invitations.get(token_digest(key))):
        raise stranger(request, "This link worked only while the `farm up` that printed it was running.")
    return await _signed_in(request, token, "/")


@router.post("/sign-in")
async def sign_in(request: Request, farm: Farm) -> Response:
    require_own_page(request)
    form = dict(parse_qsl((await read_body(request, FORM_BYTES)).decode(errors="replace")))
    next = form.get("next", "")
    next = next if OWN_PATH.fullmatch(next) and not next.startswith("/sign-") else "/"
    if token := await run_in_threadpool(farm.tokens.check, form.get("token", "").strip()):
        return await _signed_in(request, token, next)
    limit_stranger(request)
    return page(
        request, "sign_in.html", 401, next=next, complaint="That token is unknown, or has been revoked."
    )


@router.post("/sign-out")
async def sign_out(request: Request, farm: Farm) -> Response:
    require_own_page(request)
    limit_stranger(request)
    await run_in_threadpool(farm.tokens.sign_out, request.cookies.get(COOKIE, ""))
    response = RedirectResponse("/", 303)
    response.delete_cookie(COOKIE)
    return response


async def _signed_in(request: Request, token: Token, next: str) -> Response:
    limit_rate(request, f"token {token.id}")
    cookie = await run_in_threadpool(services_of(request).tokens.sign_in, token)
    # The page's own origin tells, even behind a proxy that does not. Lax lets a commit's link open signed in.
    secure = request.headers.get("origin", str(request.url)).startswith("https:")
    response = RedirectResponse(next, 303)
    response.set_cookie(COOKIE, cookie, SIGN_IN_SECONDS, secure=secure, httponly=True, samesite="lax")
    return response
