"""The pages for people."""

from fastapi import APIRouter, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse

from farm.api.access import needs
from farm.api.html import page
from farm.api.routes.batches import Cursor
from farm.api.routes.files import add_links
from farm.api.services import Farm
from farm.model.links import review_path
from farm.review import content_security_policy, render_page

router = APIRouter(include_in_schema=False, dependencies=[needs("read")])

ROWS = 30


@router.get("/")
def batches(request: Request, farm: Farm, before: Cursor = None) -> Response:
    recent = farm.operations.batches(ROWS, before)
    return page(request, "batches.html", live=True, page=recent, load=farm.operations.load())


@router.get("/batches/{id}")
def review(request: Request, farm: Farm, id: str, now: bool = False) -> Response:
    progress = farm.operations.progress(id)
    if progress.batch != id:
        return RedirectResponse(f"{review_path(progress.batch)}?now=true#job={id}", 303)
    if not (progress.ended or now):
        return page(request, "running.html", live=True, batch=progress)
    batch = add_links(request, farm.operations.status(id), "stable", base="")
    approve_url = f"/v1/batches/{id}/approve" if request.state.caller.allows("write") else None
    text = render_page(batch, approve_url=approve_url, home_url="/")
    return HTMLResponse(text, headers={"Content-Security-Policy": content_security_policy()})


@router.get("/deliveries")
def deliveries(request: Request, farm: Farm) -> Response:
    return page(request, "deliveries.html", live=True, deliveries=farm.intake.log.recent(None, 100))
