"""A job: one URL, its steps and its browser settings."""

from datetime import datetime
from typing import Literal

from pydantic import Field

from farm.model.base import Input
from farm.model.browser import Cookie, Credentials, Size, StorageState, Throttle
from farm.model.steps import Step

Clock = Literal["live", "stepped"]


class Job(Input):
    url: str
    name: str | None = None
    steps: list[Step] = []
    commands: list[Step] = []
    """Run after `steps`."""
    secrets: dict[str, str] = {}
    """Values for `{{name}}` in steps. They appear in no log or result."""
    repeatable: bool | None = None
    """Whether it may run again after it has clicked, typed or run script. Default: only in a suite."""

    clock: Clock | None = None
    """Default: `live` for a lone job or URL; `stepped` in a suite, a list or a sitemap."""
    date: datetime | None = None
    """The page's date on the stepped clock. Default: the baseline's, else the batch's start."""
    seed: int = Field(default=1, ge=0, lt=2**32)
    """The seed of `Math.random` on the stepped clock."""
    tail_wait_ms: int = Field(default=700, ge=0, le=30_000)
    """How long to keep recording after the last step."""
    timeout_ms: int = Field(default=120_000, ge=5_000, le=600_000)
    """The limit for the whole job, in real time."""
    step_timeout_ms: int = Field(default=10_000, ge=100, le=600_000)
    """How long a step waits for its element or condition."""
    request_timeout_ms: int = Field(default=10_000, ge=100, le=120_000)
    """How long the stepped clock, or a page's load, waits for one request before going on without it."""

    device: str | None = None
    viewport_width: int | None = Field(default=None, ge=320, le=3840)
    """Default: the device's, else 1280."""
    viewport_height: int | None = Field(default=None, ge=240, le=2160)
    """Default: the device's, else 720."""
    scale: float | None = Field(default=None, ge=0.5, le=4)
    """Device pixels for each CSS pixel. Default: the device's, else 1."""
    size: Size | None = None
    """The clip's size. Default: the viewport times the scale, rounded up to even numbers."""
    fps: int = Field(default=30, ge=1, le=60)
    pointer: bool | None = None
    """Draw the pointer and its clicks. Default: where steps use the mouse."""
    keep_webm: bool = Field(default=False, alias="keepWebM")
    """Write a WebM beside each MP4."""
    headed: bool = False

    color_scheme: Literal["light", "dark"] = "light"
    locale: str = "en-US"
    timezone: str = "UTC"
    user_agent: str | None = None
    ignore_https_errors: bool = False
    """Accept self-signed certificates."""
    throttle: Throttle | None = None
    cookies: list[Cookie] = []
    storage_state: StorageState | None = None
    headers: dict[str, str] = {}
    """Sent only to the target's origin and to `authOrigins`."""
    basic_auth: Credentials | None = None
    """Sent only to the target's origin and to `authOrigins`."""
    auth_origins: list[str] = []
    """Further origins that get `headers` and `basicAuth`."""
    hide: list[str] = []
    """CSS selectors of elements to make invisible."""
    mask: list[str] = []
    """CSS selectors of elements to cover with a flat colour."""
    block: list[str] = []
    """URL patterns of requests to refuse."""

    output_dir: str | None = None
    """Where the submitter's side puts the files."""
    output_name: str | None = None
    """The stem of the files' names. Default: host and date."""
    render_in_oppi: bool | None = None
    """Accepted, with no effect."""
    use_system_chrome: bool | None = None
    """Accepted, with no effect."""

    @property
    def all_steps(self) -> list[Step]:
        return [*self.steps, *self.commands]
