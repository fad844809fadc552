"""Every command line, as agent-browser spells it. Reading, writing and the reference all use this table."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Form:
    words: str
    keys: dict[str, Any]
    """What the words themselves say about the step."""
    arguments: str = ""
    """The step's keys, in order. `key?` may be left out, `key…` joins the rest and `key+` lists it."""
    flags: dict[str, str] = field(default_factory=dict)
    """`--flag=` takes a value and `--flag` sets true. With an empty key it is accepted, to no effect."""


def _form(words: str, action: str, arguments: str = "", flags: str = "", **keys: Any) -> Form:
    pairs = (flag.split(":") for flag in f"{flags} --timeout=:timeoutMs".split())
    return Form(words, {"action": action, **keys}, arguments, dict(pairs))


DELAY = "--delay=:delayMs"
COOKIE = (
    "--url=:cookie.url --domain=:cookie.domain --path=:cookie.path --expires=:cookie.expires "
    "--http-only:cookie.httpOnly --httpOnly:cookie.httpOnly --secure:cookie.secure "
    "--same-site=:cookie.sameSite --sameSite=:cookie.sameSite"
)

# Of the forms that can say a step, the first is the one that is written.
FORMS = [
    *(_form(word, "open", "url") for word in ("open", "goto", "navigate")),
    *(_form(word, word) for word in ("back", "forward", "reload")),
    _form("tab list", "tab", do="list"),
    _form("tab new", "tab", "url?", do="new"),
    _form("tab close", "tab", "tab?", do="close"),
    _form("tab", "tab", "tab?", do="switch"),
    _form("frame main", "frame"),
    _form("frame", "frame", "selector"),
    _form("dialog accept", "dialog", "text?…", accept=True),
    _form("dialog dismiss", "dialog", accept=False),
    *(_form(word, word, "selector", "--button=:button --human:") for word in ("click", "dblclick")),
    *(_form(word, word, "selector") for word in ("hover", "focus", "check", "uncheck")),
    *(_form(word, "scrollIntoView", "selector") for word in ("scrollintoview", "scrollinto")),
    _form("fill", "fill", "selector text…"),
    _form("type", "type", "selector text…", DELAY),
    _form("select", "select", "selector values+"),
    _form("drag", "drag", "selector to", "--human:"),
    _form("upload", "upload", "selector files+"),
    *(_form(word, "press", "key") for word in ("press", "key")),
    _form("keydown", "keyDown", "key"),
    _form("keyup", "keyUp", "key"),
    _form("keyboard type", "keyboardType", "text…", DELAY),
    _form("keyboard inserttext", "insertText", "text…", DELAY),
    _form("mouse move", "mouseMove", "x y", "--human: --steps=: --seed=:"),
    _form("mouse down", "mouseDown", "button?"),
    _form("mouse up", "mouseUp", "button?"),
    _form("mouse wheel", "mouseWheel", "dy dx?"),
    _form("scroll", "scroll", "direction? pixels?", "--selector=:selector -s=:selector --ms=:ms"),
    _form("wait", "wait", "selector?", "--text=:text --url=:url --load=:load --fn=:fn --state=:state"),
    _form(
        "snapshot", "snapshot", "", "-i:interactive --interactive:interactive -c: --compact: -d=: --depth=:"
    ),
    _form("screenshot", "screenshot", "selector? name?", "--full:full -f:full"),
    _form("checkpoint", "checkpoint", "name…"),
    _form("mark", "mark", "label…"),
    _form("tour", "tour", "", "--max-stops=:maxStops"),
    _form("eval", "eval", "script…", "--base64:base64 -b:base64"),
    *(_form(f"get {what}", "get", "selector", what=what) for what in ("text", "html", "value", "count")),
    _form("get attr", "get", "selector attribute", what="attr"),
    *(_form(f"get {what}", "get", what=what) for what in ("title", "url")),
    *(_form(f"is {what}", "is", "selector", what=what) for what in ("visible", "enabled", "checked")),
    _form("expect text", "expect", "selector? value", what="text"),
    *(_form(f"expect {what}", "expect", "value…", what=what) for what in ("url", "title")),
    *(_form(f"expect {what}", "expect", "selector", what=what) for what in ("visible", "hidden")),
    _form("expect count", "expect", "selector count", what="count"),
    _form("set viewport", "setViewport", "width height scale?"),
    _form("set device", "setDevice", "device…"),
    _form("set media", "setMedia", "colorScheme? reducedMotion?"),
    _form("set geo", "setGeo", "latitude longitude"),
    _form("set offline", "setOffline", "offline?"),
    _form("set headers", "setHeaders", "headers"),
    _form("set credentials", "setCredentials", "username password"),
    *(_form(words, "cookies", do="get") for words in ("cookies", "cookies get")),
    _form("cookies set", "cookies", "cookie.name cookie.value", COOKIE, do="set"),
    _form("cookies clear", "cookies", do="clear"),
    *(
        _form(f"storage {area} {word}".strip(), "storage", arguments, area=area, do=word or "get")
        for area in ("local", "session")
        for word, arguments in (("get", "key?"), ("", "key?"), ("set", "key value"), ("clear", ""))
    ),
    _form("network route", "route", "url", "--abort:abort --body=:body"),
    # Where the clips go is the submitter's choice, so a path here has no effect.
    _form("record start", "record", "path?", "--size=:size", do="start"),
    _form("record stop", "record", do="stop"),
]
BY_WORDS = {form.words: form for form in FORMS}

LOCATORS = ("role", "text", "label", "placeholder", "alt", "title", "testid", "first", "last", "nth")
FIND_FLAGS = {"--name=": "name", "--exact": "exact", "--nth=": "nth"}


def argument_key(argument: str) -> str:
    return argument.rstrip("?…+")


def usage(form: Form, flags: bool = True) -> str:
    """Such as `type SELECTOR TEXT… [--delay DELAY_MS]`."""
    words = [form.words]
    for argument in form.arguments.split():
        name = _capitals(argument_key(argument)) + ("…" if argument[-1] in "…+" else "")
        words.append(f"[{name}]" if "?" in argument else name)
    for key in dict.fromkeys(form.flags.values() if flags else ()):
        if key not in ("", "timeoutMs"):
            flag = next(flag for flag in form.flags if form.flags[flag] == key)
            words.append(f"[{flag.replace('=', ' ' + _capitals(key))}]")
    return " ".join(words).replace("wait [SELECTOR]", "wait [MS|SELECTOR]")


def _capitals(key: str) -> str:
    return "".join(f"_{letter}" if letter.isupper() else letter for letter in key.split(".")[-1]).upper()
