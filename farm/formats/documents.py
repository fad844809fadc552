"""YAML and JSON, as people type them.

Every YAML scalar stays text until a model says what it is, so `no`, `007` and `1.10` are typed as written.
Messages give a line's number, never its content, which may be a secret.
"""

import json
import re
from collections.abc import Iterator
from typing import Any

import yaml

from farm.model.problems import shown

MAX_DEPTH = 32
MAX_ALIASED = 50_000_000
# What a value counts for besides its characters, so that aliases add a million values at most.
VALUE_WEIGHT = 50
NULLS = ("", "~", "null", "Null", "NULL")
# Below these keys a `#` glued to a word is a selector, a colour or a part of a password.
HASH_IS_TEXT = {"steps", "commands", "hide", "mask", "secrets", "headers", "cookies", "basicAuth"}
TOO_DEEP = f"it is nested more than {MAX_DEPTH} levels deep"


def parse_json(text: str) -> Any:
    """Raises ValueError."""
    try:
        data = json.loads(text, object_pairs_hook=_unique)
    except json.JSONDecodeError as error:
        raise ValueError(f"line {error.lineno}: not valid JSON: {error.msg}") from None
    except RecursionError:
        raise ValueError(TOO_DEEP) from None
    check_shape(data)
    return data


def check_shape(data: Any) -> None:
    """Refuse what could be read but not stored. Raises ValueError."""
    level = [data]
    for _ in range(MAX_DEPTH + 1):
        if re.search(r"[\ud800-\udfff]", "".join(each for each in level if isinstance(each, str))):
            raise ValueError("a text has half of a surrogate pair in it")
        level = [
            inner
            for outer in level
            if isinstance(outer, dict | list)
            for inner in ((*outer, *outer.values()) if isinstance(outer, dict) else outer)
        ]
        if not level:
            return
    raise ValueError(TOO_DEEP)


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    keys: dict[str, Any] = {}
    for key, value in pairs:
        if key in keys:
            raise ValueError(f"the key {shown(key)} is given twice; keep one")
        keys[key] = value
    return keys


def parse_yaml(text: str) -> Any:
    """Raises ValueError."""
    try:
        return _Builder(text).document()
    except yaml.MarkedYAMLError as error:
        number = error.problem_mark.line if error.problem_mark else 0
        line = "".join(text.splitlines()[number : number + 1])
        hint = "check the indentation, and put quotes around values that have : # { [ * or @ in them"
        if "\t" in line:
            hint = "indent with spaces, not tabs"
        raise ValueError(f"line {number + 1}: not valid YAML: {error.problem}; {hint}") from None
    except yaml.YAMLError:
        raise ValueError("not YAML: it has control characters in it; save it as plain UTF-8 text") from None


class _Builder:
    def __init__(self, text: str) -> None:
        self._lines = text.splitlines()
        self._events: Iterator[Any] = yaml.parse(text, Loader=yaml.CBaseLoader)
        self._anchors: dict[str, tuple[Any, int]] = {}
        self._weight = 0
        self._aliased = 0

    def document(self) -> Any:
        found = None
        for event in self._events:
            if isinstance(event, yaml.DocumentStartEvent):
                if (data := self._value(next(self._events), ())) is not None and found is not None:
                    raise _at(event, "a second document starts; put several jobs in a suite, under `jobs`")
                found = found if data is None else data
        return found

    def _value(self, event: Any, path: tuple[str, ...]) -> Any:
        if len(path) > MAX_DEPTH:
            raise _at(event, TOO_DEEP)
        if isinstance(event, yaml.AliasEvent):
            return self._alias(event)
        if event.tag not in (None, "tag:yaml.org,2002:str"):
            raise _at(event, "tags are not supported; put quotes around a value that starts with !")
        before = self._weight
        self._weight += VALUE_WEIGHT
        value: Any
        if isinstance(event, yaml.ScalarEvent):
            value = self._scalar(event, path)
        elif isinstance(event, yaml.SequenceStartEvent):
            value = [self._value(item, (*path, "")) for item in self._until(yaml.SequenceEndEvent)]
        else:
            value = self._mapping(path)
        if event.anchor:
            self._anchors[event.anchor] = value, self._weight - before
        return value

    def _until(self, end: type[yaml.Event]) -> Iterator[Any]:
        while not isinstance(event := next(self._events), end):
            yield event

    def _alias(self, event: Any) -> Any:
        if event.anchor not in self._anchors:
            raise _at(event, "this alias has no anchor; put quotes around a value that starts with *")
        value, weight = self._anchors[event.anchor]
        self._weight += weight
        self._aliased += weight
        if self._aliased > MAX_ALIASED:
            raise _at(event, "aliases repeat too much; put what jobs share under `defaults`")
        return value

    def _scalar(self, event: Any, path: tuple[str, ...]) -> str | None:
        text: str = event.value
        self._weight += len(text)
        if event.style or event.tag:
            return text
        if not text and event.anchor:
            raise _at(event, "this anchor has no value; put quotes around a value that starts with &")
        if not HASH_IS_TEXT.isdisjoint(path) and re.match(r" *#[^\s#]", self._after(event)):
            raise _at(
                event,
                "YAML reads ` #` as the start of a comment; put quotes around the value, as in "
                "`click \"#buy\"` or `'click #buy'`, or a space after the # of a real comment",
            )
        return None if text in NULLS else text

    def _after(self, event: Any) -> str:
        """What follows a scalar on its line."""
        end = event.end_mark
        return self._lines[end.line][end.column : end.column + 200] if end.line < len(self._lines) else ""

    def _mapping(self, path: tuple[str, ...]) -> dict[str, Any]:
        keys: dict[str, Any] = {}
        inherited: dict[str, Any] = {}
        for event in self._until(yaml.MappingEndEvent):
            if not isinstance(event, yaml.ScalarEvent):
                raise _at(event, 'put quotes around a value that starts with {, as in "{{password}}"')
            if re.match(r" *[,}]", self._after(event)):
                raise _at(
                    event, "within { }, put quotes around a value with a comma, and a space after each :"
                )
            key = event.value
            self._weight += len(key)
            value = self._value(next(self._events), (*path, key))
            if key == "<<":
                for source in value if isinstance(value, list) else [value]:
                    if not isinstance(source, dict):
                        raise _at(event, "`<<` takes an alias of keys and values")
                    inherited = source | inherited
            elif key in keys:
                raise _at(event, f"the key {shown(key)} is given twice; keep one")
            else:
                keys[key] = value
        return inherited | keys


def _at(event: Any, problem: str) -> ValueError:
    return ValueError(f"line {event.start_mark.line + 1}: {problem}")
