"""The operations over a farm's HTTP API. It needs only FARM_API_URL and FARM_TOKEN."""

import contextlib
import json
import re
import time
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

import httpx
from pydantic import ValidationError

from farm.errors import FarmError, InputError, NotFoundError, UnavailableError
from farm.model.base import Report
from farm.model.ids import split_id
from farm.model.links import file_path, signed_query, token_digest
from farm.model.recording import Media
from farm.model.result import Approval, BatchPage, BatchResult, Progress
from farm.model.server import Accepted, Deliveries, Problem, Reached
from farm.model.urls import origin
from farm.operations.protocol import QueueFullError
from farm.operations.remote_sessions import RemoteSessions
from farm.settings import Settings

if TYPE_CHECKING:
    from farm.model.submission import Submission

R = TypeVar("R", bound=Report)

# The largest batch takes tens of seconds to accept; nothing else takes long.
TIMEOUT = httpx.Timeout(20, connect=5)
SLOW = httpx.Timeout(180, connect=5)
MAX_WAIT_SECONDS = 10
RATE_LIMIT_TRIES = 30


class Remote:
    def __init__(self, settings: Settings) -> None:
        self._url = (settings.api_url or "").strip().rstrip("/")
        self._token = (settings.token or "").strip()
        self._link_seconds = settings.link_seconds
        if not re.fullmatch(r"https?://[^\s@?#]+", self._url) or origin(self._url) == "null":
            raise InputError("FARM_API_URL must be the server's address, such as https://farm.example.")
        if not re.fullmatch(r"[!-~]+", self._token):
            raise UnavailableError(
                "FARM_API_URL needs a token in FARM_TOKEN. `farm token create`, on the farm, makes one."
            )
        self.sessions = RemoteSessions(self)
        self._http = httpx.Client(
            base_url=self._url, headers={"Authorization": f"Bearer {self._token}"}, timeout=TIMEOUT
        )

    def submit(
        self,
        submission: "Submission",
        idempotency_key: str | None = None,
        callback: dict[str, str] | None = None,
    ) -> str:
        headers = {b"Content-Type": b"application/json"}
        if idempotency_key:
            if not idempotency_key.isprintable():
                raise InputError("An idempotency key is one line of text.")
            headers[b"Idempotency-Key"] = idempotency_key.strip().encode()
        body = submission.model_dump_json()
        if callback:
            body = json.dumps(json.loads(body) | {"callback": callback})
        return self.call(Accepted, "POST", "/v1/batches", content=body, headers=headers, timeout=SLOW).batch

    def status(self, id: str) -> BatchResult:
        return self.call(BatchResult, "GET", _batch(id), params={"links": "none"}, timeout=SLOW)

    def progress(self, id: str, wait: float = 0) -> Progress:
        params = {"wait": min(wait, MAX_WAIT_SECONDS)}
        return self.call(Progress, "GET", f"{_batch(id)}/progress", params=params)

    def batches(self, limit: int = 20, before: str | None = None) -> BatchPage:
        return self.call(BatchPage, "GET", "/v1/batches", params=_given(limit=limit, before=before))

    def cancel(self, id: str, *, running: bool = True) -> int:
        return self.call(
            Reached, "POST", f"{_batch(id)}/cancel", params={"running": running}, timeout=SLOW
        ).jobs

    def retry(self, id: str) -> int:
        return self.call(Reached, "POST", f"{_batch(id)}/retry", timeout=SLOW).jobs

    def approve(self, id: str, baseline: str | None = None, jobs: Sequence[str] = ()) -> Approval:
        body = {"baseline": baseline, "jobs": list(jobs)}
        return self.call(Approval, "POST", f"{_batch(id)}/approve", json=body, timeout=SLOW)

    def undo_approval(self, id: str, baseline: str | None = None) -> Approval:
        return self.call(Approval, "DELETE", f"{_batch(id)}/approve", params=_given(baseline=baseline))

    def deliveries(self, hook: str | None, limit: int) -> Deliveries:
        return self.call(Deliveries, "GET", "/v1/deliveries", params=_given(hook=hook, limit=limit))

    def read(self, media: Media, offset: int = 0) -> Iterator[bytes]:
        headers = {"Range": f"bytes={offset}-"} if offset else {}
        with self.answer("GET", file_path(_key(media)), headers=headers) as response:
            yield from response.iter_bytes()

    def link(self, media: Media) -> str:
        """It leads to the server, since the store may be out of reach from here."""
        query = signed_query(token_digest(self._token), _key(media), int(time.time()) + self._link_seconds)
        return f"{self._url}{file_path(_key(media))}?{query}"

    def close(self) -> None:
        self._http.close()

    def call(self, model: type[R], method: str, path: str, **request: Any) -> R:
        with self.answer(method, path, **request) as response:
            try:
                return model.model_validate_json(response.read())
            except ValidationError:
                raise self._not_a_farm(response) from None

    @contextlib.contextmanager
    def answer(self, method: str, path: str, **request: Any) -> Iterator[httpx.Response]:
        try:
            for tries_left in reversed(range(RATE_LIMIT_TRIES)):
                with self._http.stream(method, path, **request) as response:
                    if response.is_success:
                        yield response
                        return
                    problem = self._problem(response)
                if problem.code != "rate_limited" or not tries_left:
                    raise _error(problem)
                time.sleep(1)
        except httpx.HTTPError as error:
            raise UnavailableError(
                f"The farm at {self._url} does not answer ({error or type(error).__name__}). "
                "Check FARM_API_URL, and that `farm serve` is running."
            ) from None

    def _problem(self, response: httpx.Response) -> Problem:
        try:
            return Problem.model_validate_json(response.read())
        except ValidationError:
            raise self._not_a_farm(response) from None

    def _not_a_farm(self, response: httpx.Response) -> UnavailableError:
        moved = f" to {origin(response.headers['Location'])}" if response.has_redirect_location else ""
        return UnavailableError(
            f"{self._url} answered {response.status_code} {response.reason_phrase}{moved}, and not as a farm "
            "does. Check FARM_API_URL, and any proxy in front of the server."
        )


def _error(problem: Problem) -> FarmError:
    match problem.status:
        case 401 | 403:
            return UnavailableError(f"FARM_TOKEN: {problem.detail}")
        case 404:
            return NotFoundError(problem.detail)
        case 429 if problem.code == "queue_full":
            return QueueFullError(problem.detail)
        case 429 | 503:
            return UnavailableError(problem.detail)
    return FarmError(problem.detail) if problem.code in ("failed", "internal") else InputError(problem.detail)


def _batch(id: str) -> str:
    split_id(id)  # Only an id is safe in a path.
    return f"/v1/batches/{id}"


def _key(media: Media) -> str:
    if not media.key:
        raise NotFoundError(f"{media.file_name} is not in the store.")
    return media.key


def _given(**params: Any) -> dict[str, Any]:
    return {name: value for name, value in params.items() if value is not None}
