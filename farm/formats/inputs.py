"""Turn what a user names on the command line, or sends in a request, into a checked submission."""

import os
import re
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path, PurePosixPath
from typing import Any

from farm.formats.documents import check_shape, parse_json, parse_yaml
from farm.formats.files import decoded, read_file, read_stream
from farm.formats.local import Disk, without_editor_keys
from farm.formats.recorder import is_recording, recorded_job
from farm.formats.sitemap import GZIP, is_markup, sitemap_pages
from farm.formats.url_list import read_url_list
from farm.model.job import Job
from farm.model.layers import Keys, Layers
from farm.model.plan import plan
from farm.model.problems import reported, unknown
from farm.model.submission import Submission
from farm.model.suite import Suite
from farm.model.urls import is_absolute

Source = str | Path | Job | Mapping[str, Any]

# `job` is no key, but whoever wrote it meant a suite and should be told of `jobs`.
SUITE_KEYS = {"job", "jobs", "sitemap", "defaults", "devices", "login", "baseUrl", "base_url"}
SITEMAP_URL = re.compile(r"[^?#]*[^/?#]/[^?#]*(?:\.xml(?:\.gz)?|sitemap[\w-]*\.txt)(?:\?.*)?", re.I)
YAML_START = re.compile(rb"(?:\xef\xbb\xbf)?(?:[ \t]*(?:#[^\r\n]*)?\r?\n)*(?:---|- |[\w$-]+:(?:\s|$))")
JSON_START = re.compile(rb"(?:\xef\xbb\xbf)?\s*(?:\{|\[\s*[\"{\]])")


def read_inputs(
    inputs: Sequence[Source],
    *,
    overrides: Mapping[str, Any] | None = None,
    base_url: str | None = None,
    against: str | None = None,
    baseline: str | None = None,
    gate: bool = False,
    name: str | None = None,
    include: Sequence[str] = (),
    exclude: Sequence[str] = (),
    per_host: int | None = None,
) -> Submission:
    """Read URLs, jobs, suites, lists, sitemaps, recordings and `-`, on the submitter's own machine.

    `name`, `include`, `exclude` and `per_host` win over a suite's own. Raises InputError.
    """
    with reported():
        flags = Disk(Path()).job(dict(overrides or {}))
        options = {"baseUrl": base_url, "against": against, "baseline": baseline, "gate": gate}
        empty = Submission.model_validate({"overrides": flags, **options})
        Layers({}, empty.overrides, in_suite=False).check()
    parts = []
    for source in inputs:
        with reported(_label(source)):
            parts.append(_read(source))
    with reported():
        suite = _joined(parts)
        if name or per_host:
            suite = (suite or Suite(jobs=parts)).model_copy()
            extra = Suite.model_validate({"name": name, "perHost": per_host})
            suite.name, suite.per_host = extra.name or suite.name, extra.per_host or suite.per_host
        if include or exclude:
            if not suite or not suite.sitemap:
                raise ValueError("--include and --exclude choose among a sitemap's pages, and none is given")
            suite.sitemap.include = list(include) or suite.sitemap.include
            suite.sitemap.exclude += exclude
    if not suite and len(parts) > 1:
        for source, part in zip(inputs, parts, strict=True):
            with reported(_label(source)):
                plan(empty.model_copy(update={"jobs": [part]}))
    submission = empty.model_copy(update={"suite": suite} if suite else {"jobs": parts})
    with reported(_label(inputs[0]) if len(inputs) == 1 else None):
        plan(submission)
    return submission


def from_document(data: Any) -> Submission:
    """Read a request's body: a job, a suite, a recording or a submission. Raises InputError.

    Neither `${VAR}` nor a path is resolved, since they would be the server's.
    """
    with reported():
        check_shape(data)
        if isinstance(data, dict) and data.keys() & {"formatVersion", "suite"}:
            submission = Submission.model_validate(data)
        else:
            part = _part(data, disk=None)
            submission = Submission(suite=part) if isinstance(part, Suite) else Submission(jobs=[part])
    plan(submission)
    return submission


def _label(source: Source) -> str | None:
    """What messages call an input. A URL may hold a password, so it is not repeated."""
    if source == "-":
        return "standard input"
    return str(source) if isinstance(source, Path) or (isinstance(source, str) and _exists(source)) else None


def _exists(text: str) -> bool:
    return os.path.exists(text) and not os.path.isdir(text)  # noqa: PTH110, PTH112 (pathlib raises for a long URL)


def _read(source: Source) -> Suite | Keys:
    if isinstance(source, Job):
        return Submission(jobs=[source]).jobs[0]
    if isinstance(source, Mapping):
        return _part(dict(source), Disk(Path()))
    if source == "-":
        return _parsed(read_stream(sys.stdin.buffer), Path("stdin"))
    if isinstance(source, Path) or _exists(source):
        return _parsed(read_file(Path(source)), Path(source))
    if not is_absolute(source):
        raise ValueError(_neither(source))
    if SITEMAP_URL.fullmatch(source):
        return Suite(name=_stem(PurePosixPath(source.partition("?")[0])), sitemap=source)
    return {"url": source}


def _neither(text: str) -> str:
    path = Path(text)
    if os.path.isdir(text):  # noqa: PTH112
        return f"{text} is a folder; name the files in it, or serve it and give its URL"
    try:
        near = unknown("file", path.name, os.listdir(path.parent)).partition("; ")[2]  # noqa: PTH208
    except (OSError, ValueError):
        near = ""
    return f"{text[:200]!r} is neither a file nor a URL; " + (
        near if near.endswith("?") else "a URL is written like https://example.com/page"
    )


def _parsed(data: bytes, path: Path) -> Suite | Keys:
    suffix = path.suffix.lower()
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise ValueError("a workbook or an archive cannot be read; save the sheet as CSV UTF-8")
    if data.startswith(GZIP) or is_markup(data):
        return Suite(name=_stem(path), sitemap={"entries": sitemap_pages(data, path.parent)})
    named = suffix in (".yaml", ".yml", ".txt", ".csv", ".tsv")
    if suffix == ".json" or (not named and JSON_START.match(data)):
        document = parse_json(decoded(data))
    elif suffix in (".yaml", ".yml") or (not named and YAML_START.match(data)):
        document = parse_yaml(decoded(data))
    else:
        # A list is data, often someone else's, so it gets no `${VAR}`.
        return Suite(name=_stem(path), jobs=read_url_list(data, table=suffix in (".csv", ".tsv")))
    part = _part(document, Disk(path.parent))
    if isinstance(part, Suite) and not part.name:
        part.name = _stem(path)
    return part


def _part(data: Any, disk: Disk | None) -> Suite | Keys:
    """A suite, or a lone job's keys."""
    data = {"jobs": data} if isinstance(data, list) else without_editor_keys(data)
    if not isinstance(data, dict) or not data:
        raise ValueError("it has no job: write one as `url: https://example.com`, or a suite with `jobs`")
    if is_recording(data):
        data = recorded_job(data)
    elif "jobs" in data or ("url" not in data and data.keys() & SUITE_KEYS):
        return Suite.model_validate(disk.suite(data) if disk else data)
    return Job.given(disk.job(data) if disk else data)


def _stem(path: PurePosixPath | Path) -> str:
    return " ".join(PurePosixPath(path.name.removesuffix(".gz")).stem.split())[:200] or "urls"


def _joined(parts: list[Suite | Keys]) -> Suite | None:
    """Lists and a sitemap join with other inputs into one suite. None: all are lone jobs."""
    suites = [part for part in parts if isinstance(part, Suite)]
    if len(parts) == 1 or not suites:
        return suites[0] if suites else None
    sitemaps = [suite.sitemap for suite in suites if suite.sitemap]
    if len(sitemaps) > 1 or any(suite.model_fields_set - {"name", "jobs", "sitemap"} for suite in suites):
        raise ValueError(
            "a batch takes one sitemap, and a suite with its own settings alone; run each by itself"
        )
    jobs: dict[str, Keys] = {}
    for part in parts:
        for keys in part.jobs if isinstance(part, Suite) else [part]:
            jobs.setdefault(repr(keys), keys)
    name = "+".join(sorted({suite.name for suite in suites if suite.name}))[:200]
    return Suite(name=name or None, jobs=list(jobs.values()), sitemap=sitemaps[0] if sitemaps else None)
