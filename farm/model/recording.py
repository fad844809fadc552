"""What one run of a job in a browser produced."""

from datetime import datetime
from typing import Literal

from farm.model.base import Report
from farm.model.job import Clock

# A page's own failure is a result. A farm's fault (FARM_FAULTS) is retried up to a cap.
ErrorCode = Literal[
    "step_failed",
    "navigation_failed",
    "http_error",
    "timeout",
    "page_crashed",
    "needs_live_clock",
    "egress_refused",
    "login_failed",
    "unsupported",
    "cancelled",
    "browser_lost",
    "encode_failed",
    "upload_failed",
    "worker_lost",
    "internal",
]
FARM_FAULTS: frozenset[ErrorCode] = frozenset(
    {"browser_lost", "encode_failed", "upload_failed", "worker_lost", "internal"}
)


class Failure(Report):
    code: ErrorCode
    message: str
    step: int | None = None
    """Counted from 1. None when no step was running, as during the first load."""


class Media(Report):
    kind: Literal["video", "poster", "sheet", "screenshot", "checkpoint", "digests"]
    id: str
    """Unique within a recording, and the same for the same file of another run of the job."""
    mime_type: str
    file_name: str
    size_bytes: int
    sha256: str
    path: str | None = None
    """Set once it is on this disk."""
    key: str | None = None
    """Where it is in the store."""
    url: str | None = None
    """A link, where one was asked for."""
    width: int | None = None
    height: int | None = None
    duration_seconds: float | None = None
    fps: int | None = None
    take: int | None = None
    tab: int | None = None
    name: str | None = None
    """Of a checkpoint or a screenshot."""
    step: int | None = None
    at_seconds: float | None = None
    """When a still was taken or a clip starts, on the recording's timeline."""


class FrameDigests(Report):
    """The content of a `digests` file: what every frame of the clip with the same take and tab showed."""

    format_version: Literal[1] = 1
    fps: int
    frames: int
    changes: list[tuple[int, str]]
    """(frame number, digest). A digest holds until the next entry."""


class StepResult(Report):
    step: int
    label: str
    """The step as a command line, without what it typed."""
    ok: bool
    at_seconds: float
    duration_seconds: float
    output: str | None = None


class PageMessage(Report):
    at_seconds: float
    message: str
    url: str | None = None
    step: int | None = None


class Environment(Report):
    """What, other than the site, decides the pixels."""

    browser: str
    fonts: str
    """A digest of the installed fonts."""


class Recording(Report):
    """Times are seconds on one timeline, which starts with the first clip's first frame."""

    final_url: str | None = None
    title: str | None = None
    http_status: int | None = None
    clock: Clock | None = None
    clock_reason: str | None = None
    """Why the clock is not the one that the job asked for."""
    date: datetime | None = None
    """The page's date at the start."""
    error: Failure | None = None
    warnings: list[str] = []
    media: list[Media] = []
    steps: list[StepResult] = []
    console_errors: list[PageMessage] = []
    page_errors: list[PageMessage] = []
    """Uncaught exceptions."""
    failed_requests: list[PageMessage] = []
    blank: bool = False
    """The page showed nothing when the job ended."""
    login_page: bool = False
    """The job's URL redirected to a page that asks for a password."""
    frames_lost: int = 0
    fingerprint: str | None = None
    """On the stepped clock: one digest of every frame and checkpoint."""
    environment: Environment | None = None
    stage_seconds: dict[str, float] = {}
    """Real time spent, by stage."""
