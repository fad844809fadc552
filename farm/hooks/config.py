"""The file of hooks. It is the operator's own, so `${VAR}` and paths in it are resolved."""

import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Self

from pydantic import AfterValidator, Field, model_validator

from farm.backends.stored import MAIN
from farm.egress.rule import covers
from farm.formats.inputs import read_inputs
from farm.formats.local import read_document
from farm.formats.variables import Variables
from farm.hooks.callbacks import Callback, GithubStatus
from farm.hooks.providers import Deploy, ProviderName
from farm.hooks.signing import usable_secret
from farm.model.base import Input
from farm.model.problems import FieldError, reported, shown, within
from farm.model.submission import Submission
from farm.model.urls import DEFAULT_PORTS, hostname, normalize, origin

# A suite may have only relative URLs, and is checked before any deploy's URL is known.
STAND_IN = "https://deploy.invalid"


def _host_pattern(text: str) -> str:
    if not re.fullmatch(r"(?:[\w*-]+(?:\.[\w*-]+)*|\[[\da-f:]+\])(?::\d{1,5})?", text.lower(), re.ASCII):
        raise ValueError("must be a host with no scheme or path, such as *.preview.example")
    return text.lower()


class HookKeys(Input):
    name: str = Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$")
    provider: ProviderName
    secret: str = Field(min_length=1, repr=False)
    suite: str = Field(min_length=1)
    hosts: list[Annotated[str, AfterValidator(_host_pattern)]] = Field(min_length=1)
    trunk: str | None = None
    callback: Callback | None = None
    github_status: GithubStatus | None = None

    @model_validator(mode="after")
    def _secret_fits(self) -> Self:
        if self.provider == "standard":
            with within("secret"):
                usable_secret(self.secret)
        return self


class _File(Input):
    hooks: list[HookKeys] = []


@dataclass(frozen=True)
class Hook:
    keys: HookKeys
    submission: Submission

    def base_url(self, deploy: Deploy) -> str:
        """Raises ValueError unless the suite, and so its secrets, may go there."""
        with within("url"):
            url = re.split(r"[?#]", normalize(deploy.url))[0].rstrip("/")
        scheme, _, place = origin(url).partition("://")
        host = hostname(url)
        port = place.removeprefix(host) or f":{DEFAULT_PORTS.get(scheme)}"
        if not host or not any(covers(each.removesuffix(port), host) for each in self.keys.hosts):
            raise ValueError(f"{shown(place or url)} is not among the hook's `hosts`")
        return url

    def baseline(self, deploy: Deploy) -> str:
        """Only the trunk gets `main`, on which every other baseline falls back."""
        branch = deploy.branch.removeprefix("refs/heads/")
        trunk = self.keys.trunk or MAIN
        if branch == trunk and not deploy.proposal:
            return MAIN
        if branch and branch not in (trunk, MAIN):
            return branch
        return f"deploy/{origin(normalize(deploy.url)).partition('://')[2]}"[:200]

    def submission_for(self, deploy: Deploy) -> Submission:
        """Raises ValueError."""
        checked = Submission(base_url=self.base_url(deploy), baseline=self.baseline(deploy))
        return self.submission.model_copy(update={"base_url": checked.base_url, "baseline": checked.baseline})


def load_hooks(path: Path | None) -> dict[str, Hook]:
    """Read the file and every suite that it names. Raises InputError."""
    if path is None:
        return {}
    hooks: dict[str, Hook] = {}
    with reported(str(path)):
        written = _File.model_validate(Variables(os.environ).plain(read_document(path) or {}))
        for index, keys in enumerate(written.hooks):
            if keys.name in hooks:
                raise FieldError(["hooks", index, "name"], f"another hook is called {shown(keys.name)}")
            hooks[keys.name] = Hook(keys, _suite(path.parent / keys.suite))
    return hooks


def _suite(path: Path) -> Submission:
    submission = read_inputs([path], base_url=STAND_IN)
    # A lone job has no baseline, and a hook's run is compared with one.
    return read_inputs([path], base_url=STAND_IN, name=path.stem) if submission.lone else submission
