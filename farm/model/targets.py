"""How a step names an element."""

from typing import Literal

from pydantic import Field

from farm.model.base import Input


class Find(Input):
    """An element as a person would describe it."""

    by: Literal["role", "text", "label", "placeholder", "alt", "title", "testid", "css"]
    value: str
    name: str | None = None
    """The accessible name, with `by: role`."""
    exact: bool = False
    nth: int | None = None
    """Which match, from 0; -1 is the last."""


class AnyOf(Input):
    """The first alternative that matches. Each is a chain: every link is looked for inside the one before."""

    any_of: list[list[str | Find]] = Field(min_length=1)


# A string is CSS, `xpath=…`, `text=…`, or a ref (`@e1`) from the last snapshot.
Target = str | Find | AnyOf
