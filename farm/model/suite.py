"""A suite: jobs, times devices, with what they share."""

from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator
from pydantic.alias_generators import to_snake

from farm.model.base import Input
from farm.model.browser import PATHS_ARE_LOCAL, Line
from farm.model.devices import DeviceName
from farm.model.job import Job
from farm.model.moving import below
from farm.model.problems import FieldError, within
from farm.model.steps import BaseStep, Filled
from farm.model.urls import BLANK, glob_matches, normalize, origin, split_credentials

MAX_JOBS = 100_000
MAX_GLOBS = 200


def _job_keys(written: Any) -> Any:
    if isinstance(written, Job):
        return Job.given(written.model_dump(mode="json", exclude_unset=True))
    if isinstance(written, str):
        return {"url": written}
    if not isinstance(written, dict):
        raise ValueError("must be a URL, or a job's keys and values")
    return {key: _plain(value) for key, value in Job.given(written).items()}


def _plain(value: Any) -> Any:
    if isinstance(value, list):
        return [each.model_dump(mode="json") if isinstance(each, BaseStep) else each for each in value]
    return value


def _base(text: str) -> str:
    url = normalize(text)
    if url == BLANK or "?" in url or "#" in url or "{{" in url:
        raise ValueError("a base is a site, or a folder of one, such as https://example.com/app")
    return url.rstrip("/")


# Some of a job's keys, in camelCase. Their values are checked once the layers are merged into a Job.
JobKeys = Annotated[dict[str, Any], BeforeValidator(_job_keys)]
Base = Annotated[str, AfterValidator(_base)]


def without_credentials(data: Any, layer: str) -> Any:
    """Move a `user:password@` in the base URL to the `basicAuth` of a layer of job keys."""
    for key in ("baseUrl", "base_url"):
        if isinstance(data, dict) and isinstance(data.get(key), str):
            with within("baseUrl"):
                url, credentials = split_credentials(data[key])
            if credentials and isinstance(keys := data.get(layer) or {}, dict):
                data = {**data, key: url, layer: {**keys, "basicAuth": credentials}}
    return data


class Sitemap(Input):
    """Pages taken from a sitemap. Also written as just its URL."""

    url: Filled | None = None
    """Where a worker reads it. In a suite on your own disk, `file` names a sitemap there instead."""
    entries: list[str] | None = None
    """Its URLs, where it has been read already."""
    include: list[Filled] = Field(default_factory=list, max_length=MAX_GLOBS)
    """Globs of the paths to keep, such as `/docs/**`. Default: all."""
    exclude: list[Filled] = Field(default_factory=list, max_length=MAX_GLOBS)
    """Globs of the paths to leave out."""

    @classmethod
    def spelled_out(cls, data: Any) -> Any:
        if isinstance(data, dict) and "file" in data:
            raise FieldError(["file"], PATHS_ARE_LOCAL)
        return {"url": data} if isinstance(data, str) else data

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if (self.url is None) == (self.entries is None):
            raise ValueError("give a sitemap either `url` or `file`")
        return self

    def keeps(self, url: str, base: str) -> bool:
        if not self.include and not self.exclude:
            return True
        path = url.removeprefix(origin(url))
        spellings = {url, path, below(base, url) or path}

        def matches(patterns: list[str]) -> bool:
            # `/blog/**` covers `/blog` itself.
            globs = {*patterns, *(each.removesuffix("/**") for each in patterns)}
            return glob_matches(globs, spellings)

        return (not self.include or matches(self.include)) and not matches(self.exclude)


class Suite(Input):
    """Jobs that are recorded and judged together."""

    name: Line | None = Field(default=None, min_length=1, max_length=200)
    """What its baselines are filed under. Default: the file's stem."""
    base_url: Base | None = None
    """What relative URLs start from, and the origin that gets headers, basic auth and cookies."""
    devices: list[DeviceName] = Field(default_factory=list)
    """Each job runs on each of them, unless it names its own device or viewport."""
    defaults: JobKeys = Field(default_factory=dict, repr=False)
    """Job keys that every job starts from."""
    login: JobKeys | None = Field(default=None, repr=False)
    """A job that runs once, unrecorded, before the others. They start with its cookies and storage."""
    sitemap: Sitemap | None = None
    """Adds a job for each of its pages that `jobs` lacks."""
    per_host: int | None = Field(default=None, ge=1, le=10_000)
    """The most jobs that may run at once on one host."""
    jobs: list[JobKeys] = Field(default_factory=list, max_length=MAX_JOBS, repr=False)
    """URLs, or jobs."""

    @classmethod
    def spelled_out(cls, data: Any) -> Any:
        return without_credentials(data, "defaults")

    @classmethod
    def given(cls, data: dict[Any, Any]) -> dict[str, Any]:
        for key in data:
            if key != "name" and to_snake(str(key)) in Job.model_fields:
                remedy = "did you mean `baseUrl`?" if key == "url" else "put it under `defaults`"
                raise FieldError([key], f"is a job's key; {remedy}")
        return super().given(data)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if len(set(self.devices)) < len(self.devices):
            raise FieldError(["devices"], "names a device twice")
        if "name" in self.defaults:
            raise FieldError(["defaults", "name"], "jobs cannot share a name; give it to one of them")
        return self
