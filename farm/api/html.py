"""The server's own pages, rendered with everything escaped."""

from functools import cache
from importlib.resources import files
from typing import Any

from fastapi import Request
from fastapi.responses import HTMLResponse
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from farm.model.result import Progress
from farm.review.page import asset, source_hash


def wants_page(request: Request) -> bool:
    return "text/html" in request.headers.get("accept", "")


def page(
    request: Request, template: str, status: int = 200, /, *, live: bool = False, **values: Any
) -> HTMLResponse:
    """A `live` page keeps itself up to date."""
    caller = getattr(request.state, "caller", None)
    text = (
        _templates().get_template(template).render(caller=caller, path=request.url.path, live=live, **values)
    )
    return HTMLResponse(text, status, headers={"Content-Security-Policy": _policy()})


def worst(batch: Progress) -> str:
    if not batch.ended:
        return "running"
    return batch.state if batch.state != "finished" else next(iter(batch.shares), "recorded")


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader("farm.api"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    style, script = _inline()
    templates.globals.update(style=Markup(style), script=Markup(script), worst=worst)
    templates.filters["number"] = "{:,}".format
    return templates


@cache
def _inline() -> tuple[str, str]:
    own = files("farm.api") / "templates"
    style = asset("theme.css") + asset("frame.css") + (own / "pages.css").read_text(encoding="utf-8")
    return style, (own / "live.js").read_text(encoding="utf-8")


@cache
def _policy() -> str:
    style, script = map(source_hash, _inline())
    return (
        f"default-src 'none'; style-src {style}; script-src {script}; img-src data:; connect-src 'self'; "
        "base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
    )
