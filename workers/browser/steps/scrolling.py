"""Steps that scroll, the tour among them."""

from farm.model import steps
from workers.browser import scripts
from workers.browser.steps.registry import perform
from workers.browser.steps.stills import checkpoint
from workers.browser.visit import Visit

DIRECTIONS = {"up": (0, -1), "down": (0, 1), "left": (-1, 0), "right": (1, 0)}
# Stops overlap, so that a sticky header hides nothing from all of them.
PAGES_A_STOP = 0.8
# A stop is held long enough to see, and then until the picture has been still for a while.
STOP_MS, STILL_MS, SETTLE_MS = 500, 250, 2000


async def _scroll_page(visit: Visit, motion: object) -> bool:
    return bool(await visit.evaluate(f"motion => ({scripts.source('scroll')})(null, motion)", motion))


@perform.register
async def _scroll(step: steps.Scroll, visit: Visit) -> None:
    across, down = DIRECTIONS[step.direction]
    motion = {"dx": across * step.pixels, "dy": down * step.pixels, "ms": step.ms}
    if step.selector:
        moved = await (await visit.element(step, step.selector)).evaluate(scripts.source("scroll"), motion)
    else:
        moved = await _scroll_page(visit, motion)
    if step.pixels and not moved:
        visit.window.journal.warn(
            f"Step {visit.window.journal.step} found nothing to scroll {step.direction}."
        )
    await visit.clock.hold(step.ms)


@perform.register
async def _into_view(step: steps.ScrollIntoView, visit: Visit) -> None:
    element = await visit.element(step, step.selector)
    await element.evaluate(
        "element => void element.scrollIntoView({block: 'center', inline: 'nearest', behavior: 'instant'})"
    )


@perform.register
async def _tour(step: steps.Tour, visit: Visit) -> None:
    clock = visit.clock

    async def still() -> bool:
        quiet = (clock.frame - visit.recorder.changed_at) / clock.fps * 1000 >= STILL_MS
        return quiet and not visit.tab.traffic.awaited()

    restless = False
    for stop in range(1, step.max_stops + 1):
        await clock.hold(STOP_MS)
        # A page that never rests is waited for once, not at every stop.
        restless = not await clock.until(still, 0 if restless else SETTLE_MS)
        await visit.arrive()
        await checkpoint(visit, f"tour-{stop}")
        if not await _scroll_page(visit, {"pages": PAGES_A_STOP, "dry": stop == step.max_stops}):
            return
    visit.window.journal.warn(
        f"The tour ended at its cap of {step.max_stops} stops, above the bottom of the page."
    )
