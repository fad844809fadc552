"""A trace: a task that was done by hand, as command lines with placeholders for what was typed."""

import re
from datetime import datetime
from typing import Literal

from pydantic import Field

from farm.errors import InputError
from farm.model.base import Input

PLAIN_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,59}")


def plain_name(name: str, kind: str) -> str:
    """A name that is fit for a file, a key and a URL. Raises InputError."""
    if not PLAIN_NAME.fullmatch(name):
        raise InputError(f"A {kind}'s name is 1 to 60 letters, digits, _ and -, such as `checkout`.")
    return name


class Parameter(Input):
    name: str
    field: str
    """Where it was typed."""
    masked: bool = False
    """It looks like a password, so it cannot be kept."""
    example: str | None = None
    """What was typed, if it was kept. A parameter with no example travels as a secret."""


class TraceStep(Input):
    command: str
    failed: bool = False
    """It is left out of replays."""
    output: str | None = None


class Trace(Input):
    format_version: Literal[1] = 1
    name: str
    task: str = ""
    learned_at: datetime | None = None
    url: str
    """Where the browser was when learning began."""
    parameters: list[Parameter] = []
    steps: list[TraceStep] = Field(default=[], max_length=10_000)
    lossy: bool = False
    gaps: list[str] = []
    """What happened in the browser and is not in `steps`."""
