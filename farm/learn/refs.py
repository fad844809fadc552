"""Refs such as `@e3` last only as long as their page, so each becomes a locator by role and name."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

from farm.model.targets import Find

REF = re.compile(r"(?:@|ref=)?((?:f\d+)?e\d+)")
# agent-browser's snapshots and ours: `- button "Pay" [disabled, ref=e3]` and `… [disabled] [ref=e3]: text`.
LINE = re.compile(r"""( *)- ('?)(\w+)(?: ("(?:[^"\\]|\\.)*"))?((?: \[[^\]]*\])*)(.*)""")
BULLETS = re.compile(r": [•●*]+$")
ARIA_ROLES = {"image": "img"}


@dataclass
class Element:
    role: str
    name: str
    frames: tuple[int, ...] = ()
    """Which iframe it is in, at each level."""
    text: str = ""
    shows_bullets: bool = False
    locator: Find | None = None


class Refs:
    def __init__(self) -> None:
        self._elements: dict[str, Element] = {}

    def get(self, ref: str) -> Element | None:
        return self._elements.get(ref)

    def read(self, snapshot: str, names: Mapping[str, str] | None = None, partial: bool = False) -> None:
        """`partial`: the snapshot shows a part of the page, so places in it say nothing of the whole."""
        elements = _parsed(snapshot, names or {})
        alike: defaultdict[object, list[str]] = defaultdict(list)
        for ref, element in elements.items():
            alike[element.frames, element.role, None].append(ref)
            alike[element.frames, element.role, element.name].append(ref)
        places = {(key, ref): nth for key, refs in alike.items() for nth, ref in enumerate(refs)}
        for ref, element in elements.items():
            key = (element.frames, element.role, element.name or None)
            if element.name or not partial:
                element.locator = _locator(element, places[key, ref] if len(alike[key]) > 1 else None)
        self._elements |= elements


def _parsed(snapshot: str, names: Mapping[str, str]) -> dict[str, Element]:
    elements: dict[str, Element] = {}
    frames: Counter[tuple[int, ...]] = Counter()
    # Each ancestor of the line, with its indent and the frames that its children are in.
    above: list[tuple[int, Element, tuple[int, ...]]] = []
    for line in snapshot.split("\n"):
        if not (match := LINE.fullmatch(line)):
            continue
        indent, quoted, role, name, attributes, rest = match.groups("")
        while above and above[-1][0] >= len(indent):
            above.pop()
        name = _unquoted(name.replace("''", "'") if quoted else name)
        element = Element(role, name, above[-1][2] if above else (), _unquoted(rest.partition(": ")[2]))
        element.shows_bullets = bool(BULLETS.search(rest))
        if above and role in ("StaticText", "text") and not above[-1][1].text:
            above[-1][1].text = element.name or element.text
        inside = element.frames
        if role.lower() == "iframe":
            inside += (frames[element.frames],)
            frames[element.frames] += 1
        above.append((len(indent), element, inside))
        if ref := re.search(r"\bref=(\w+)", attributes):
            element.name = " ".join(names.get(ref[1], name).split())
            elements[ref[1]] = element
    return elements


def _unquoted(text: str) -> str:
    try:
        return str(json.loads(text)) if text.startswith('"') else text
    except ValueError:
        return text.strip('"')


def iframe(nth: int) -> Find:
    return Find(by="css", value="iframe", nth=nth)


def _locator(element: Element, nth: int | None) -> Find | None:
    if element.role.lower() == "iframe":
        return Find(by="title", value=element.name, exact=True) if element.name else iframe(nth or 0)
    # Chromium's own roles, which have capitals, mean nothing to a locator.
    if element.role == "generic" or not element.role.islower():
        text = (element.name or element.text).strip()
        return Find(by="text", value=text, exact=True, nth=nth if element.name else None) if text else None
    role = ARIA_ROLES.get(element.role, element.role)
    return Find(by="role", value=role, name=element.name or None, exact=bool(element.name), nth=nth)
