"""Fill `{{name}}` in steps. A value stays a value: it is escaped for the place where it lands."""

import json
import re
from collections.abc import Callable, Mapping
from typing import Any, TypeVar
from urllib.parse import quote

from pydantic import BaseModel

from farm.model.problems import reported, unknown
from farm.model.steps import AnyStep, Expect
from farm.model.targets import Find

Values = Mapping[str, str]
Model = TypeVar("Model", bound=BaseModel)

NAME = r"[A-Za-z_][A-Za-z0-9_-]*"
# A backslash in front keeps the braces as they are.
PLACEHOLDER = re.compile(rf"(\\?)\{{\{{ *({NAME}) *\}}\}}")
# Comments and strings. One left open runs to its end, which keeps the search linear.
SCRIPT_TEXT = re.compile(
    r"""(//[^\n]*|/\*.*?(?:\*/|$)|'(?:\\.|[^'\\\n])*'?|"(?:\\.|[^"\\\n])*"?|`(?:\\.|[^`\\])*`?)""", re.DOTALL
)
NUMBER = re.compile(r"0|[1-9][0-9]{0,14}")
# These name chapters and files, where no secret may go.
NEVER_FILLED = {"checkpoint", "mark", "name", "files", "device"}


def bind(step: AnyStep, values: Values) -> AnyStep:
    """Raises InputError for a name that has no value."""
    with reported():
        return filled_step(step, values)


def bind_url(url: str, values: Values) -> str:
    """Raises InputError for a name that has no value."""
    with reported():
        return filled_url(url, values)


def filled(text: str, values: Values, escape: Callable[[str, str], str] = lambda value, _: value) -> str:
    """`escape` is given each value and the text before it. Raises ValueError."""

    def value(match: re.Match[str]) -> str:
        if match[1]:
            return match[0][1:]
        if match[2] not in values:
            problem = unknown("{{name}}", match[2], values)
            raise ValueError(f"{problem} (add it to `secrets`, or write \\{match[0]} to keep the braces)")
        return escape(values[match[2]], text[max(0, match.start() - 200) : match.start()])

    return PLACEHOLDER.sub(value, text) if "{{" in text else text


def filled_url(url: str, values: Values) -> str:
    return filled(url, values, lambda value, _: quote(value, safe=""))


def filled_step(step: AnyStep, values: Values) -> AnyStep:
    if step.action in NEVER_FILLED or "{{" not in repr(vars(step)):
        return step
    fillers: dict[str, Callable[[Any, Values], Any]] = {
        "selector": _target,
        "to": _target,
        "url": filled_url,
        "script": _script,
        "fn": _script,
        "body": lambda body, values: filled(body, values, lambda value, _: json.dumps(value)[1:-1]),
    }
    if isinstance(step, Expect) and step.what == "url":
        fillers["value"] = filled_url
    changes = {
        key: fillers.get(key, filled_plainly)(value, values)
        for key, value in vars(step).items()
        if value and key not in NEVER_FILLED
    }
    return _changed(step, changes)


def filled_plainly(value: Any, values: Values) -> Any:
    """Text, or the text within a list, a mapping or a model, filled with no escaping."""
    if isinstance(value, str):
        return filled(value, values)
    if isinstance(value, list):
        return [filled_plainly(each, values) for each in value]
    if isinstance(value, dict):
        return {key: filled_plainly(each, values) for key, each in value.items()}
    if isinstance(value, BaseModel):
        return _changed(value, filled_plainly(vars(value), values))
    return value


def _changed(model: Model, fields: dict[str, Any]) -> Model:
    changes = {key: value for key, value in fields.items() if value != getattr(model, key)}
    return model.model_copy(update=changes) if changes else model


def _target(target: Any, values: Values) -> Any:
    if isinstance(target, Find):
        if target.by == "css":
            return _changed(target, {"value": _selector(target.value, values)})
        return filled_plainly(target, values)
    if not isinstance(target, str):
        return _changed(target, {"any_of": [[_target(x, values) for x in chain] for chain in target.any_of]})
    if target.startswith("text=") and PLACEHOLDER.search(target):
        # Unlike `text=…`, a Find gives no meaning to quotes, slashes or `>>`.
        text = target.removeprefix("text=")
        exact = text[0] == text[-1] and text[0] in "'\""
        find = Find(by="text", value=text[1:-1] if exact else text, exact=exact)
        return filled_plainly(find, values)
    return _selector(target, values)


def _selector(selector: str, values: Values) -> str:
    if not selector.startswith(("xpath=", "//")):
        return filled(selector, values, _css)
    pieces = re.split(r"""('[^']*'|"[^"]*")""", selector)
    return "".join(
        _xpath_text(filled(piece[1:-1], values))
        if index % 2 and PLACEHOLDER.search(piece)
        else filled(piece, values, lambda value, _: value if NUMBER.fullmatch(value) else _xpath_text(value))
        for index, piece in enumerate(pieces)
    )


def _css(value: str, before: str) -> str:
    """Escapes mean the same in a CSS string and in a name, which must not start with a digit."""
    special = r"^[0-9]|[^\w\x80-\U0010ffff]" if before.endswith(("#", ".", "=")) else r"[^\w\x80-\U0010ffff]"
    return re.sub(special, lambda match: f"\\{ord(match[0]):x} ", value)


def _xpath_text(text: str) -> str:
    """XPath has no escapes, so a text with both kinds of quote is put together from pieces."""
    if '"' not in text:
        return f'"{text}"'
    return "concat(" + ", '\"', ".join(f'"{piece}"' for piece in text.split('"')) + ")"


def _script(script: str, values: Values) -> str:
    """Inside a string the value is escaped; outside one it becomes a string."""
    if "{{" not in script:
        return script

    def in_text(value: str, _: str) -> str:
        units = value.encode("utf-16-be", "surrogatepass").hex(" ", 2).split()
        return "".join(f"\\u{unit}" for unit in units)

    def in_code(value: str, before: str) -> str:
        return f'"{in_text(value, before)}"'

    def in_template(value: str, before: str) -> str:
        in_expression = re.search(r"\$\{[^}'\"]*$", before)
        return (in_code if in_expression else in_text)(value, before)

    return "".join(
        filled(piece, values, in_code if index % 2 == 0 else in_template if piece[0] == "`" else in_text)
        for index, piece in enumerate(SCRIPT_TEXT.split(script))
    )
