"""Steps that keep a picture, name a chapter or start and stop a take."""

import pybase64

from farm.model import steps
from farm.model.browser import MAX_PIXELS_A_SIDE, Size
from workers.browser.steps.registry import perform
from workers.browser.visit import Visit
from workers.media.shelf import slug

# A taller picture needs more memory than a slot has to spare.
TALLEST_SCREENSHOT = 2 * MAX_PIXELS_A_SIDE


def _facts(visit: Visit) -> dict[str, object]:
    return {"tab": visit.tab.number, "step": visit.window.journal.step, "at_seconds": visit.clock.now()}


async def checkpoint(visit: Visit, name: str) -> None:
    png = await visit.clock.checkpoint(visit.tab)
    visit.recorder.keep("checkpoint", f"checkpoint-{slug(name)}", png, name=name, **_facts(visit))
    await visit.after_checkpoint(name)


async def start_take(visit: Visit, size: Size | None) -> None:
    await stop_take(visit)
    size = size or visit.job.size
    visit.recorder.start((size.width, size.height) if size else None)
    if visit.tab.documents:
        visit.recorder.want(visit.tab.number, visit.clock.upcoming)
    await visit.clock.roll()


async def stop_take(visit: Visit) -> None:
    if visit.recorder.take:
        end = visit.clock.frame
        await visit.clock.cut()
        if not visit.recorder.take.reels:
            visit.recorder.want(visit.tab.number, end)
        visit.recorder.stop(end)


@perform.register
async def _checkpoint(step: steps.Checkpoint, visit: Visit) -> None:
    await checkpoint(visit, step.name)


@perform.register
async def _screenshot(step: steps.Screenshot, visit: Visit) -> str:
    tab = visit.tab
    if step.selector or step.full:
        box = await (await visit.element(step, step.selector)).bounding_box() if step.selector else None
        metrics = await tab.send("Page.getLayoutMetrics")
        area, view = metrics["cssContentSize"], metrics["cssVisualViewport"]
        if box:
            area = {**box, "x": box["x"] + view["pageX"], "y": box["y"] + view["pageY"]}
        tallest = TALLEST_SCREENSHOT // tab.screen.scale
        if area["height"] > tallest:
            visit.window.journal.warn(f"A screenshot was cut at its limit of {TALLEST_SCREENSHOT} pixels.")
        clip = area | {
            "width": min(area["width"], tallest),
            "height": min(area["height"], tallest),
            "scale": 1,
        }
        png = pybase64.b64decode((await visit.clock.screenshot(tab, clip))["data"])
    else:
        png = await visit.clock.checkpoint(tab)
    number = 1 + sum(media.kind == "screenshot" for media in visit.recorder.shelf.media)
    id = f"screenshot-{slug(step.name or '') or number}"
    return visit.recorder.keep("screenshot", id, png, name=step.name, **_facts(visit)).id


@perform.register
async def _mark(step: steps.Mark, visit: Visit) -> None:
    visit.recorder.chapter(visit.clock.frame, step.label, named=True)


@perform.register
async def _record(step: steps.Record, visit: Visit) -> None:
    await (start_take(visit, step.size) if step.do == "start" else stop_take(visit))
