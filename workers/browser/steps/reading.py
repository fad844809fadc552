"""Steps that print something of the page."""

import json
import re
from typing import Any

from farm.model import steps
from workers.browser import scripts
from workers.browser.steps.registry import perform
from workers.browser.stop import StepError
from workers.browser.visit import Visit

INTERACTIVE = re.compile(
    r"- '?(?:button|link|textbox|searchbox|checkbox|radio|combobox|listbox|option|menuitem\w*"
    r"|slider|spinbutton|switch|tab|treeitem)\b.*\[ref=|- .*\[cursor=pointer\]"
)


async def run_script(visit: Visit, step: steps.BaseStep, script: str, truth: bool = False) -> Any:
    """The script's value as text or, with `truth`, whether it is truthy. An error is then a no."""
    outcome = await visit.evaluate(scripts.source("evaluate"), {"script": script, "truth": truth})

    async def settled() -> Any:
        found = await visit.evaluate(scripts.source("evaluate"), {"script": None})
        return None if "pending" in found else found

    if "pending" in outcome:
        outcome = await visit.need(step, settled, "its promise was still pending")
    if "error" in outcome and not (truth and not outcome["error"].startswith("SyntaxError")):
        raise StepError(outcome["error"])
    return outcome.get("value")


@perform.register
async def _eval(step: steps.Eval, visit: Visit) -> str | None:
    value = await run_script(visit, step, step.script)
    return None if value is None else str(value)


@perform.register
async def _snapshot(step: steps.Snapshot, visit: Visit) -> str:
    tree = await (visit.scope.locator("body") if visit.tab.frame else visit.tab.page).aria_snapshot(mode="ai")
    if not step.interactive:
        return tree
    lines = (line.strip() for line in tree.splitlines())
    return "\n".join(
        line.removesuffix(":").replace(" [cursor=pointer]", "") for line in lines if INTERACTIVE.match(line)
    )


@perform.register
async def _get(step: steps.Get, visit: Visit) -> str | None:
    if step.what == "url":
        return visit.tab.url
    if step.what == "title":
        return await visit.tab.page.title()
    target = step.selector or "body"
    if step.what == "count":
        return str(await (await visit.all(target)).count())
    element = await visit.element(step, target, visible=False)
    if step.what == "attr":
        return await element.get_attribute(step.attribute or "")
    return await {"text": element.inner_text, "html": element.inner_html, "value": element.input_value}[
        step.what
    ]()


@perform.register
async def _is(step: steps.Is, visit: Visit) -> str:
    if step.what == "visible":
        return json.dumps(await (await visit.all(step.selector)).filter(visible=True).count() > 0)
    element = await visit.element(step, step.selector, visible=False)
    return json.dumps(await (element.is_enabled() if step.what == "enabled" else element.is_checked()))
