"""How a step names an element."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Discriminator, Field, Tag

from farm.model.base import Input


def _selector(text: str) -> str:
    if not text.strip():
        raise ValueError("must not be empty")
    return f"xpath={text}" if text.startswith(("//", "(//")) else text


Selector = Annotated[str, AfterValidator(_selector)]


class Find(Input):
    """An element as a person would describe it."""

    by: Literal["role", "text", "label", "placeholder", "alt", "title", "testid", "css"]
    value: str = Field(min_length=1)
    name: str | None = None
    """The accessible name, with `by: role`."""
    exact: bool = False
    """Match the whole text, in the same case."""
    nth: int | None = Field(default=None, ge=-1)
    """Which match, from 0; -1 is the last."""


def _kind(target: Any) -> str:
    if not isinstance(target, dict | Input):
        return "<text>"
    return "<any>" if {"anyOf", "any_of"} & dict(target).keys() else "<find>"


Link = Annotated[
    Annotated[Selector, Tag("<text>")] | Annotated[Find, Tag("<find>")],
    Discriminator(lambda link: "<find>" if isinstance(link, dict | Input) else "<text>"),
]


class AnyOf(Input):
    """The first alternative that matches. Each is a chain: every link is looked for inside the one before."""

    any_of: list[Annotated[list[Link], Field(min_length=1)]] = Field(min_length=1)


# A string is CSS, `xpath=…`, `text=…`, or a ref (`@e1`) from the last snapshot.
Target = Annotated[
    Annotated[Selector, Tag("<text>")] | Annotated[Find, Tag("<find>")] | Annotated[AnyOf, Tag("<any>")],
    Discriminator(_kind),
]
