"""Build a job from its layers: a suite's defaults, its own keys, and the submitter's flags."""

import re
from typing import Any

from farm.model.browser import Cookie, one_line
from farm.model.job import Job
from farm.model.moving import below
from farm.model.problems import within
from farm.model.steps import AnyStep, Open, Tab, Tour, read_step
from farm.model.template import filled, filled_plainly, filled_url
from farm.model.urls import normalize, split_credentials, under

Keys = dict[str, Any]

# A layer adds to these, so that a job's own `hide` does not bring back what the suite hides.
ADDED = ("secrets", "headers", "cookies", "authOrigins", "hide", "mask", "block")
STEPS = ("steps", "commands")
CREDENTIALS = ("headers", "cookies", "basicAuth")
VIEWPORT = ("viewportWidth", "viewportHeight", "scale")
ANY_PAGE = "https://example.com/"


def has_credentials(keys: Keys) -> bool:
    url = keys.get("url")
    in_url = isinstance(url, str) and "@" in url.partition("://")[2].partition("/")[0]
    return in_url or any(keys.get(key) for key in CREDENTIALS)


def merged(lower: Keys, upper: Keys) -> Keys:
    if "device" in upper:
        lower = {key: value for key, value in lower.items() if key not in VIEWPORT}
    keys = lower | upper
    for key in lower.keys() & upper.keys() & {*ADDED}:
        if isinstance(lower[key], list) and isinstance(upper[key], list):
            keys[key] = lower[key] + upper[key]
        elif isinstance(lower[key], dict) and isinstance(upper[key], dict):
            replaced = {name.lower() for name in upper[key]} if key == "headers" else set()
            kept = {name: value for name, value in lower[key].items() if name.lower() not in replaced}
            keys[key] = kept | upper[key]
    return keys


class Layers:
    def __init__(self, defaults: Keys, overrides: Keys, in_suite: bool) -> None:
        self._defaults = dict(defaults)
        self._overrides = {key: value for key, value in overrides.items() if key not in STEPS}
        self._last_steps = [step for key in STEPS for step in _listed(overrides.get(key))]
        self._in_suite = in_suite
        self._bare: dict[str | None, Job] = {}
        self._lines: dict[str, AnyStep] = {}
        self.shared = merged(self._defaults, self._overrides)

    def check(self) -> None:
        """Blame a fault in a shared layer on that layer, not on the first job, and read it only once."""
        with within("defaults"):
            self._defaults |= _read_once(self._defaults)
        self._overrides |= _read_once(self._overrides)
        with within("commands"):
            self._last_steps = _read_steps(self._last_steps, self._lines)

    def devices(self, keys: Keys, of_suite: list[str]) -> list[str | None]:
        """The devices to run a job on. None leaves its screen to the layers."""
        if not of_suite or "device" in self._overrides or keys.keys() & {"device", *VIEWPORT[:2]}:
            return [None]
        return list(of_suite)

    def job(self, keys: Keys, base: str | None = None, device: str | None = None) -> Job:
        if not base and not self._in_suite and re.match(r"[\w-]+(/(?!/)|$)", str(keys.get("url", ""))):
            # With no base in sight, a bare word is a host.
            keys = keys | {"url": f"//{keys['url']}"}
        if len(keys) == 1 and isinstance(url := keys.get("url"), str) and not self._has_steps():
            with within("url"):
                url, credentials = split_credentials(under(base, url))
                if not credentials:
                    # Most jobs of a big batch are just a URL, and copying is far cheaper than checking.
                    bare = self._bare.get(device) or self._bare_job(device)
                    filled_url(url, bare.secrets)
                    return bare.model_copy(update={"url": url})
        return self._built(keys, base, device)

    def errand(self, keys: Keys, base: str | None) -> Job:
        """Unrecorded work, such as a login: it has the shared settings, but not the shared steps."""
        shared = {key: value for key, value in self._defaults.items() if key not in (*STEPS, "clock")}
        overrides = {key: value for key, value in self._overrides.items() if key != "clock"}
        keys = {"clock": "live", "repeatable": True} | merged(merged(shared, keys), overrides)
        return _checked(_below_base(keys, base))

    def with_only_own_credentials(self, job: Job, keys: Keys) -> Job:
        own = {key: keys[key] for key in ("url", *CREDENTIALS) if key in keys}
        alone = _checked(own | {"secrets": job.secrets})
        return job.model_copy(
            update={"headers": alone.headers, "cookies": alone.cookies, "basic_auth": alone.basic_auth}
        )

    def _has_steps(self) -> bool:
        return bool(self._last_steps or self._defaults.get("steps") or self._defaults.get("commands"))

    def _bare_job(self, device: str | None) -> Job:
        self._bare[device] = self._built({"url": ANY_PAGE}, None, device)
        return self._bare[device]

    def _built(self, keys: Keys, base: str | None, device: str | None) -> Job:
        lower = self._defaults
        if device:
            lower = merged(lower, {"device": device}) if device != "desktop" else lower | {"device": device}
        keys = merged(merged(lower, keys), self._overrides)
        if self._last_steps:
            keys["commands"] = [*_listed(keys.get("commands")), *self._last_steps]
        for key in STEPS:
            if isinstance(keys.get(key), list):
                with within(key):
                    keys[key] = _read_steps(keys[key], self._lines)
        job = _checked(_below_base(keys, base))
        if job.clock is None:
            job.clock = "stepped" if self._in_suite and not job.headed else "live"
        if self._in_suite and not job.all_steps:
            job.steps = [Tour()]
        if job.repeatable is None:
            job.repeatable = self._in_suite or not any(step.acts for step in job.all_steps)
        return job


def _read_once(layer: Keys) -> Keys:
    """The costly values of a layer, as models. Its `{{name}}`s may need a job's secrets, and must wait."""
    settings = {key: value for key, value in layer.items() if key not in (*STEPS, *CREDENTIALS)}
    job = Job.model_validate(settings | {"url": ANY_PAGE})
    values: Keys = {"storageState": job.storage_state} if job.storage_state else {}
    for key in STEPS:
        if isinstance(layer.get(key), list):
            with within(key):
                values[key] = _read_steps(layer[key], {})
    return values


def _read_steps(written: list[Any], lines: dict[str, AnyStep]) -> list[AnyStep]:
    """`lines` remembers command lines, which repeat from job to job."""
    steps = []
    for index, each in enumerate(written):
        if not (isinstance(each, str) and (step := lines.get(each))):
            with within(index):
                step = read_step(each)
            if isinstance(each, str):
                lines[each] = step
        steps.append(step)
    return steps


def _checked(keys: Keys) -> Job:
    """Credentials are filled here, just once: a job is read back many times, and a secret may hold braces."""
    job = Job.model_validate(keys)
    if job.headers:
        with within("headers"):
            job.headers = {name: one_line(filled(value, job.secrets)) for name, value in job.headers.items()}
    if job.cookies:
        with within("cookies"):
            job.cookies = [Cookie(**vars(cookie)) for cookie in filled_plainly(job.cookies, job.secrets)]
    if job.basic_auth:
        with within("basicAuth"):
            job.basic_auth = filled_plainly(job.basic_auth, job.secrets)
    return job


def _listed(steps: Any) -> list[Any]:
    return steps if isinstance(steps, list) else [steps] if steps else []


def _below_base(keys: Keys, base: str | None) -> Keys:
    """Put the job's URL, and its `open /path` steps, below the base and its folder."""
    if not isinstance(keys.get("url"), str):
        return keys
    with within("url"):
        keys = keys | {"url": under(base, keys["url"])}
    if not base or base.count("/") == 2 or below(base, keys["url"]) is None:
        return keys
    for key in STEPS:
        if isinstance(keys.get(key), list):
            with within(key):
                keys[key] = [
                    step.model_copy(update={"url": normalize(under(base, step.url))})
                    if isinstance(step, Open | Tab) and step.url and step.url.startswith("/")
                    else step
                    for step in _read_steps(keys[key], {})
                ]
    return keys
