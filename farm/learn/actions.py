"""agent-browser's internal actions, as steps."""

import json
from collections.abc import Iterator
from typing import Any

from farm.model.forms import BY_WORDS
from farm.model.steps import AnyStep, read_step
from farm.model.urls import split_credentials

Params = dict[str, Any]

# Each action's command, and then its params. `theirs:ours` renames one.
ACTIONS = {
    "navigate": ("open", "url"),
    **{word: (word, "") for word in ("back", "forward", "reload")},
    "tab_list": ("tab list", ""),
    "tab_new": ("tab new", "url"),
    "tab_switch": ("tab", "tabId:tab"),
    "tab_close": ("tab close", "tabId:tab"),
    "frame": ("frame", "selector"),
    "mainframe": ("frame main", ""),
    **{word: (word, "selector button") for word in ("click", "dblclick")},
    **{word: (word, "selector") for word in ("hover", "focus", "check", "uncheck", "scrollintoview")},
    "fill": ("fill", "selector value:text"),
    "type": ("type", "selector text delay:delayMs"),
    "select": ("select", "selector values"),
    "drag": ("drag", "source:selector target:to"),
    **{word: (word, "key") for word in ("press", "keydown", "keyup")},
    "keyboard type": ("keyboard type", "text"),
    "keyboard insertText": ("keyboard inserttext", "text"),
    "dialog accept": ("dialog accept", "promptText:text"),
    "dialog dismiss": ("dialog dismiss", ""),
    "mousemove": ("mouse move", "x y"),
    "mousedown": ("mouse down", "button"),
    "mouseup": ("mouse up", "button"),
    "wheel": ("mouse wheel", "deltaX:dx deltaY:dy"),
    "scroll": ("scroll", "direction amount:pixels selector"),
    "wait": ("wait", "selector text state timeout:timeoutMs"),
    "pause": ("wait", "timeout:ms"),
    "waitforurl": ("wait", "url timeout:timeoutMs"),
    "waitforloadstate": ("wait", "state:load timeout:timeoutMs"),
    "waitforfunction": ("wait", "expression:fn timeout:timeoutMs"),
    "snapshot": ("snapshot", "interactive"),
    "screenshot": ("screenshot", "selector fullPage:full"),
    "evaluate": ("eval", "script"),
    **dict.fromkeys(("gettext", "text"), ("get text", "selector")),
    "innerhtml": ("get html", "selector"),
    "inputvalue": ("get value", "selector"),
    "getattribute": ("get attr", "selector attribute"),
    "count": ("get count", "selector"),
    **{word: (f"get {word}", "") for word in ("title", "url")},
    **{f"is{word}": (f"is {word}", "selector") for word in ("visible", "enabled", "checked")},
    "viewport": ("set viewport", "width height deviceScaleFactor:scale"),
    "device": ("set device", "device"),
    "emulatemedia": ("set media", "colorScheme reducedMotion"),
    "geolocation": ("set geo", "latitude longitude"),
    "offline": ("set offline", "offline"),
    "headers": ("set headers", "headers"),
    "credentials": ("set credentials", "username password"),
    "cookies_get": ("cookies", ""),
    "cookies_set": ("cookies set", "cookie"),
    "cookies_clear": ("cookies clear", ""),
    **{f"storage_{do}": (f"storage local {do}", "type:area key value") for do in ("get", "set", "clear")},
    "route": ("network route", "url abort body"),
}
FINDERS = {
    "getbyrole": ("role", "role"),
    "getbytext": ("text", "text"),
    "getbylabel": ("label", "label"),
    "getbyplaceholder": ("placeholder", "placeholder"),
    "getbyalttext": ("alt", "text"),
    "getbytitle": ("title", "text"),
    "getbytestid": ("testid", "testId"),
    "nth": ("css", "selector"),
}
# These change nothing that a replay would see, so leaving them out loses nothing.
ONLOOKERS = (
    "launch", "close", "console", "errors", "boundingbox", "styles", "cdp_url", "requests", "request_detail",
    "highlight", "inspect", "pdf", "read", "a11y", "state_save", "state_list", "state_show", "dialog status",
    "diff_snapshot", "diff_screenshot", "recording_", "trace_", "profiler_", "har_", "stream_", "session_",
)  # fmt: skip
OUTPUT_KEYS = ("snapshot", "result", "text", "html", "value", "count", "visible", "enabled", "checked")


def read_action(action: str, params: Params) -> Iterator[AnyStep]:
    """Raises ValueError for an action that no step can say."""
    if action in ("keyboard", "dialog"):
        action += f" {params.get('subaction') or params.get('response')}"
    if action.startswith(ONLOOKERS):
        return
    if action in FINDERS:
        by, key = FINDERS[action]
        target = {"by": by, "value": params.get(key), "nth": params.get("index")}
        target |= {key: params.get(key) for key in ("name", "exact")}
        action, params = str(params.get("subaction")), {"selector": target, "value": params.get("value")}
        params["text"] = params["value"]
    if params.get("newTab") or action not in ACTIONS:
        raise ValueError("there is no such step")
    if action == "wait" and not params.keys() & {"selector", "text"}:
        action = "pause"
    if action == "navigate":
        url, credentials = split_credentials(params["url"])
        params = params | {"url": url}
        if credentials:
            yield read_step({"action": "setCredentials", **credentials})
        if params.get("headers"):
            yield from read_action("headers", params)
    words, names = ACTIONS[action]
    params = _evened(params)
    pairs = (name.partition(":") for name in names.split())
    keys = {ours or theirs: params[theirs] for theirs, _, ours in pairs if params.get(theirs) is not None}
    yield read_step(BY_WORDS[words].keys | keys)


def _evened(params: Params) -> Params:
    params = dict(params)
    if isinstance(params.get("response"), dict):
        params |= params["response"]
    if isinstance(params.get("values"), str):
        params["values"] = [params["values"]]
    if "reducedMotion" in params:
        params["reducedMotion"] = params["reducedMotion"] == "reduce"
    if params.get("colorScheme") == "no-preference":
        del params["colorScheme"]
    if "cookies" in params:
        (params["cookie"],) = params["cookies"]
    return params


def carried(data: Params) -> list[tuple[str, str]]:
    """The cookies or the storage in a result."""
    if isinstance(data.get("cookies"), list):
        return [(str(cookie.get("name")), str(cookie.get("value"))) for cookie in data["cookies"]]
    return (
        [(key, str(value)) for key, value in data["data"].items()]
        if isinstance(data.get("data"), dict)
        else []
    )


def output(step: AnyStep, data: Params) -> str | None:
    if step.action in ("cookies", "storage") and "value" not in data:
        return "\n".join(f"{name} ({len(value)} characters)" for name, value in carried(data))
    if step.action not in ("get", "is", "eval", "snapshot", "storage"):
        return None
    value = next((data[key] for key in (*OUTPUT_KEYS, "title", "url") if key in data), None)
    return value if value is None or isinstance(value, str) else json.dumps(value, ensure_ascii=False)
