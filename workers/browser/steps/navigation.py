"""Steps that change which page, tab or frame is current."""

from farm.model import steps
from farm.model.urls import resolve
from workers.browser import dialogs
from workers.browser.steps.registry import perform
from workers.browser.stop import StepError, StopError
from workers.browser.visit import Visit


async def go(visit: Visit, url: str) -> None:
    tab = visit.tab
    documents = tab.documents
    answer = await tab.send("Page.navigate", {"url": url})
    error = answer.get("errorText")
    if answer.get("isDownload"):
        raise StopError("navigation_failed", f"{url} is a download, not a page")
    if error == "net::ERR_ABORTED":
        raise StopError("navigation_failed", f"{url} did not load: it has no content")
    if "loaderId" in answer:
        await tab.until_document(documents + 1)
    await visit.clock.next_frame()
    await visit.arrive()


@perform.register
async def _open(step: steps.Open, visit: Visit) -> None:
    await go(visit, _absolute(step.url, visit))


@perform.register
async def _history(step: steps.History, visit: Visit) -> None:
    tab = visit.tab
    if step.action == "reload":
        documents = tab.documents
        await tab.send("Page.reload")
        await tab.until_document(documents + 1)
    else:
        history = await tab.send("Page.getNavigationHistory")
        index = history["currentIndex"] + (1 if step.action == "forward" else -1)
        if not 0 <= index < len(history["entries"]) or history["entries"][index]["url"] == "about:blank":
            raise StepError(f"there is no page to go {step.action} to")
        await tab.send("Page.navigateToHistoryEntry", {"entryId": history["entries"][index]["id"]})
    await visit.clock.next_frame()


@perform.register
async def _tab(step: steps.Tab, visit: Visit) -> str | None:
    window = visit.window
    if step.do == "list":
        return "\n".join(
            f"{'*' if tab is visit.tab else ' '} t{tab.number} {tab.url}" for tab in window.open_tabs
        )
    if step.do == "new":
        url = step.url and _absolute(step.url, visit)
        await window.new_tab()
        if url:
            await go(visit, url)
        return None
    number = step.tab or visit.tab.number

    async def opened() -> bool:
        return len(window.tabs) >= number

    await visit.need(step, opened, f"there is no tab t{number}")
    tab = window.tabs[number - 1]
    if step.do == "switch":
        if tab.closed:
            raise StepError(f"tab t{number} has closed")
        await window.switch(tab)
    elif window.open_tabs == [tab]:
        raise StepError("the last tab cannot be closed")
    elif not tab.closed:
        await visit.clock.catch_up(tab)
        await window.chromium.pipe.send("Target.closeTarget", {"targetId": tab.target})
        await tab.until_closed()
    return None


@perform.register
async def _frame(step: steps.Frame, visit: Visit) -> None:
    if step.selector is None:
        visit.tab.frame = None
        return
    element = await visit.element(step, step.selector, visible=False)
    if not await element.evaluate("element => 'contentWindow' in element"):
        raise StepError("the element is not an iframe")
    visit.tab.frame = element.content_frame


@perform.register
async def _dialog(step: steps.Dialog, visit: Visit) -> str:
    state = visit.window.dialogs
    if state.open:
        tab, event = state.open
        await dialogs.answer(tab, event, step)
        return str(event["message"])
    state.planned = step

    async def answered() -> bool:
        return state.answered is not None

    try:
        await visit.need(step, answered, "no dialog had opened")
        return state.answered or ""
    finally:
        state.planned = state.answered = None


def _absolute(url: str, visit: Visit) -> str:
    try:
        return resolve(url, visit.tab.url)
    except ValueError as error:
        raise StepError(str(error)) from None
