"""How each provider signs a delivery, and how it says that a deploy is ready."""

import hashlib
import hmac
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from typing import Any, Literal
from urllib.parse import parse_qs

import jwt

from farm.formats.documents import parse_json
from farm.formats.files import decoded
from farm.hooks.signing import is_signed
from farm.model.problems import shown

ProviderName = Literal["github", "gitlab", "vercel", "netlify", "standard"]


class IgnoredError(Exception):
    """A true delivery that is not about a deploy being ready."""


@dataclass(frozen=True)
class Deploy:
    key: str
    """The same for a redelivery."""
    url: str
    branch: str = ""
    commit: str = ""
    at: datetime | None = None
    """When it began. Deliveries can overtake each other."""
    proposal: bool = False
    """It is a pull request's, so its branch may be a fork's and be called anything."""


@dataclass(frozen=True)
class Message:
    headers: Mapping[str, str]
    """With lower-case names."""
    body: bytes

    @cached_property
    def _document(self) -> Any:
        text = decoded(self.body)
        if text.startswith("payload="):  # GitHub's form encoding
            text = parse_qs(text, keep_blank_values=True)["payload"][0]
        return parse_json(text)

    def __getitem__(self, path: str) -> str:
        """The text or number at a dotted path of the body, or "". Raises ValueError if it is not JSON."""
        value = self._document
        for key in path.split("."):
            value = value.get(key) if isinstance(value, dict) else None
        return str(value) if isinstance(value, str | int | float) else ""

    def has(self, header: str, value: str) -> bool:
        return hmac.compare_digest(self.headers.get(header, "").encode(), value.encode())

    def mac(self, secret: str, algorithm: str) -> str:
        return hmac.new(secret.encode(), self.body, algorithm).hexdigest()

    @property
    def digest(self) -> str:
        return hashlib.sha256(self.body).hexdigest()

    def require(self, path: str, value: str) -> None:
        if (found := self[path]) != value:
            raise IgnoredError(f"`{path}` is {shown(found) if found else 'absent'}, not {shown(value)}.")

    def url(self, path: str) -> str:
        if not self[path]:
            raise IgnoredError(f"The deploy has no URL in `{path}`.")
        return self[path]

    def time(self, path: str) -> datetime | None:
        """From ISO 8601, or milliseconds since 1970."""
        text = self[path]
        try:
            time = datetime.fromtimestamp(int(text) / 1000, UTC) if text.isdigit() else None
            time = time or datetime.fromisoformat(text)
        except (ValueError, OverflowError, OSError):
            return None
        return time.replace(tzinfo=time.tzinfo or UTC)


@dataclass(frozen=True)
class Provider:
    header: str
    """The one that proves who sent it."""
    verify: Callable[[Message, str], bool]
    read: Callable[[Message], Deploy]
    """Raises IgnoredError, or ValueError for a body that cannot be read."""


def _github(message: Message) -> Deploy:
    # The event's name and the delivery's id are in headers, which the signature does not cover.
    if not message["deployment_status.state"]:
        event = message.headers.get("x-github-event", "unnamed")
        raise IgnoredError(f"The event is {shown(event)}, not 'deployment_status'.")
    message.require("deployment_status.state", "success")
    status = message["deployment_status.id"]
    return Deploy(
        key=f"{message['deployment.id']}/{status}" if status else message.digest,
        url=message.url("deployment_status.environment_url"),
        branch=message["deployment.ref"],
        commit=message["deployment.sha"],
        at=message.time("deployment.created_at"),
        proposal=message["workflow_run.event"].startswith("pull_request"),
    )


def _gitlab(message: Message) -> Deploy:
    message.require("object_kind", "deployment")
    message.require("status", "success")
    return Deploy(
        key=message.headers.get("webhook-id") or message.headers.get("idempotency-key") or message.digest,
        url=message.url("environment_external_url"),
        branch=message["ref"],
        commit=message["commit_url"].rpartition("/")[2],
        at=message.time("status_changed_at"),
    )


def _vercel(message: Message) -> Deploy:
    def meta(name: str) -> str:
        values = (
            message[f"payload.deployment.meta.{git}{name}"] for git in ("github", "gitlab", "bitbucket")
        )
        return next(filter(None, values), "")

    message.require("type", "deployment.succeeded")
    return Deploy(
        key=message["id"] or message.digest,
        url=message.url("payload.deployment.url"),
        branch=meta("CommitRef"),
        commit=meta("CommitSha"),
        at=message.time("createdAt"),
        proposal=bool(meta("PrId")) and message["payload.target"] != "production",
    )


def _netlify_signed(message: Message, secret: str) -> bool:
    try:
        signature = message.headers.get("x-webhook-signature", "")
        claims = jwt.decode(signature, secret, algorithms=["HS256"], issuer="netlify")
    except jwt.PyJWTError:
        return False
    return bool(claims.get("sha256") == message.digest)


def _netlify(message: Message) -> Deploy:
    message.require("state", "ready")
    return Deploy(
        key=message["id"] or message.digest,
        url=message.url("deploy_ssl_url"),
        branch=message["branch"],
        commit=message["commit_ref"],
        at=message.time("created_at"),
        proposal=message["context"] == "deploy-preview",
    )


def _standard_signed(message: Message, secret: str) -> bool:
    return is_signed(secret, message.headers, message.body)


def _standard(message: Message) -> Deploy:
    if not message["url"]:
        raise ValueError('the body needs a `url`, as in {"url": "https://preview.example"}')
    return Deploy(
        key=message.headers["webhook-id"],
        url=message["url"],
        branch=message["branch"],
        commit=message["commit"],
        at=message.time("timestamp"),
    )


PROVIDERS: dict[ProviderName, Provider] = {
    "github": Provider(
        "X-Hub-Signature-256",
        lambda message, secret: message.has("x-hub-signature-256", f"sha256={message.mac(secret, 'sha256')}"),
        _github,
    ),
    "gitlab": Provider(
        "X-Gitlab-Token",
        lambda message, secret: message.has("x-gitlab-token", secret) or _standard_signed(message, secret),
        _gitlab,
    ),
    "vercel": Provider(
        "x-vercel-signature",
        lambda message, secret: message.has("x-vercel-signature", message.mac(secret, "sha1")),
        _vercel,
    ),
    "netlify": Provider("X-Webhook-Signature", _netlify_signed, _netlify),
    "standard": Provider("webhook-signature", _standard_signed, _standard),
}
