"""A browser session: a browser that is held on a slot and driven one command at a time."""

from datetime import datetime
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import Field, WithJsonSchema

from farm.errors import InputError
from farm.model.base import Input, Report
from farm.model.problems import reported
from farm.model.recording import Media, Recording
from farm.model.steps import Step
from farm.model.trace import plain_name
from farm.model.urls import BLANK

if TYPE_CHECKING:
    from farm.model.plan import PlannedJob

DEFAULT_NAME = "default"
Ending = Literal["close", "idle", "limit", "shutdown", "crash", "lost", "unstarted"]
TakeEnding = Literal["stop", "restart", "length", "size"] | Ending


class Opening(Input):
    name: str = DEFAULT_NAME
    job: dict[str, Any] = Field(default={}, repr=False)
    """A job's `url` and browser settings. Its `timeoutMs` is the limit for each command."""
    idle_seconds: float | None = Field(default=None, ge=1)
    """It ends after this long with no command. Default: the worker's FARM_SESSION_IDLE_SECONDS."""
    limit_seconds: float | None = Field(default=None, ge=1)
    """It ends after this long in all. Default, and at most: FARM_SESSION_SECONDS."""

    def planned(self) -> "PlannedJob":
        """Its job, with everything settled. Raises InputError."""
        from farm.model.plan import plan
        from farm.model.submission import Submission

        plain_name(self.name, "session")
        with reported():
            submission = Submission(jobs=[{"url": BLANK, "pointer": True} | self.job])
        planned = plan(submission).jobs[0]
        if planned.job.all_steps or planned.job.clock != "live":
            raise InputError("A session runs on the live clock, and gets its steps one at a time.")
        if planned.job.url == BLANK and (planned.job.headers or planned.job.basic_auth):
            raise InputError("Headers and basic auth go to one site only. Open the session with its URL.")
        return planned


class Command(Input):
    command: Step
    """A command line, or a structured step."""


class Rolling(Report):
    """The take that is being recorded."""

    number: int
    started_at: datetime
    max_seconds: float
    max_bytes: int


class Take(Recording):
    """A take that has ended. Its times start at its first frame."""

    number: int
    ended_by: TakeEnding

    @property
    def clips(self) -> list[Media]:
        return [media for media in self.media if media.kind == "video"]


class SessionState(Report):
    format_version: Literal[1] = 1
    id: str
    name: str
    state: Literal["queued", "open", "ended"] = "queued"
    created_at: datetime
    waiting: str | None = None
    """Why it has no slot yet."""
    ended_by: Ending | None = None
    error: str | None = None
    """Why its first page did not load, or what ended it."""
    idle_seconds: float | None = None
    limit_seconds: float | None = None
    rolling: Rolling | None = None
    takes: list[Take] = []
    told: int = 0
    """How many of the takes have been in a reply."""

    @property
    def ending(self) -> str:
        """A sentence on how it ended."""
        how = {
            "close": "was closed",
            "idle": f"ended after {self.idle_seconds or 0:g} s with no command",
            "limit": f"reached its time limit of {self.limit_seconds or 0:g} s",
            "shutdown": "ended when its worker shut down",
            "crash": f"ended: {self.error}",
            "lost": "was lost with its worker" + (", and so was its running take" if self.rolling else ""),
            "unstarted": f"did not start: {self.error or 'no slot came free for it'}",
        }[self.ended_by or "lost"]
        return f"Session {self.name} {how.rstrip('.')}."


class SessionList(Report):
    sessions: list[SessionState] = []


class Reply(Report):
    session: str
    """The session's id."""
    number: int = 0
    """Commands count from 1. It is 0 when the session had ended before this one."""
    ok: bool = True
    output: str | None = None
    error: str | None = None
    warnings: list[str] = []
    media: list[Media] = []
    """The stills that the command took."""
    rolling: Rolling | None = None
    takes: list[Take] = []
    """Those that have ended since the last reply, by this command or by themselves."""
    ended: str | None = None
    """Set when the session is over: a sentence on why."""
    ended_by: Ending | None = None


class Heard(Report):
    """A command as `farm learn` hears it."""

    number: int
    step: Annotated[Step, WithJsonSchema({"type": "object"}, mode="serialization")]
    ok: bool
    output: str | None = None
    snapshot: str | None = None
    """The one that its refs are from."""
    password: bool | None = None
    """Whether it left the focus in a password field."""
    tab: int
    tabs: list[int]


class Hearing(Report):
    session: str
    commands: list[Heard] = []
    ended: bool = False
