"""What is sent when a batch ends: a signed callback, and a commit status for GitHub."""

from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Annotated, Any

import httpx
import orjson
from pydantic import AfterValidator, Field

from farm.egress import web
from farm.egress.resolve import RefusedError
from farm.egress.rule import Rule
from farm.errors import FarmError
from farm.hooks.signing import signed_headers, usable_secret
from farm.model.base import Input
from farm.model.result import BatchResult
from farm.model.urls import hostname, normalize
from farm.review.findings import grouped_findings, tally

TIMEOUT_SECONDS = 15
MAX_DESCRIPTION = 140
"""GitHub refuses a longer one."""


def _web_address(text: str) -> str:
    url = normalize(text)
    try:
        if httpx.URL(url).host:
            return url
    except httpx.InvalidURL:
        pass
    raise ValueError("must be an http or https URL")


WebAddress = Annotated[str, AfterValidator(_web_address)]


class Callback(Input):
    """Where to post when the batch has ended."""

    url: WebAddress = Field(repr=False)
    secret: Annotated[str, AfterValidator(usable_secret)] = Field(repr=False, max_length=200)
    """A Standard Webhooks secret: `whsec_` and base64."""


class GithubStatus(Input):
    repository: str = Field(pattern=r"^[\w.-]+/[\w.-]+$")
    token: str = Field(pattern=r"^[!-~]+$", repr=False)
    context: str | None = None
    api_url: WebAddress = "https://api.github.com"


@dataclass(frozen=True)
class Letter:
    url: str = field(repr=False)
    headers: dict[str, str] = field(repr=False)
    body: bytes


class UndeliveredError(FarmError):
    """Its message holds only the host, since the rest of a callback's URL is often a secret."""


def accepted(batch: BatchResult) -> bool:
    """Whether it passed, or all that changed in it has been approved."""
    jobs = all(job.passed or job.approved for job in batch.jobs)
    return batch.state == "finished" and not batch.missing and jobs


def ending(batch: BatchResult, review_url: str, deploy: dict[str, Any] | None) -> bytes:
    """A callback's body. It stays small however large the batch is."""
    data = {
        **batch.model_dump(include={"batch", "suite", "baseline", "state", "error"}),
        "passed": accepted(batch),
        "counts": tally(grouped_findings(batch)),
        "reviewUrl": review_url,
        "deploy": deploy,
    }
    return orjson.dumps({"type": "batch.ended", "timestamp": datetime.now(UTC), "data": data})


def callback_letter(callback: Callback, id: str, body: bytes) -> Letter:
    return Letter(callback.url, signed_headers(callback.secret, id, body), body)


def commit_status(batch: BatchResult | None, context: str, review_url: str) -> bytes:
    """The status's body. With no batch, it says that the run has begun."""
    if batch is None:
        state, description = "pending", "Recording"
    elif batch.state != "finished":
        # Not the batch's error, which may name private hosts, while a status may be public.
        state, description = (
            "error",
            f"The batch {'was cancelled' if batch.state == 'cancelled' else 'failed'}",
        )
    else:
        state = "success" if accepted(batch) else "failure"
        description = ", ".join(f"{count} {name}" for name, count in tally(grouped_findings(batch)).items())
        description += "; approved" if state == "success" and not batch.passed else ""
    status = {"state": state, "description": description[:MAX_DESCRIPTION], "context": context}
    return orjson.dumps(status | {"target_url": review_url})


def status_letter(github: GithubStatus, commit: str, body: bytes) -> Letter:
    headers = {
        "Authorization": f"Bearer {github.token}",
        "Accept": "application/vnd.github+json",
        "X-GitHub-Api-Version": "2022-11-28",
    }
    return Letter(f"{github.api_url.rstrip('/')}/repos/{github.repository}/statuses/{commit}", headers, body)


def send(letter: Letter, rule: Rule) -> None:
    """Raises UndeliveredError unless the answer is 2xx. No redirect is followed, and no answer is read."""
    headers = {"Content-Type": "application/json", "User-Agent": "browser-recording-farm", **letter.headers}
    try:
        with (
            web.client(rule, timeout=TIMEOUT_SECONDS) as client,
            client.stream("POST", letter.url, headers=headers, content=letter.body) as response,
        ):
            if not response.is_success:
                raise UndeliveredError(f"{hostname(letter.url)} answered {response.status_code}.")
    except RefusedError as refusal:
        raise UndeliveredError(str(refusal)) from None
    except httpx.HTTPError as error:
        raise UndeliveredError(f"{hostname(letter.url)} did not answer: {type(error).__name__}.") from None
