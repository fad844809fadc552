"""From a step's target to Playwright's locator."""

import re
from functools import reduce
from typing import Any, cast

from playwright.async_api import FrameLocator, Locator, Page

from farm.model.targets import AnyOf, Find, Target

Scope = Page | FrameLocator | Locator


async def locate(scope: Scope, target: Target) -> Locator:
    """All that matches now."""
    if not isinstance(target, AnyOf):
        return _within(scope, target)
    for first, *rest in target.any_of:
        found = reduce(_within, rest, _within(scope, first))
        if await found.count():
            break
    return found


def _within(scope: Scope, link: str | Find) -> Locator:
    if isinstance(link, str):
        return scope.locator(re.sub(r"^@((?:f\d+)?e\d+)$", r"aria-ref=\1", link))
    value, exact = link.value, link.exact
    match link.by:
        case "role":
            found = scope.get_by_role(cast(Any, value), name=link.name, exact=exact)
        case "testid":
            found = scope.get_by_test_id(value)
        case "css":
            found = scope.locator(value)
        case by:
            finders = {
                "text": scope.get_by_text,
                "label": scope.get_by_label,
                "placeholder": scope.get_by_placeholder,
                "alt": scope.get_by_alt_text,
                "title": scope.get_by_title,
            }
            found = finders[by](value, exact=exact)
    return found if link.nth is None else found.nth(link.nth)
