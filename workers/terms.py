"""What goes into the pipeline beside a job, and what comes out."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Protocol

from farm.model.browser import StorageState
from farm.model.recording import Recording
from farm.model.verdict import Difference


class Guard(Protocol):
    """The proxy that all of a job's traffic goes through."""

    @property
    def url(self) -> str: ...

    def failure(self, address: str) -> str | None:
        """Why it could not reach `host:port`, in Chromium's words."""

    def refusals(self) -> dict[str, str]:
        """For each `host:port` that it has refused since the last call, a sentence for the user."""


@dataclass(frozen=True)
class Terms:
    origin: str | None = None
    """Where headers, basic auth and cookies go. Default: the origin of the job's URL."""
    date: datetime | None = None
    """The page's date on the stepped clock, unless the job has its own. Default: now."""
    cancelled: Callable[[], bool] = lambda: False
    """Polled ten times a second, from another thread."""
    before_acting: Callable[[], None] = lambda: None
    """Called before the first step that acts. It may block, and what it raises reaches the caller."""
    unless_fingerprint: str | None = None
    """A recording with this fingerprint is not encoded, and has no media."""
    compared: bool = False
    """The recording will be judged, so a job with no checkpoint gets one at its end."""
    probes: Sequence[Difference] = ()
    """Places at which to name the element."""
    guard: Guard | None = None


@dataclass
class Outcome:
    recording: Recording
    selectors: list[str | None] = field(default_factory=list)
    """One for each probe."""
    state: StorageState | None = None
    """What a login left."""
