"""Values that describe a browser's state, used by jobs and by steps."""

from typing import Any, Literal

from pydantic import ConfigDict, Field

from farm.model.base import Input


class Size(Input):
    width: int = Field(ge=16, le=7680)
    height: int = Field(ge=16, le=7680)


class Cookie(Input):
    """With neither `url` nor `domain`, it is set for the target's origin."""

    name: str
    value: str
    url: str | None = None
    domain: str | None = None
    path: str | None = None
    expires: float | None = None
    http_only: bool | None = None
    secure: bool | None = None
    same_site: Literal["Strict", "Lax", "None"] | None = None


class StorageState(Input):
    """Playwright's storage state: cookies, and localStorage by origin."""

    model_config = ConfigDict(extra="ignore")

    cookies: list[dict[str, Any]] = []
    origins: list[dict[str, Any]] = []


class Credentials(Input):
    username: str
    password: str


class Throttle(Input):
    latency_ms: int = Field(default=0, ge=0, le=60_000)
    download_kbps: int | None = Field(default=None, gt=0)
    upload_kbps: int | None = Field(default=None, gt=0)


class File(Input):
    """An upload. Its bytes travel with the job."""

    name: str
    mime_type: str = "application/octet-stream"
    base64: str
