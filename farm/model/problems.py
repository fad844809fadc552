"""Messages about bad input. They name the file, the field and the remedy, and never a value."""

import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from difflib import get_close_matches

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from farm.errors import InputError

Place = Sequence[str | int]

MOST_SHOWN = 5
PLAIN_WORDS = {
    "missing": "is required",
    "dict_type": "must be keys and values",
    "model_type": "must be keys and values",
    "model_attributes_type": "must be keys and values",
    "list_type": "must be a list, such as [a, b]",
    "string_type": "must be text; put it in quotes",
    "string_too_short": "must not be empty",
    "bool_parsing": "must be true or false",
    "bool_type": "must be true or false",
    "int_parsing": "must be a whole number, with no unit",
    "int_from_float": "must be a whole number",
    "float_parsing": "must be a number, with no unit",
}


class FieldError(ValueError):
    """A problem below the value that is being checked."""

    def __init__(self, place: Place, reason: str) -> None:
        super().__init__(_line(place, reason))
        self.place, self.reason = place, reason


def shown(name: str) -> str:
    """A name, short and with its control characters escaped."""
    return repr(name if len(name) <= 60 else name[:60] + "…")


def unknown(kind: str, name: str, known: Collection[str]) -> str:
    """Say that a name is unknown, and suggest the nearest."""
    by_spelling = {each.lower(): each for each in sorted(known)}
    typed = name.lower()[:100]
    near = get_close_matches(typed, by_spelling, n=1)
    near = near or [each for each in by_spelling if len(typed) > 2 and typed in each]
    # What is no name may be a value that lost its quotes, and so a secret.
    problem = f"unknown {kind} {shown(name)}" if re.fullmatch(r"[\w /.+-]+", name) else f"unknown {kind}"
    if near:
        return f"{problem}; did you mean {by_spelling[near[0]]!r}?"
    if 0 < len(known) <= 60:
        return f"{problem}; use one of {', '.join(by_spelling.values())}"
    return problem


@contextmanager
def within(*place: str | int) -> Iterator[None]:
    """Put a field's path in front of the problems raised inside."""
    try:
        yield
    except ValueError as error:
        inner, reason = _problems(error)[0]
        raise FieldError([*place, *inner], reason) from None


@contextmanager
def reported(source: str | None = None) -> Iterator[None]:
    """Turn the problems raised inside into an InputError that names their source."""
    prefix = f"{source}: " if source else ""
    try:
        yield
    except ValueError as error:
        lines = [prefix + _line(*problem) for problem in _problems(error)]
        if len(lines) > MOST_SHOWN:
            lines[MOST_SHOWN:] = [f"and {len(lines) - MOST_SHOWN} more"]
        raise InputError("\n".join(lines)) from None
    except InputError as error:
        raise InputError("\n".join(prefix + line for line in str(error).split("\n"))) from None


def _problems(error: ValueError) -> list[tuple[Place, str]]:
    if isinstance(error, ValidationError):
        return [_translated(each) for each in error.errors(include_input=False, include_url=False)]
    if isinstance(error, FieldError):
        return [(error.place, error.reason)]
    return [((), str(error))]


def _translated(error: ErrorDetails) -> tuple[Place, str]:
    # The branch of a union, such as `<step>`, is no field.
    place = [part for part in error["loc"] if not str(part).startswith(("<", "[key]"))]
    if isinstance(cause := error.get("ctx", {}).get("error"), ValueError):
        inner, reason = _problems(cause)[0]
        return [*place, *inner], reason
    reason = re.sub(r"^\w+ should", "must", error["msg"]).replace(" after validation", "")
    if error["type"] == "too_short" and not error["ctx"]["actual_length"]:
        reason = PLAIN_WORDS["string_too_short"]
    return place, PLAIN_WORDS.get(error["type"], reason)


def _line(place: Place, reason: str) -> str:
    path = "".join(
        f"[{part}]" if isinstance(part, int) else f".{part}" if re.fullmatch(r"[\w-]{1,60}", part) else ""
        for part in place
    )
    return f"{path.removeprefix('.')}: {reason}" if path else reason
