"""A job: one URL, its steps and its browser settings."""

import re
from datetime import datetime
from typing import Annotated, Any, Literal, Self
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, Field, field_validator, model_validator

from farm.model.base import Input
from farm.model.browser import (
    MAX_PIXELS_A_SIDE,
    Cookie,
    Credentials,
    Headers,
    Line,
    Locale,
    Size,
    StorageState,
    Throttle,
    Timezone,
    Url,
)
from farm.model.devices import DeviceName, screen
from farm.model.problems import FieldError, within
from farm.model.steps import Checkpoint, Filled, Open, Step, Tab
from farm.model.template import NAME, filled_step, filled_url
from farm.model.urls import is_absolute, origin, resolve, split_credentials

Clock = Literal["live", "stepped"]
MAX_STEPS = 1000


def _css(selector: str) -> str:
    if not selector.strip() or re.match(r"xpath=|text=|@|/", selector):
        raise ValueError("must be a CSS selector")
    return selector


Css = Annotated[str, AfterValidator(_css)]


class Job(Input):
    """One URL, its steps and its browser settings."""

    url: Url
    """Without a scheme it gets `https://` (`http://` for localhost). `user:password@` becomes `basicAuth`."""
    name: Line | None = Field(default=None, min_length=1, max_length=200)
    """What results and the baseline call the job. Default: its URL's path and query."""
    steps: list[Step] = Field(default_factory=list, max_length=MAX_STEPS)
    """Structured steps or command lines. The first failure stops the job."""
    commands: list[Step] = Field(default_factory=list, max_length=MAX_STEPS)
    """Run after `steps`."""
    secrets: dict[str, str] = Field(default_factory=dict, repr=False)
    """Values for `{{name}}` in the URL, steps and credentials. They appear in no log or result."""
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

    device: DeviceName | None = None
    """`desktop`, or one of Playwright's devices, such as `iPhone 15`."""
    viewport_width: int | None = Field(default=None, ge=320, le=3840)
    """Default: the device's, else 1280."""
    viewport_height: int | None = Field(default=None, ge=240, le=2160)
    """Default: the device's, else 720."""
    scale: float | None = Field(default=None, ge=0.5, le=4)
    """Device pixels for each CSS pixel. Default: the device's, else 1."""
    size: Size | None = None
    """The clip's size. Default: the viewport times the scale, rounded up to even numbers."""
    fps: int = Field(default=30, ge=1, le=60)
    """Frames a second."""
    pointer: bool | None = None
    """Draw the pointer and its clicks. Default: where steps use the mouse."""
    keep_webm: bool = Field(default=False, alias="keepWebM")
    """Write a WebM beside each MP4."""
    headed: bool = False
    """Show the browser's window. Needs the live clock, and a display where the job runs."""

    color_scheme: Literal["light", "dark"] = "light"
    """What `prefers-color-scheme` says."""
    locale: Locale = "en-US"
    """The browser's language."""
    timezone: Timezone = "UTC"
    """An IANA name, such as `Europe/Paris`."""
    user_agent: Line | None = None
    """Default: the device's, else the browser's own."""
    ignore_https_errors: bool = False
    """Accept self-signed certificates."""
    throttle: Throttle | None = None
    """Slow the network down."""
    cookies: list[Cookie] = Field(default_factory=list, repr=False)
    """Set before the page loads."""
    storage_state: StorageState | None = Field(default=None, repr=False)
    """Playwright's storage state. In a file on your own disk, its path."""
    headers: Headers = Field(default_factory=dict, repr=False)
    """Sent only to the target's origin and to `authOrigins`."""
    basic_auth: Credentials | None = Field(default=None, repr=False)
    """Sent only to the target's origin and to `authOrigins`."""
    auth_origins: list[Annotated[Url, AfterValidator(origin)]] = Field(default_factory=list)
    """Further origins that get `headers` and `basicAuth`."""
    hide: list[Css] = Field(default_factory=list)
    """CSS selectors of elements to make invisible."""
    mask: list[Css] = Field(default_factory=list)
    """CSS selectors of elements to cover with a flat colour."""
    block: list[Filled] = Field(default_factory=list)
    """URL patterns of requests to refuse."""

    output_dir: str | None = None
    """Where the submitter's side puts the files."""
    output_name: Line | None = None
    """The stem of the files' names. Default: host and date."""
    render_in_oppi: bool | None = None
    """Accepted, with no effect."""
    use_system_chrome: bool | None = None
    """Accepted, with no effect."""

    @property
    def all_steps(self) -> list[Step]:
        return [*self.steps, *self.commands]

    @classmethod
    def spelled_out(cls, data: Any) -> Any:
        if not isinstance(data, dict) or not isinstance(data.get("url"), str) or "@" not in data["url"]:
            return data
        with within("url"):
            url, credentials = split_credentials(data["url"])
        return {**data, "url": url} | ({"basicAuth": credentials} if credentials else {})

    @field_validator("secrets")
    @classmethod
    def _named(cls, secrets: dict[str, str]) -> dict[str, str]:
        if not all(re.fullmatch(NAME, name) for name in secrets):
            raise ValueError("a secret's name is a letter and then letters, digits, _ and -")
        return secrets

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.headed and self.clock == "stepped":
            raise FieldError(["headed"], "needs `clock: live`")
        if self.date and not self.date.tzinfo:
            self.date = self.date.replace(tzinfo=ZoneInfo(self.timezone))
        if self.scale or self.device:
            shown = screen(self)
            if max(shown.width, shown.height) * shown.scale > MAX_PIXELS_A_SIDE:
                raise FieldError(
                    ["scale"], f"times the viewport, it may be {MAX_PIXELS_A_SIDE} pixels a side"
                )
        if "{{" in self.url:
            with within("url"):
                filled_url(self.url, self.secrets)
        self._check_steps()
        return self

    def _check_steps(self) -> None:
        checkpoints = set()
        for key, steps in (("steps", self.steps), ("commands", self.commands)):
            for index, step in enumerate(steps):
                with within(key, index):
                    filled_step(step, self.secrets)
                    if isinstance(step, Open | Tab) and step.url and not is_absolute(step.url):
                        steps[index] = step.model_copy(update={"url": resolve(step.url, self.url)})
                    if isinstance(step, Checkpoint):
                        # Names become files, and many disks ignore case.
                        if step.name.casefold() in checkpoints:
                            raise ValueError(
                                f"an earlier checkpoint is also called {step.name!r}; rename one"
                            )
                        checkpoints.add(step.name.casefold())
