"""Move a job from one deploy to another, so that a preview's run never touches production."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from farm.model.browser import Cookie, StorageState
from farm.model.job import Job
from farm.model.steps import AnyStep, Cookies, Expect, Open, Route, Tab, Wait
from farm.model.urls import hostname, origin


def below(base: str, url: str) -> str | None:
    """The rest of a URL that lies under a base."""
    rest = url.removeprefix(base)
    return rest if rest != url and rest[:1] in ("", "/", "?", "#") else None


def site(url: str) -> str:
    """Host and port. A site is the same with or without `www.`, over http or https."""
    return origin(url).partition("://")[2].removeprefix("www.")


@dataclass(frozen=True)
class Move:
    """Both are bases: an origin and perhaps a folder, with no slash at the end."""

    source: str
    target: str

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        folder = self.source.removeprefix(origin(self.source))
        end = r"(?=[/?#*]|$)"
        return re.compile(
            rf"https?://(?:www\.)?{re.escape(site(self.source))}({re.escape(folder)}{end})?{end}"
        )

    def url(self, url: str) -> str:
        """A URL or a URL pattern. Those of other sites stay as they are."""
        start = self._pattern.match(url)
        if not start or self.source == self.target:
            return url
        # A preview may be a folder of production, and then what is in that folder has arrived.
        if below(self.target, url) is not None and below(self.target, self.source) is None:
            return url
        return (origin(self.target) if start[1] is None else self.target) + url[start.end() :]

    def job(self, job: Job) -> Job:
        if self.source == self.target:
            return job
        changes: dict[str, Any] = {"url": self.url(job.url)}
        for key in ("steps", "commands"):
            if steps := getattr(job, key):
                changes[key] = [self._step(step) for step in steps]
        if job.block:
            changes["block"] = [self.url(pattern) for pattern in job.block]
        if job.auth_origins:
            changes["auth_origins"] = [origin(self.url(each)) for each in job.auth_origins]
        if job.cookies:
            changes["cookies"] = [self._cookie(cookie) for cookie in job.cookies]
        if job.storage_state:
            changes["storage_state"] = self._state(job.storage_state)
        return job.model_copy(update=changes)

    def _step(self, step: AnyStep) -> AnyStep:
        if isinstance(step, Open | Tab | Wait | Route) and step.url:
            return step.model_copy(update={"url": self.url(step.url)})
        if isinstance(step, Expect) and step.what == "url" and step.value:
            return step.model_copy(update={"value": self.url(step.value)})
        if isinstance(step, Cookies) and step.cookie:
            return step.model_copy(update={"cookie": self._cookie(step.cookie)})
        return step

    def _cookie(self, cookie: Cookie) -> Cookie:
        return cookie.model_copy(update=self._cookie_keys(vars(cookie)))

    def _cookie_keys(self, cookie: dict[str, Any]) -> dict[str, Any]:
        if cookie.get("url"):
            return {"url": self.url(cookie["url"])}
        domain = cookie.get("domain") or ""
        if _reaches(domain, self.source) and not _reaches(domain, self.target):
            return {"domain": hostname(self.target)}
        return {}

    def _state(self, state: StorageState) -> StorageState:
        """What the state already holds for the target comes last, and so wins."""
        cookies = sorted(state.cookies, key=lambda cookie: not self._cookie_keys(cookie))
        origins = sorted(state.origins, key=lambda each: each["origin"] == origin(self.target))
        by_origin = {origin(self.url(each["origin"])): each for each in origins}
        return StorageState.model_construct(
            cookies=[cookie | self._cookie_keys(cookie) for cookie in cookies],
            origins=[each | {"origin": name} for name, each in by_origin.items()],
        )


def _reaches(domain: str, url: str) -> bool:
    host = hostname(url)
    return domain == host or (domain.startswith(".") and f".{host}".endswith(domain))
