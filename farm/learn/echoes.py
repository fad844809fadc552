"""Placeholders in a step: a value that was typed may come back in a later URL, locator or script."""

import contextlib
import re
from collections.abc import Callable, Sequence
from typing import Any

from farm.errors import InputError
from farm.learn.typed import Replacer, Typed
from farm.model.steps import AnyStep
from farm.model.targets import Find
from farm.model.template import SCRIPT_TEXT, bind

URL_PARTS = re.compile(r"(?s)([a-z]+://[^/?#]*|)([^?#]*)(.*)")
QUOTED = re.compile(r"""('[^']*'|"[^"]*")""")
TEXT_KEYS = ("text", "value", "values", "body")
Change = Callable[[str], str]


def structure(step: AnyStep) -> list[str]:
    """The parts of a step that are a site's or a language's own words: paths, bare CSS and code."""
    found: list[str] = []

    def note(piece: str) -> str:
        found.append(piece)
        return piece

    _changed(step, str, note)
    return found


class Echoes:
    def __init__(self, values: Sequence[Typed], own_words: set[Typed]) -> None:
        """`own_words` were in the site's structure before they were typed, as "admin" is in /admin/login."""
        self._values = {it.name: it.value for it in values if it.name}
        self._in_text = Replacer(values)
        self._in_structure = Replacer(it for it in values if it not in own_words and not it.is_short)

    def step(self, step: AnyStep) -> AnyStep:
        changed = _changed(step, self._in_text, self._in_structure)
        target = getattr(changed, "selector", None)
        if isinstance(target, Find) and target.exact:
            with contextlib.suppress(InputError):
                if vars(bind(changed, self._values))["selector"] != vars(step)["selector"]:
                    # The page shows the value in another case, and will do that to the next one too.
                    return changed.model_copy(update={"selector": target.model_copy(update={"exact": False})})
        return changed

    def url(self, url: str) -> str:
        return _url(url, self._in_text, self._in_structure)


def _changed(step: AnyStep, text: Change, code: Change) -> AnyStep:
    changes: dict[str, Any] = {}
    for key, value in vars(step).items():
        if not value:
            continue
        if key in ("selector", "to"):
            changes[key] = _target(value, text, code)
        elif key == "url" or (key == "value" and getattr(step, "what", None) == "url"):
            changes[key] = _url(value, text, code)
        elif key in ("script", "fn"):
            changes[key] = _by_turns(SCRIPT_TEXT.split(value), code, text)
        elif key in TEXT_KEYS:
            changes[key] = list(map(text, value)) if isinstance(value, list) else text(value)
    return step.model_copy(update=changes)


def _target(target: str | Find, text: Change, code: Change) -> str | Find:
    if isinstance(target, str):
        if target.startswith("text="):
            return "text=" + text(target.removeprefix("text="))
        return _by_turns(QUOTED.split(target), code, text)
    if target.by == "css":
        return target.model_copy(update={"value": _target(target.value, text, code)})
    key = "name" if target.by == "role" else "value"
    words = getattr(target, key)
    return target.model_copy(update={key: words and text(words)})


def _url(url: str, text: Change, code: Change) -> str:
    # A value may not choose the host, so none is looked for there.
    site, path, rest = URL_PARTS.fullmatch(url).groups()  # type: ignore[union-attr]
    return site + code(path) + text(rest)


def _by_turns(pieces: list[str], code: Change, text: Change) -> str:
    return "".join((text if index % 2 else code)(piece) for index, piece in enumerate(pieces))
