"""Values that describe a browser's state, used by jobs and by steps."""

import base64
import json
import re
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo, available_timezones

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, field_validator, model_validator

from farm.model.base import Input
from farm.model.problems import FieldError, unknown, within
from farm.model.urls import CONTROL, normalize

MAX_UPLOAD_BYTES = 10 * 2**20
MAX_PIXELS_A_SIDE = 7680
PATHS_ARE_LOCAL = (
    "a path is read only from a file on the submitter's disk; "
    "give the content, or in Python use farm.formats.local.load_job"
)
# The presets of Chrome's DevTools: latency, download, upload.
THROTTLES = {"3g": (2000, 400, 400), "slow4g": (563, 1440, 675), "fast4g": (165, 8100, 1350)}
THROTTLES |= {"slow3g": THROTTLES["3g"], "fast3g": THROTTLES["slow4g"], "4g": THROTTLES["fast4g"]}


def one_line(text: str) -> str:
    # A token read from a file usually ends in a line break.
    if CONTROL.search(text := text.strip()):
        raise ValueError("must be one line, with no control characters")
    return text


def _file_name(name: str) -> str:
    if "/" in name or "\\" in name or not name.strip(".") or len(name.encode()) > 200:
        raise ValueError("must be a file's name, with no folder and at most 200 bytes")
    return name


def _header_names(headers: Any) -> Any:
    if isinstance(headers, str):
        try:
            headers = json.loads(headers)
        except (ValueError, RecursionError):
            raise ValueError("""must be names and values, such as '{"X-Token": "abc"}'""") from None
    for number, name in enumerate(headers if isinstance(headers, dict) else (), 1):
        if not re.fullmatch(r"[\w!#$%&'*+.^`|~-]+", str(name), re.ASCII):
            raise ValueError(f"the name of header {number} may have only letters, digits and dashes")
        if str(name).lower() in ("host", "content-length", "connection", "transfer-encoding"):
            raise FieldError([name], "the browser sets this header itself")
        if str(name).lower() == "cookie":
            raise FieldError([name], "the browser ignores this header; use `cookies`")
    return headers


def _timezone(name: str) -> str:
    if name != "UTC":
        try:
            ZoneInfo(name)
        except (KeyError, ValueError, OSError):
            raise ValueError(
                unknown("time zone", name, available_timezones()) + " (names are like Europe/Paris)"
            ) from None
    return name


def _locale(name: str) -> str:
    name = name.partition(".")[0].replace("_", "-")
    if not re.fullmatch(r"[a-zA-Z]{2,3}(-[a-zA-Z0-9]{1,8})*", name):
        raise ValueError("must be a language tag, such as en-US or de")
    return name


Line = Annotated[str, AfterValidator(one_line)]
FileName = Annotated[Line, AfterValidator(_file_name)]
Headers = Annotated[dict[str, Line], BeforeValidator(_header_names)]
Timezone = Annotated[str, AfterValidator(_timezone)]
Locale = Annotated[str, AfterValidator(_locale)]
Url = Annotated[str, AfterValidator(normalize)]


class Size(Input):
    """A size in pixels. Also written `1280x720`."""

    width: int = Field(ge=16, le=MAX_PIXELS_A_SIDE)
    height: int = Field(ge=16, le=MAX_PIXELS_A_SIDE)

    @classmethod
    def spelled_out(cls, data: Any) -> Any:
        if not isinstance(data, str):
            return data
        if sides := re.fullmatch(r"\s*(\d+)\s*[xX\u00d7]\s*(\d+)\s*", data):
            return {"width": sides[1], "height": sides[2]}
        raise ValueError("must be WIDTHxHEIGHT, such as 1280x720")


class Cookie(Input):
    """With neither `url` nor `domain`, it is set for the target's origin."""

    name: str = Field(pattern=r"^[^\s;=]+$")
    value: Line
    url: Url | None = None
    domain: str | None = None
    path: str | None = None
    expires: float | None = None
    """In seconds since 1970."""
    http_only: bool | None = None
    secure: bool | None = None
    same_site: Literal["Strict", "Lax", "None"] | None = None

    @field_validator("same_site", mode="before")
    @classmethod
    def _any_case(cls, value: Any) -> Any:
        return value.capitalize() if isinstance(value, str) else value

    @model_validator(mode="after")
    def _settable(self) -> Self:
        if self.url and self.domain:
            raise ValueError("give a cookie `url` or `domain`, not both")
        if ";" in self.value:
            raise FieldError(["value"], "cannot hold a semicolon; give each cookie by itself")
        return self

    def goes_to(self, url: str, target: str) -> bool:
        """Whether a browser would send it. `http.cookiejar` would not, to a host with no dot."""
        asked, own = urlsplit(url), urlsplit(self.url or target)
        host, domain = asked.hostname or "", (self.domain or own.hostname or "").lower().strip("[]")
        folder = (self.path or own.path.rpartition("/")[0]).rstrip("/")
        secure = self.secure or (not self.domain and own.scheme == "https")
        return (
            (f".{host}".endswith(domain) if domain.startswith(".") else host == domain)
            and f"{asked.path}/".startswith(f"{folder}/")
            and (not secure or asked.scheme == "https" or host in ("localhost", "127.0.0.1", "::1"))
        )


class StoredCookie(Cookie):
    model_config = ConfigDict(extra="allow")

    # A browser keeps cookies with no name, which nobody would write by hand.
    name: str


class StoredItem(Input):
    name: str
    value: str


class StoredOrigin(Input):
    model_config = ConfigDict(extra="allow")

    origin: str
    local_storage: list[StoredItem] = Field(default_factory=list)


class StorageState(Input):
    """Playwright's storage state: cookies, and localStorage by origin."""

    model_config = ConfigDict(extra="ignore")

    cookies: list[dict[str, Any]] = Field(default_factory=list)
    origins: list[dict[str, Any]] = Field(default_factory=list)

    @classmethod
    def spelled_out(cls, data: Any) -> Any:
        if isinstance(data, str):
            raise ValueError(PATHS_ARE_LOCAL)
        if isinstance(data, list) or (isinstance(data, dict) and data and not data.keys() & cls.model_fields):
            raise ValueError("not a Playwright storage state, which has `cookies` and `origins`")
        return data

    @model_validator(mode="after")
    def _typed(self) -> Self:
        # Items stay plain, since Playwright takes them as they are, keys unknown to us included.
        models: dict[str, type[Input]] = {"cookies": StoredCookie, "origins": StoredOrigin}
        for key, model in models.items():
            items = getattr(self, key)
            for index, item in enumerate(items):
                with within(key, index):
                    items[index] = model.model_validate(item).model_dump(exclude_none=True)
        return self


class Credentials(Input):
    """A user name and password. Also written `user:password`."""

    username: str
    password: str

    @classmethod
    def spelled_out(cls, data: Any) -> Any:
        if isinstance(data, str):
            return dict(zip(("username", "password"), data.split(":", 1), strict=False))
        return data


class Throttle(Input):
    """A slow network. Also a preset of Chrome's DevTools: `3g`, `slow4g` or `fast4g`."""

    latency_ms: int = Field(default=0, ge=0, le=60_000)
    download_kbps: int | None = Field(default=None, gt=0)
    upload_kbps: int | None = Field(default=None, gt=0)

    @classmethod
    def spelled_out(cls, data: Any) -> Any:
        if not isinstance(data, str):
            return data
        if preset := THROTTLES.get(re.sub(r"[ _-]", "", data.lower())):
            return dict(zip(cls.model_fields, preset, strict=True))
        raise ValueError(unknown("preset", data, THROTTLES))


class File(Input):
    """An upload. Its bytes travel with the job. In a file on your own disk, write just its path."""

    name: FileName
    mime_type: Line = "application/octet-stream"
    base64: str

    @classmethod
    def spelled_out(cls, data: Any) -> Any:
        if isinstance(data, str):
            raise ValueError(PATHS_ARE_LOCAL)
        return data

    @field_validator("base64")
    @classmethod
    def _decodes(cls, text: str) -> str:
        text = "".join(text.split())
        try:
            size = len(base64.b64decode(text, validate=True))
        except ValueError:
            raise ValueError("is not valid base64") from None
        if size > MAX_UPLOAD_BYTES:
            raise ValueError(f"an upload may be at most {MAX_UPLOAD_BYTES // 2**20} MB")
        return text
