"""Steps that wait for something, or insist on it."""

from collections.abc import Awaitable, Callable

from playwright.async_api import Locator

from farm.model import steps
from farm.model.urls import url_matches
from workers.browser.steps.reading import run_script
from workers.browser.steps.registry import perform
from workers.browser.visit import Visit

NETWORK_IDLE_SECONDS = 0.5

Probe = Callable[[], Awaitable[object]]


async def _is(matches: Locator, state: str) -> bool:
    count = await (matches if state in ("attached", "detached") else matches.filter(visible=True)).count()
    return (count > 0) == (state in ("visible", "attached"))


@perform.register
async def _wait(step: steps.Wait, visit: Visit) -> None:
    clock, busy_at = visit.clock, visit.clock.now()

    async def probe() -> object:
        nonlocal busy_at
        tab = visit.tab
        if step.text is not None:
            return await _is(visit.scope.get_by_text(step.text), step.state)
        if step.selector is not None:
            return await _is(await visit.all(step.selector), step.state)
        if step.url is not None:
            return url_matches(step.url, tab.url)
        if step.load == "networkidle":
            # Streams and polls never end, so they do not count.
            if tab.traffic.awaited() or tab.traffic.last_ended > busy_at:
                busy_at = clock.now()
            return clock.now() - busy_at >= NETWORK_IDLE_SECONDS
        if step.load is not None:
            return not tab.loading or (tab.parsed and step.load == "domcontentloaded")
        return await run_script(visit, step, step.fn or "", truth=True)

    if step.text is not None or step.selector is not None:
        await visit.need(step, probe, f"it was still not {step.state}")
    elif step.url is not None:
        await visit.need(step, probe, lambda: f"the URL was still {visit.tab.url}")
    elif step.load or step.fn is not None:
        await visit.need(step, probe, "the page was still loading" if step.load else "it was still not true")
    else:
        await clock.hold(step.ms)


@perform.register
async def _expect(step: steps.Expect, visit: Visit) -> None:
    value, seen = step.value or "", "it was not so"

    async def probe() -> bool:
        nonlocal seen
        if step.what == "url":
            seen = f"the URL was {visit.tab.url}"
            return url_matches(value, visit.tab.url)
        if step.what == "title":
            title = await visit.tab.page.title()
            seen = f'the title was "{title}"'
            return value in title
        if step.selector is None:
            seen = "the page did not show that text"
            return await _is(visit.scope.get_by_text(value), "visible")
        matches = await visit.all(step.selector)
        if step.what == "count":
            count = await matches.count()
            seen = f"there were {count}"
            return count == step.count
        if step.what == "text":
            texts = await matches.filter(visible=True).all_inner_texts()
            seen = f'its text was "{texts[0]}"' if texts else "no visible element matched"
            return await _is(matches.filter(has_text=value), "visible")
        seen = f"it was not {step.what}"
        return await _is(matches, step.what)

    await visit.need(step, probe, lambda: seen)
