"""Steps from command lines, and command lines from steps."""

import json
import re
import shlex
from contextlib import suppress
from typing import Any

from farm.model.forms import FIND_FLAGS, FORMS, argument_key
from farm.model.problems import reported
from farm.model.steps import AnyStep, read_step
from farm.model.syntax import FLAG

HIDDEN = "…"
MAX_DESCRIPTION = 120


def parse_command(line: str) -> AnyStep:
    """Raises InputError."""
    with reported():
        return read_step(line)


def to_command(step: AnyStep) -> str | None:
    """The command line that `parse_command` reads as this step, or None when only keys can say it."""
    line = _line(step.model_dump(exclude_defaults=True), step)
    with suppress(ValueError):
        if read_step(line) == step:
            return line
    return None


def describe(step: AnyStep) -> str:
    """One short line with no typed value, script, header, cookie, password or file content."""
    keys = step.model_dump(exclude_defaults=True, exclude={"timeout_ms"})
    private = {"script", "headers", "username", "password", "body"}
    private |= {"wait": set(), "storage": {"value"}}.get(step.action, {"text"})
    keys |= dict.fromkeys(private & keys.keys(), HIDDEN)
    if len(keys.get("key", "")) == 1 and step.action != "storage":
        keys["key"] = HIDDEN
    if "cookie" in keys:
        keys["cookie"] = {"name": keys["cookie"]["name"], "value": HIDDEN}
    if "files" in keys:
        keys["files"] = [file["name"] for file in keys["files"]]
    for key in {"selector", "to"} & keys.keys():
        if isinstance(keys[key], dict) and "anyOf" in keys[key]:
            keys[key] = keys[key]["anyOf"][0][-1]
    if isinstance(target := keys.get("to"), dict):
        keys["to"] = target.get("name", target["value"])
    line = "".join(each if each.isprintable() else " " for each in _line(keys, step)[: MAX_DESCRIPTION + 1])
    return line if len(line) <= MAX_DESCRIPTION else line[: MAX_DESCRIPTION - 1] + HIDDEN


def _line(keys: dict[str, Any], step: AnyStep) -> str:
    form = next(
        form
        for form in FORMS
        if all(getattr(step, key, None) == value for key, value in form.keys.items())
        and not (form.words == "frame main" and "selector" in keys)
    )
    keys = _as_words(keys, step)
    find: list[str] = []
    flags: list[str] = []
    if isinstance(target := keys.get("selector"), dict) and "by" in target:
        del keys["selector"]
        target = dict(target)
        locator = ["nth", str(target.pop("nth", 0))] if target["by"] == "css" else [target["by"]]
        find, flags = ["find", *locator, target["value"]], _flags(FIND_FLAGS, target)
    arguments: list[str] = []
    for argument in form.arguments.split():
        if (value := keys.pop(argument_key(argument), None)) is not None:
            arguments += map(_word, value if isinstance(value, list) else [value])
    flags += _flags(form.flags, keys)
    if any(word == "--" or FLAG.match(word) for word in arguments):
        flags, arguments = [], [*flags, "--", *arguments]
    return " ".join(map(_quoted, [*find, *form.words.split(), *arguments, *flags]))


def _as_words(keys: dict[str, Any], step: AnyStep) -> dict[str, Any]:
    """The keys as a command line spells them, with the defaults that it has to state."""
    keys = keys | {f"cookie.{key}": value for key, value in keys.get("cookie", {}).items()}
    match step.action:
        case "wait":
            conditions = [key for key in ("text", "selector", "url", "load", "fn") if key in keys]
            keys = {key: value for key, value in keys.items() if key not in conditions[1:]}
            if not conditions:
                keys["selector"] = step.ms
        case "scroll":
            keys |= {"direction": step.direction, "pixels": step.pixels}
        case "mouseWheel":
            keys["dy"] = step.dy
        case "tab" if step.tab:
            keys["tab"] = f"t{step.tab}"
        case "screenshot" if step.name:
            keys["name"] = f"./{step.name}.png" if "." in step.name else f"{step.name}.png"
        case "setMedia" if step.reduced_motion:
            keys["reducedMotion"] = "reduced-motion"
        case "setOffline":
            keys["offline"] = "on" if step.offline else "off"
        case "record" if step.size:
            keys["size"] = f"{step.size.width}x{step.size.height}"
    return keys


def _flags(flags: dict[str, str], keys: dict[str, Any]) -> list[str]:
    words: list[str] = []
    keys = dict(keys)
    for flag, key in flags.items():
        if (value := keys.pop(key, None)) is None or value is False:
            continue
        if not flag.endswith("="):
            words.append(flag)
        else:
            word = _word(value)
            words += [flag + word] if word.startswith("-") else [flag[:-1], word]
    return words


def _word(value: Any) -> str:
    if isinstance(value, str):
        return value
    return json.dumps(value, ensure_ascii=False).removesuffix(".0")


def _quoted(word: str) -> str:
    # A command line has no comments and no expansion, so few words need quotes.
    if re.fullmatch(r"""[^\s'"\\]+""", word):
        return word
    return shlex.quote(word) if '"' in word or "\\" in word else f'"{word}"'
