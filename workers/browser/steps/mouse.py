"""Steps that use the mouse."""

import asyncio

from farm.model import steps
from farm.model.targets import Target
from workers.browser import scripts
from workers.browser.cdp import Message
from workers.browser.steps.registry import perform
from workers.browser.stop import StepError
from workers.browser.visit import Visit
from workers.media.pointer import Pointer

BUTTON_BITS = {"left": 1, "right": 2, "middle": 4}
MODIFIER_BITS = {"Alt": 1, "Control": 2, "Meta": 4, "Shift": 8}
DRAG_EVENTS = {"mouseMoved": ("dragEnter", "dragOver"), "mouseReleased": ("drop",)}
# Drag libraries want to see the pointer travel.
DRAG_MOVES = 8


def send(visit: Visit, type: str, **more: object) -> asyncio.Future[Message]:
    tab, (x, y) = visit.tab, visit.mouse
    screen = tab.screen
    if visit.show_pointer:
        across, down = x * tab.zoom / screen.width, y * tab.zoom / screen.height
        pointer = Pointer(across, down, 1 / screen.width, pressed=type == "mousePressed")
        visit.recorder.point(tab.number, visit.clock.upcoming, pointer)
    if tab.dragged and type in DRAG_EVENTS:
        # Unlike mouse events, these are not scaled down on their way to the page.
        drag = {"x": x, "y": y, "data": tab.dragged}
        if type == "mouseReleased":
            tab.dragged = None
        return [tab.send("Input.dispatchDragEvent", drag | {"type": it}) for it in DRAG_EVENTS[type]][-1]
    if type == "mousePressed":
        tab.send("Input.setInterceptDrags", {"enabled": True})
    event = {
        "type": type,
        "x": x * screen.scale,
        "y": y * screen.scale,
        "button": min(visit.buttons, default="none"),
        "buttons": sum(BUTTON_BITS[button] for button in visit.buttons),
        "modifiers": sum(
            bit for name, bit in MODIFIER_BITS.items() if any(key.startswith(name) for key in visit.keys)
        ),
    }
    return tab.send("Input.dispatchMouseEvent", event | more)


async def move(visit: Visit, x: float, y: float) -> None:
    visit.mouse = (x, y)
    await visit.clock.deliver(visit.tab, send(visit, "mouseMoved"))


async def press(visit: Visit, button: str, down: bool, count: int = 1) -> None:
    (visit.buttons.add if down else visit.buttons.discard)(button)
    await send(visit, "mousePressed" if down else "mouseReleased", button=button, clickCount=count)


async def aim(
    visit: Visit, step: steps.BaseStep, target: Target, enabled: bool = True
) -> tuple[float, float]:
    """Bring an element on screen and uncovered, and give a point on it."""
    element = await visit.element(step, target)
    problem = ""

    async def probe() -> tuple[float, float] | None:
        nonlocal problem
        spot = await visit.inspect(element, scripts.source("aim"), {"enabled": enabled})
        if problem := spot.get("problem", "") if spot else "has gone":
            return None
        screen = visit.tab.screen
        if not (visit.tab.frame or screen.mobile):
            return spot["x"], spot["y"]
        # An iframe has its own coordinates, and a phone zooms out of a wide page.
        box = await element.bounding_box()
        zoom = visit.tab.zoom = (await visit.tab.send("Page.getLayoutMetrics"))["cssVisualViewport"]["scale"]
        if box:
            x, y = box["x"] + spot["x"] - spot["left"], box["y"] + spot["y"] - spot["top"]
            if 0 <= x * zoom < screen.width and 0 <= y * zoom < screen.height:
                return x, y
        problem = "is off screen"
        await element.evaluate(
            "element => void element.scrollIntoView({block: 'center', behavior: 'instant'})"
        )
        return None

    return await visit.need(step, probe, lambda: f"the element {problem}")


async def click(visit: Visit, point: tuple[float, float], button: str = "left", times: int = 1) -> None:
    await move(visit, *point)
    for count in range(1, times + 1):
        await press(visit, button, True, count)
        await press(visit, button, False, count)


@perform.register
async def _click(step: steps.Click, visit: Visit) -> None:
    await click(
        visit, await aim(visit, step, step.selector), step.button, 2 if step.action == "dblclick" else 1
    )


@perform.register
async def _check(step: steps.Check, visit: Visit) -> None:
    wanted = step.action == "check"
    element = await visit.element(step, step.selector)
    if await element.is_checked() == wanted:
        return
    documents = visit.tab.documents
    await click(visit, await aim(visit, step, step.selector))

    async def changed() -> bool:
        gone = visit.tab.documents != documents or not await element.count()
        return gone or await element.is_checked() == wanted

    await visit.need(step, changed, f"a click did not {step.action} it")


@perform.register
async def _hover(step: steps.Hover, visit: Visit) -> None:
    await move(visit, *await aim(visit, step, step.selector, enabled=False))


@perform.register
async def _drag(step: steps.Drag, visit: Visit) -> None:
    await visit.element(step, step.to)
    x, y = await aim(visit, step, step.selector)
    await move(visit, x, y)
    await press(visit, "left", True)
    try:
        await move(visit, x + 6, y + 6)
        end_x, end_y = await aim(visit, step, step.to, enabled=False)
        for part in range(1, DRAG_MOVES + 1):
            await visit.clock.next_frame()
            await move(visit, x + (end_x - x) * part / DRAG_MOVES, y + (end_y - y) * part / DRAG_MOVES)
        await visit.clock.next_frame()
    except StepError:
        await press(visit, "left", False)
        raise
    await press(visit, "left", False)


@perform.register
async def _move(step: steps.MouseMove, visit: Visit) -> None:
    await move(visit, step.x, step.y)


@perform.register
async def _button(step: steps.MouseButton, visit: Visit) -> None:
    await press(visit, step.button, step.action == "mouseDown")


@perform.register
async def _wheel(step: steps.MouseWheel, visit: Visit) -> None:
    await visit.clock.drawing(visit.tab, send(visit, "mouseWheel", deltaX=step.dx, deltaY=step.dy))
    await visit.clock.next_frame()
