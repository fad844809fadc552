"""Expand a submission into the jobs that will run, each with everything settled."""

import base64
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from farm.model.base import Report
from farm.model.browser import Cookie, StorageState
from farm.model.devices import DESKTOP
from farm.model.job import Job
from farm.model.layers import Keys, Layers, has_credentials
from farm.model.load import Load
from farm.model.moving import Move, below, site
from farm.model.problems import FieldError, reported, shown, within
from farm.model.submission import Submission
from farm.model.suite import Sitemap, Suite
from farm.model.urls import BLANK, is_absolute, normalize, origin, split_credentials, under


class PlannedJob(Report):
    job: Job
    """With clock, repeatable, device, defaults and the tour settled."""
    name: str
    identity: str
    """What its baseline is filed under, within the suite."""
    origin: str
    """The one that gets headers, basic auth and cookies."""
    base: str = ""
    """The deploy that it belongs to. Default: `origin`."""


@dataclass
class Plan:
    jobs: list[PlannedJob]
    login: PlannedJob | None = None
    sitemaps: list[Sitemap] = field(default_factory=list)
    """Still to be read, each from its absolute `url`."""
    per_host: int | None = None
    warnings: list[str] = field(default_factory=list)


def plan(submission: Submission) -> Plan:
    """Raises InputError."""
    with reported():
        planned = _Planner(submission).plan() if submission.suite else _plan_lone(submission)
        if not planned.jobs and not planned.sitemaps:
            raise ValueError("there is nothing to record: give at least one URL or job")
        return planned


def plan_urls(submission: Submission, sitemap: Sitemap, urls: list[str]) -> list[PlannedJob]:
    """The jobs for a sitemap's entries, less those that the suite has already. Raises InputError."""
    with reported():
        planner = _Planner(submission)
        planner.listed()
        return planner.from_sitemap(sitemap, urls)


def sitemap_headers(submission: Submission, url: str, login: StorageState | None = None) -> dict[str, str]:
    """The headers, basic auth and cookies that one of the suite's jobs would send to this URL."""
    with reported():
        planner = _Planner(submission)
        job = planner.move.job(planner.layers.errand({"url": url}, None))
    target = origin(planner.move.target)
    state = job.storage_state or login
    cookies = [*(Cookie.model_construct(**each) for each in (state.cookies if state else ())), *job.cookies]
    sent = "; ".join(f"{c.name}={c.value}".removeprefix("=") for c in cookies if c.goes_to(url, target))
    headers = {"Cookie": sent} if sent else {}
    if origin(url) not in (target, *job.auth_origins):
        return headers
    if auth := job.basic_auth:
        token = base64.b64encode(f"{auth.username}:{auth.password}".encode()).decode()
        headers["Authorization"] = f"Basic {token}"
    return {**headers, **job.headers}


def moved(planned: PlannedJob, base_url: str) -> PlannedJob:
    """The same job, with the same identity, on another deploy. Raises InputError."""
    with reported():
        move = Move(planned.base or planned.origin, normalize(base_url).rstrip("/"))
    target = origin(move.url(planned.origin))
    return planned.model_copy(update={"job": move.job(planned.job), "origin": target, "base": move.target})


def _plan_lone(submission: Submission) -> Plan:
    layers = Layers({}, submission.overrides, in_suite=False)
    load = Load(layers.shared)
    for keys in submission.jobs:
        load.add(keys, 1)
    seen: Counter[str] = Counter()
    jobs = []
    for index, keys in enumerate(submission.jobs):
        with within(*(("jobs", index) if len(submission.jobs) > 1 else ())):
            job = layers.job(keys, submission.base_url)
        move = Move(origin(job.url), submission.base_url or origin(job.url))
        planned = _planned(move.job(job), move.target, origin(move.target))
        planned.name = job.name or planned.job.url.partition("://")[2].removesuffix("/") or BLANK
        # Recording one page several times is a fair wish where there is no baseline to mix up.
        seen[planned.identity] += 1
        if seen[planned.identity] > 1:
            planned.identity += f" ({seen[planned.identity]})"
        jobs.append(planned)
    return Plan(jobs)


class _Planner:
    def __init__(self, submission: Submission) -> None:
        self.suite = suite = submission.suite or Suite()
        self.layers = Layers(suite.defaults, submission.overrides, in_suite=True)
        self.pages = [*suite.jobs, *([suite.login] if suite.login else [])]
        if "url" in suite.defaults:
            self.pages.append({"url": suite.defaults["url"]})
        if sitemap := suite.sitemap:
            self.pages += [{"url": url} for url in ([sitemap.url] if sitemap.url else sitemap.entries or [])]
        source = suite.base_url or _commonest_origin(self.pages) or submission.base_url or ""
        self.move = Move(source, submission.base_url or source)
        # Relative URLs need a base that somebody stated.
        self.base = source if suite.base_url or submission.base_url else None
        self.owners: dict[str, int | None] = {}
        self.warnings: list[str] = []
        self.layers.check()
        self.load = Load(self.layers.shared)

    def plan(self) -> Plan:
        self._check_credentials()
        planned = Plan(self.listed(), per_host=self.suite.per_host, warnings=self.warnings)
        if self.suite.login is not None:
            with within("login"):
                job = self.layers.errand(self.suite.login, self.base)
                planned.login = self._placed(job, self.suite.login)
                planned.login.name = planned.login.identity = "login"
        if (sitemap := self.suite.sitemap) and sitemap.url:
            with within("sitemap", "url"):
                url = self.move.url(normalize(under(self.base, sitemap.url)))
            with within("defaults"):
                # A fault in them must show now, not once the sitemap has been read.
                self._expanded({"url": url})
            planned.sitemaps.append(sitemap.model_copy(update={"url": url}))
        elif sitemap:
            planned.jobs += self.from_sitemap(sitemap, sitemap.entries or [])
        elsewhere = Counter(origin(each.job.url) for each in planned.jobs)
        del elsewhere[origin(self.move.target)]
        if elsewhere and self.move.source != self.move.target:
            self.warnings.append(
                f"{elsewhere.total()} jobs are not on {self.move.source}, so --base-url did not move them: "
                + ", ".join(name for name, _ in elsewhere.most_common(3))
            )
        return planned

    def listed(self) -> list[PlannedJob]:
        for keys in self.suite.jobs:
            self.load.add(keys, len(self.layers.devices(keys, self.suite.devices)))
        jobs = []
        for index, keys in enumerate(self.suite.jobs):
            with within("jobs", index):
                for planned in self._expanded(keys):
                    if (first := self.owners.setdefault(planned.identity, index)) != index:
                        raise ValueError(
                            f"jobs[{first}] is also {shown(planned.identity)}, and they would share a "
                            "baseline; give one of them another `name`"
                        )
                    jobs.append(planned)
        return jobs

    def from_sitemap(self, sitemap: Sitemap, entries: list[str]) -> list[PlannedJob]:
        back = Move(self.move.target, self.move.source)
        urls = []
        for index, entry in enumerate(entries):
            with within("sitemap", "entries", index):
                # An entry is a page's address and nothing more: it brings no credentials and takes no secret.
                url, _ = split_credentials(under(self.base, entry).replace("{{", "%7B%7B"))
                # A deploy's own sitemap may name that deploy, and identities come from the suite's base.
                urls.append(back.url(url) if below(back.source, url) is not None else url)
        source = self.move.source
        sites = Counter(map(site, urls))
        if urls and site(source) not in sites:
            # A preview's sitemap often names production.
            source = _commonest_origin({"url": url} for url in urls) or source
            folder = self.move.source.removeprefix(origin(self.move.source))
            if all(below(source + folder, url) is not None for url in urls if origin(url) == source):
                source += folder
        move = Move(source, self.move.source)
        wanted = [url for url in map(move.url, urls) if sitemap.keeps(url, self.move.source)]
        self.load.add({}, len(wanted) * len(self.layers.devices({}, self.suite.devices)))
        jobs = []
        for url in wanted:
            for planned in self._expanded({"url": url}):
                if planned.identity not in self.owners:
                    self.owners[planned.identity] = None
                    jobs.append(planned)
        if not self.owners:
            reason = (
                f"`include` and `exclude` leave none of its {len(urls)} URLs" if urls else "it has no URLs"
            )
            raise FieldError(["sitemap"], reason)
        return jobs

    def _expanded(self, keys: Keys) -> list[PlannedJob]:
        devices = self.layers.devices(keys, self.suite.devices)
        return [self._placed(self.layers.job(keys, self.base, device), keys) for device in devices]

    def _placed(self, job: Job, keys: Keys) -> PlannedJob:
        job = self.move.job(job)
        trusted = origin(self.move.target)
        if has_credentials(keys) and origin(job.url) != trusted:
            # Credentials that a job brings are for its own site, which must not get the suite's.
            job = self.layers.with_only_own_credentials(job, keys)
            trusted = origin(job.url)
        return _planned(job, self.move.target, trusted)

    def _check_credentials(self) -> None:
        if not self.base and has_credentials(self.layers.shared):
            origins = {_commonest_origin([keys]) for keys in self.pages if not has_credentials(keys)}
            if len(origins - {None}) > 1:
                raise ValueError(
                    "the jobs are on several sites, and headers, cookies and basic auth go to only one; "
                    "name it with `baseUrl` or --base-url"
                )


def _planned(job: Job, base: str, trusted: str) -> PlannedJob:
    name = job.name or _path(job.url, base)
    identity = name if job.device in (None, DESKTOP) else f"{name} [{job.device}]"
    return PlannedJob(job=job, name=name, identity=identity, origin=trusted, base=base)


def _path(url: str, base: str) -> str:
    """Path and query, with the host only when it is not the base's."""
    rest = below(base, url)
    if rest is None and site(url) == site(base):
        rest = url.removeprefix(origin(url))
    return url.partition("://")[2] or url if rest is None else "/" + rest.removeprefix("/")


def _commonest_origin(pages: Iterable[Keys]) -> str | None:
    """Bad URLs are passed over here, to be refused where their field is known."""
    origins: Counter[str] = Counter()
    for keys in pages:
        if isinstance(url := keys.get("url"), str) and is_absolute(url.strip()):
            try:
                origins[origin(split_credentials(url)[0])] += 1
            except ValueError:
                continue
    return max(origins, key=origins.__getitem__, default=None)
