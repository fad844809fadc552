"""The documents that only the server takes and gives."""

from datetime import datetime
from typing import Literal, get_args

from farm.model.base import Input, Report
from farm.model.result import JobResult

Scope = Literal["read", "write", "control"]
SCOPES: tuple[Scope, ...] = get_args(Scope)
"""Each includes those before it."""


class Token(Report):
    id: str
    name: str = ""
    scope: Scope
    created_at: datetime

    def allows(self, scope: Scope) -> bool:
        return SCOPES.index(self.scope) >= SCOPES.index(scope)


class Problem(Report):
    """Why a request was refused (RFC 9457)."""

    title: str
    status: int
    code: str
    """For programs. It does not change between versions."""
    detail: str


class Accepted(Report):
    """The batch is stored, and will run."""

    batch: str
    status_url: str
    review_url: str


class JobStatus(JobResult):
    batch: str


class Reached(Report):
    jobs: int
    """How many were cancelled, or queued again."""


class Approve(Input):
    baseline: str | None = None
    """Default: the one that the batch was compared with."""
    jobs: list[str] = []
    """The ids of some of the batch's jobs. Default: all."""


class Delivery(Report):
    """What became of one request to a hook."""

    at: datetime
    hook: str
    outcome: Literal["accepted", "repeated", "ignored", "refused"]
    reason: str | None = None
    batch: str | None = None
    url: str | None = None
    branch: str | None = None
    commit: str | None = None


class Deliveries(Report):
    deliveries: list[Delivery] = []
    """Newest first."""


class CallbackState(Report):
    """The latest message of one kind about a batch."""

    kind: Literal["callback", "githubStatus"]
    id: str
    state: Literal["waiting", "delivered", "abandoned"] = "waiting"
    tries: int = 0
    error: str | None = None
    next_try_at: datetime | None = None


class CallbackStates(Report):
    callbacks: list[CallbackState] = []
