"""The review page: one HTML file with its style, script and data inside."""

import base64
import hashlib
import json
import os
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from pathlib import Path
from string import Template
from urllib.parse import quote

from farm.model.recording import Media
from farm.model.result import BatchResult
from farm.review.document import Link, details, overview
from farm.review.findings import grouped_findings

_STYLES = ("theme", "frame", "list", "job", "viewer", "stage", "timeline")
# One scope, in this order: a file may use what the files before it define.
_SCRIPTS = (
    "dom", "batch", "approve", "list", "views", "player", "difference", "stage", "timeline",
    "viewer", "job", "keys", "main",
)  # fmt: skip
# Details are stored in blocks that are parsed on demand: a few large elements load faster than many small.
_BLOCK = 100


def write_report(batch: BatchResult, folder: Path) -> Path:
    """Write `folder/index.html`. Files on disk get relative links, so the folder can be moved."""

    @cache
    def folder_link(parent: str) -> str:
        return quote(os.fsencode(Path(os.path.relpath(parent or ".", folder)).as_posix()))

    def link(media: Media) -> str | None:
        if media.path is None:
            return media.url
        parent, name = os.path.split(media.path)
        return f"{folder_link(parent)}/{quote(os.fsencode(name))}"

    page = _render(batch, link, policy=_policy(["file:", "http:", "https:"]))
    folder.mkdir(parents=True, exist_ok=True)
    report = folder / "index.html"
    report.write_text(page, encoding="utf-8")
    return report


def render_page(batch: BatchResult, *, approve_url: str | None = None, home_url: str | None = None) -> str:
    """The page for a server, which sends it with `content_security_policy()`. Files come from `Media.url`.

    With `approve_url`, on the page's own origin, buttons POST `{"jobs": [ids]}` to it.
    """
    return _render(batch, lambda media: media.url, approve_url=approve_url, home_url=home_url)


def content_security_policy(media_origins: Sequence[str] = ()) -> str:
    """The header for `render_page`. `media_origins`: other origins that hold its files."""
    return f"{_policy(media_origins)}; frame-ancestors 'none'"


def _policy(media_origins: Sequence[str]) -> str:
    media = " ".join(["'self'", *media_origins])
    return (
        f"default-src 'none'; script-src {source_hash(_script())}; style-src {source_hash(_style())}; "
        f"img-src data: {media}; media-src blob: {media}; connect-src 'self'; "
        "base-uri 'none'; form-action 'none'"
    )


def _render(
    batch: BatchResult,
    link: Link,
    *,
    policy: str | None = None,
    approve_url: str | None = None,
    home_url: str | None = None,
) -> str:
    groups = grouped_findings(batch)
    jobs = [finding.job for group in groups for finding in group]
    settings = {"approveUrl": approve_url, "homeUrl": home_url, "block": _BLOCK}
    data = [_data("overview", overview(batch, groups) | settings)]
    for start in range(0, len(jobs), _BLOCK):
        block = [job and details(job, link) for job in jobs[start : start + _BLOCK]]
        data.append(_data(f"details-{start // _BLOCK}", block))
    return Template(asset("page.html")).substitute(
        policy=f'<meta http-equiv="Content-Security-Policy" content="{policy}">' if policy else "",
        style=_style(),
        data="\n".join(data),
        script=_script(),
    )


def _data(name: str, value: object) -> str:
    """The only way that a batch's text enters the page. With no `<` in it, it cannot end its element."""
    text = json.dumps(value, separators=(",", ":")).replace("<", "\\u003c")
    return f'<script type="application/json" id="{name}">{text}</script>'


def _style() -> str:
    return "\n".join(asset(f"{name}.css") for name in _STYLES)


def _script() -> str:
    return "\n".join(asset(f"{name}.js") for name in _SCRIPTS)


def source_hash(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"


@cache
def asset(name: str) -> str:
    return (files("farm.review") / "assets" / name).read_text(encoding="utf-8")
