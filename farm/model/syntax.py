"""Read a command line into the keys of a structured step. Values stay text: the step's model checks them."""

import base64
import re
import shlex
from typing import Any

from farm.model.forms import BY_WORDS, FIND_FLAGS, LOCATORS, Form, argument_key, usage
from farm.model.problems import shown, unknown

MAX_LINE_LENGTH = 100_000
FLAG = re.compile(r"--?[a-zA-Z][a-zA-Z-]*")
IMAGE_PATH = re.compile(r"\.{0,2}/(?!/)|[^#@.].*\.(?:png|jpe?g|webp)$|[\w-]+/", re.I)
# These carry typed values or secrets: a word with a dash in front is text, and no message repeats it.
VERBATIM = {"text", "password", "value", "cookie.value", "values", "script", "label"}
# agent-browser has these. Naming them keeps a suggestion from leading elsewhere.
UNSUPPORTED = {
    "a11y", "auth", "batch", "clipboard", "close", "connect", "console", "diff", "download", "errors",
    "highlight", "inspect", "install", "pdf", "profiler", "pushstate", "react", "read", "session", "state",
    "stream", "trace", "vitals", "webmcp", "window",
}  # fmt: skip


def command_keys(line: str) -> dict[str, Any]:
    """Raises ValueError, with a message that repeats no argument."""
    if len(line) > MAX_LINE_LENGTH:
        raise ValueError(f"a command line may have {MAX_LINE_LENGTH:,} characters; use a structured step")
    try:
        words = shlex.split(line)
    except ValueError:
        raise ValueError('a quote is not closed; put text that has \' in it inside "…"') from None
    if words[:1] == ["agent-browser"]:
        del words[0]
    if not words:
        raise ValueError("the command line is empty")
    return _find(words[1:]) if words[0].lower() == "find" else _keys(words, {})


def _keys(words: list[str], known: dict[str, Any]) -> dict[str, Any]:
    form = _form(words)
    arguments = [each for each in form.arguments.split() if argument_key(each) not in known]
    verbatim = any(argument_key(each) in VERBATIM for each in arguments)
    if known and "selector" not in (*map(argument_key, form.arguments.split()), *form.flags.values()):
        raise ValueError(f"`{form.words}` takes no element, so it cannot follow `find`")
    flags, rest = _flags(words[len(form.words.split()) :], form.flags)
    end = rest.index("--") if "--" in rest else len(rest)
    for word in () if verbatim else rest[:end]:
        if FLAG.fullmatch(flag := word.partition("=")[0]):
            raise ValueError(f"`{form.words}` has no option {shown(flag)}; write `{usage(form)}`")
    keys = {**form.keys, **_arguments(form, arguments, rest[:end] + rest[end + 1 :]), **flags, **known}
    _settle(form.words, keys)
    for key in [key for key in keys if "." in key]:
        outer, inner = key.split(".")
        keys.setdefault(outer, {})[inner] = keys.pop(key)
    return keys


def _form(words: list[str]) -> Form:
    for length in (3, 2, 1):
        start = words[:length]
        form = BY_WORDS.get(" ".join(start).lower())
        if form and len(form.words.split()) == len(start):
            return form
    command = words[0].lower()
    if command in UNSUPPORTED:
        raise ValueError(f"the command {command!r} is not supported; docs/steps.md lists those that are")
    if seconds := {each.split()[1] for each in BY_WORDS if each.startswith(command + " ")}:
        if len(words) == 1:
            raise ValueError(f"`{command}` needs one of {', '.join(sorted(seconds))}")
        raise ValueError(unknown("command", f"{command} {words[1]}", {f"{command} {s}" for s in seconds}))
    raise ValueError(unknown("command", words[0], {"find", *(each.split()[0] for each in BY_WORDS)}))


def _flags(words: list[str], flags: dict[str, str]) -> tuple[dict[str, Any], list[str]]:
    """The values of these flags, and the other words. `--` ends the flags."""
    values: dict[str, Any] = {}
    rest = []
    remaining = iter(words)
    for word in remaining:
        flag, equals, value = word.partition("=")
        if word == "--":
            rest += [word, *remaining]
        elif flag + "=" in flags:
            values[flags[flag + "="]] = value if equals else next(remaining, None)
            if values[flags[flag + "="]] is None:
                raise ValueError(f"{flag} needs a value")
        elif word in flags:
            values[flags[word]] = True
        else:
            rest.append(word)
    values.pop("", None)
    return values, rest


def _arguments(form: Form, arguments: list[str], words: list[str]) -> dict[str, Any]:
    spare = len(words) - sum("?" not in each for each in arguments)
    if spare < 0:
        raise ValueError(f"something is missing; write `{usage(form)}`")
    keys: dict[str, Any] = {}
    for argument in arguments:
        if "?" in argument and (spare := spare - 1) < 0:
            continue
        if argument[-1] in "…+":
            keys[argument_key(argument)], words = words if argument[-1] == "+" else " ".join(words), []
        else:
            keys[argument_key(argument)], *words = words
    if words:
        raise ValueError(f"too many words; write `{usage(form)}`, with quotes around what has spaces")
    return keys


def _settle(command: str, keys: dict[str, Any]) -> None:
    """Where a word's place does not tell what it is."""
    selector = keys.get("selector")
    word = selector if isinstance(selector, str) else ""
    if command == "wait":
        if re.fullmatch(r"-?[\d.,]+(m?s)?", word):
            keys["ms"] = keys.pop("selector").removesuffix("ms")
        if len(keys.keys() & {"ms", "selector", "text", "url", "load", "fn"}) != 1:
            raise ValueError(
                "`wait` takes one of MS, SELECTOR, --text, --url, --load and --fn, "
                "with quotes around what has spaces"
            )
    elif command == "scroll":
        if "pixels" not in keys and keys.get("direction", "").isdigit():
            keys["pixels"] = keys.pop("direction")
        keys.setdefault("pixels", 300)
    elif command == "screenshot" and "name" not in keys and IMAGE_PATH.match(word):
        keys["name"] = keys.pop("selector")
    elif command == "expect text" and word.isalpha() and word.istitle():
        raise ValueError('put quotes around a text of several words: expect text [SELECTOR] "Thank you"')
    elif command == "tab" and "tab" not in keys:
        keys["do"] = "list"
    elif command == "set media":
        words = [keys.pop(key) for key in ("colorScheme", "reducedMotion") if key in keys]
        for each in words:
            keys.update({"reducedMotion": True} if each == "reduced-motion" else {"colorScheme": each})
    elif command == "record start":
        keys.pop("path", None)
    elif command == "eval" and keys["script"] == "--stdin":
        raise ValueError("`eval --stdin` is not supported; give the script itself")
    elif command == "eval" and keys.pop("base64", False):
        try:
            keys["script"] = base64.b64decode(keys["script"], validate=True).decode()
        except ValueError:
            raise ValueError("the script is not valid base64") from None


def _find(words: list[str]) -> dict[str, Any]:
    """`find LOCATOR VALUE [COMMAND…]`: any command that takes a selector, with the selector left out."""
    by = words[0].lower() if words else ""
    if words and by not in LOCATORS:
        raise ValueError(unknown("locator", by, LOCATORS))
    start = 3 if by == "nth" else 2
    if len(words) < start:
        raise ValueError(
            "something is missing; write `find LOCATOR VALUE [COMMAND]`, as in `find text Pay click`"
        )
    target, rest = _flags(words[start:], FIND_FLAGS)
    if "name" in target and by != "role":
        raise ValueError("--name goes with `find role`")
    target |= {"by": by, "value": words[start - 1]}
    if by in ("first", "last", "nth"):
        target |= {"by": "css", "nth": {"first": 0, "last": -1}.get(by, words[1])}
    if not rest or rest[0].startswith("-"):
        rest.insert(0, "click")
    elif rest[0] == "text":
        rest.insert(0, "get")
    return _keys(rest, {"selector": target})
