"""Turn the JSON that Chrome DevTools' Recorder exports into a job's keys."""

import re
from typing import Any, Literal

from pydantic import ConfigDict, Field

from farm.model.base import Input
from farm.model.keys import MODIFIERS
from farm.model.layers import Keys
from farm.model.problems import FieldError, shown, within
from farm.model.template import PLACEHOLDER

ARIA = re.compile(r"""aria/(.*?)(?:\[role=["'](\w+)["']\])?""", re.DOTALL)
PASSWORD = re.compile(r"passw|passcode|passphrase|pwd|secret|token|\b(?:pass|pw|otp|cvv|cvc)\b", re.I)
LOOSE_KEYS = ("", "Dead", "Process", "Unidentified", "Compose", "Fn")
BUTTONS = {"primary": "left", "auxiliary": "middle", "secondary": "right"}
CLICKS = {"click": "click", "doubleClick": "dblclick"}


class Event(Input):
    """One of the Recorder's steps, with the keys that have a meaning here."""

    model_config = ConfigDict(extra="ignore")

    type: str
    target: str = "main"
    frame: list[int] = Field(default_factory=list)
    selectors: list[str | list[str]] = Field(default_factory=list)
    timeout: int | None = None
    asserted_events: list[dict[str, Any]] = Field(default_factory=list)
    url: str = ""
    value: str = ""
    key: str = ""
    expression: str = ""
    button: Literal["primary", "auxiliary", "secondary"] = "primary"
    x: float = 0
    y: float = 0
    width: int = 1280
    height: int = 720
    device_scale_factor: float = 1
    visible: bool = True
    count: int = 1
    operator: Literal[">=", "==", "<="] = ">="
    latency: float = 0
    download: float = 0
    upload: float = 0


class Flow(Input):
    model_config = ConfigDict(extra="ignore")

    title: str = ""
    timeout: int | None = None
    steps: list[Event] = Field(min_length=1)


def is_recording(data: Any) -> bool:
    steps = data.get("steps") if isinstance(data, dict) and "url" not in data else None
    return isinstance(steps, list) and any(isinstance(step, dict) and "type" in step for step in steps)


def recorded_job(data: Keys) -> Keys:
    """Raises ValueError."""
    flow = Flow.model_validate(data)
    job = _Translation()
    for index, event in enumerate(flow.steps):
        with within("steps", index):
            job.add(event)
    if "url" not in job.keys:
        raise FieldError(["steps"], "the recording has no `navigate` step, so it names no page")
    return job.keys | {
        "name": " ".join(flow.title.split())[:200] or None,
        "stepTimeoutMs": flow.timeout,
        "steps": job.steps,
    }


class _Translation:
    def __init__(self) -> None:
        self.keys: Keys = {}
        self.steps: list[Keys] = []
        self._tabs = ["main"]
        self._tab = "main"
        self._frame: list[int] = []
        self._held: set[str] = set()
        self._scrolled: dict[str, tuple[float, float]] = {}

    def add(self, event: Event) -> None:
        if event.type == "setViewport":
            # A window squeezed beside DevTools may be smaller than a job's viewport can be.
            width, height = min(max(event.width, 320), 3840), min(max(event.height, 240), 2160)
            scale = event.device_scale_factor or 1
            if self.steps:
                self.steps.append({"action": "setViewport", "width": width, "height": height, "scale": scale})
            else:
                self.keys |= {"viewportWidth": width, "viewportHeight": height, "scale": scale}
        elif event.type == "emulateNetworkConditions":
            speeds = {"downloadKbps": event.download, "uploadKbps": event.upload}
            throttle = {key: max(1, round(rate * 8 / 1000)) for key, rate in speeds.items() if rate > 0}
            self.keys["throttle"] = throttle | {"latencyMs": round(event.latency)}
        elif event.type == "navigate" and not self.steps and event.url.startswith(("chrome:", "about:")):
            return  # The recording was started on an empty tab.
        elif event.type == "navigate" and "url" not in self.keys:
            self.keys["url"] = event.url
            self.steps.clear()
        else:
            self._aim(event)
            self.steps += [step | {"timeoutMs": event.timeout} for step in self._steps(event)]
            if event.type == "navigate" or event.asserted_events:
                self._scrolled.clear()
            if event.asserted_events and event.type != "navigate":
                self.steps.append({"action": "wait", "load": "load"})

    def _aim(self, event: Event) -> None:
        if event.target != self._tab:
            if event.target not in self._tabs:
                self._tabs.append(event.target)
            self.steps.append({"action": "tab", "do": "switch", "tab": self._tabs.index(event.target) + 1})
            self._tab, self._frame = event.target, []
        if event.frame != self._frame and event.type not in ("keyDown", "keyUp"):
            self._frame = event.frame
            frames = [{"by": "css", "value": "iframe, frame", "nth": nth} for nth in event.frame]
            self.steps += [{"action": "frame", "selector": frame} for frame in (None, *frames)]

    def _steps(self, event: Event) -> list[Keys]:
        match event.type:
            case "navigate":
                return [{"action": "open", "url": event.url}]
            case "click" | "doubleClick":
                return [{"action": CLICKS[event.type], **_selector(event), "button": BUTTONS[event.button]}]
            case "hover":
                return [{"action": "hover", **_selector(event)}]
            case "change":
                return [{"action": "fill", **_selector(event), "text": self._typed(event)}]
            case "keyDown" | "keyUp":
                return self._key(event)
            case "scroll":
                return self._scroll(event)
            case "waitForElement" if event.operator == "==" and event.visible:
                return [{"action": "expect", "what": "count", **_selector(event), "count": event.count}]
            case "waitForElement" if (event.operator, event.count) == (">=", 1):
                return [
                    {"action": "wait", **_selector(event), "state": "visible" if event.visible else "hidden"}
                ]
            case "waitForElement":
                raise ValueError("only a wait for one element, or for an exact count, is supported")
            case "waitForExpression":
                return [{"action": "wait", "fn": event.expression}]
            case "close":
                return [{"action": "tab", "do": "close"}]
        raise ValueError(f"a {shown(event.type)} step cannot be replayed; remove it from the recording")

    def _typed(self, event: Event) -> str:
        if event.value and "${" not in event.value and PASSWORD.search(str(event.selectors)):
            secrets = self.keys.setdefault("secrets", {})
            name = f"typed-{len(secrets) + 1}"
            secrets[name] = event.value
            return f"{{{{{name}}}}}"
        return PLACEHOLDER.sub(lambda match: "\\" + match[0], event.value)

    def _key(self, event: Event) -> list[Keys]:
        key = "Space" if event.key == " " else event.key
        if key in MODIFIERS:
            if (event.type == "keyDown") == (key in self._held):
                return []
            self._held ^= {key}
            return [{"action": event.type, "key": key}]
        # Releases, dead keys and input methods are loose ends of typing, whose text comes as a `change`.
        if event.type == "keyUp" or key in LOOSE_KEYS:
            return []
        return [{"action": "press", "key": key}]

    def _scroll(self, event: Event) -> list[Keys]:
        if not event.selectors:
            return [{"action": "eval", "script": f"void scrollTo({event.x:g}, {event.y:g})"}]
        x, y = self._scrolled.get(str(event.selectors), (0, 0))
        self._scrolled[str(event.selectors)] = event.x, event.y
        moves = {"right": event.x - x, "left": x - event.x, "down": event.y - y, "up": y - event.y}
        return [
            {"action": "scroll", **_selector(event), "direction": direction, "pixels": round(pixels)}
            for direction, pixels in moves.items()
            if pixels > 0
        ]


def _selector(event: Event) -> Keys:
    chains = [[each] if isinstance(each, str) else each for each in event.selectors]
    # A name with no role, or a text, may fit other elements too, so these come last.
    chains.sort(key=lambda chain: any(re.match(r"text/|aria/(?!.*\[role=)", link) for link in chain))
    alternatives = []
    for chain in chains:
        for by in ("label", "text"):
            links = [_link(link, by) for link in chain]
            if links and all(links) and links not in alternatives:
                alternatives.append(links)
    if not alternatives:
        raise FieldError(["selectors"], "has no selector that can be used")
    return {"selector": {"anyOf": alternatives}}


def _link(selector: str, by: str) -> str | Keys | None:
    kind, _, rest = selector.partition("/")
    if aria := ARIA.fullmatch(selector):
        name, role = aria[1].strip(), {"image": "img"}.get(aria[2], aria[2])
        if role and role.islower() and role != "generic":
            return {"by": "role", "value": role, "name": name or None, "exact": bool(name)}
        return {"by": by, "value": name, "exact": True} if name else None
    if kind == "text":
        return {"by": "text", "value": rest} if rest else None
    # CSS reaches into open shadow roots by itself.
    return {"xpath": f"xpath={rest}", "pierce": rest}.get(kind, selector)
