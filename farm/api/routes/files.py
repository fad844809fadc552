"""Stored clips and stills, at addresses that never change."""

import hashlib
import re
import time
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import Annotated

from fastapi import APIRouter, Header, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import StreamingResponse

from farm.api.access import Bearer, authorize, authorize_link
from farm.api.problems import ProblemError
from farm.api.services import Farm, server_url, services_of
from farm.backends.archive import MEDIA
from farm.backends.store import Store
from farm.errors import NotFoundError
from farm.model.links import file_path, signed_query
from farm.model.result import BatchResult

router = APIRouter(tags=["files"])

# The rest of the store holds keys, tokens' digests and sealed jobs.
SERVED = re.compile(rf"{MEDIA}\w{{1,64}}/\d{{1,9}}/\w[\w.-]{{0,199}}", re.ASCII)
# None of these can hold script, and anything else is a download.
TYPES = {
    ".mp4": "video/mp4",
    ".webm": "video/webm",
    ".png": "image/png",
    ".jpg": "image/jpeg",
    ".jpeg": "image/jpeg",
    ".webp": "image/webp",
    ".json": "application/json",
}
# Most files are smaller, and cost one call to the store.
SMALL_BYTES = 2**20
# What a browser's own player and picture viewer need. `sandbox` would keep the cookie from the player.
POLICY = (
    "default-src 'none'; media-src 'self'; img-src 'self'; style-src 'unsafe-inline'; frame-ancestors 'none'"
)


def add_links(request: Request, batch: BatchResult, kind: str, base: str | None = None) -> BatchResult:
    if kind == "none":
        return batch
    base = server_url(request) if base is None else base
    expires = int(time.time()) + services_of(request).settings.link_seconds
    for media in (media for job in batch.jobs for media in job.files):
        key = media.key or ""
        query = f"?{signed_query(request.state.caller.digest, key, expires)}" if kind == "signed" else ""
        media.url = base + file_path(key) + query
    return batch


@router.get("/v1/files/{key:path}", response_class=Response)
async def file(
    request: Request,
    farm: Farm,
    bearer: Bearer,
    key: str,
    range: Annotated[str, Header()] = "",
    by: str = "",
    expires: int = 0,
    signature: str = "",
) -> Response:
    """A file by its `key`, whole or one range of it. A signed link needs no token."""
    if signature:
        await authorize_link(request, key, by, expires, signature)
    else:
        await authorize(request, bearer, "read", for_file=True)
    if not SERVED.fullmatch(key):
        raise NotFoundError("No file has that key.")
    store = farm.operations.state.store
    headers = {
        "Accept-Ranges": "bytes",
        # A key belongs to one attempt, so its content never changes.
        "ETag": f'"{hashlib.sha256(key.encode()).hexdigest()[:32]}"',
        "Cache-Control": "private, max-age=3600",
        "Content-Security-Policy": POLICY,
    }
    kind = TYPES.get(PurePosixPath(key).suffix, "application/octet-stream")
    if not range and (whole := await run_in_threadpool(_if_small, store, key)):
        return Response(whole, 200, headers, kind)
    size = await run_in_threadpool(store.size, key)
    start, end = (part := byte_range(range, size)) or (0, size)
    if part:
        headers["Content-Range"] = f"bytes {start}-{end - 1}/{size}"
    headers["Content-Length"] = str(end - start)
    return StreamingResponse(_chunks(store, key, start, end), 206 if part else 200, headers, kind)


def byte_range(header: str, size: int) -> tuple[int, int] | None:
    """Start and end. None means all of it, which HTTP allows for a header that is not understood."""
    match = re.fullmatch(r"bytes=([0-9]{0,18})-([0-9]{0,18})", header)
    first, last = match.groups() if match else ("", "")
    if not (first or last) or (first and last and int(last) < int(first)):
        return None
    start = int(first) if first else max(0, size - int(last))
    if start >= size:
        raise ProblemError(
            416, "bad_range", f"The file has {size} bytes.", {"Content-Range": f"bytes */{size}"}
        )
    return start, min(size, int(last) + 1) if first and last else size


def _if_small(store: Store, key: str) -> bytes | None:
    start = b"".join(store.stream(key, 0, SMALL_BYTES))
    return start if len(start) < SMALL_BYTES else None


def _chunks(store: Store, key: str, start: int, end: int) -> Iterator[bytes]:
    left = end - start
    for chunk in store.stream(key, start):
        yield chunk[:left]
        if (left := left - len(chunk)) <= 0:
            return
