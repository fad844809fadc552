"""Writing to the terminal. Messages go to stderr; stdout carries only what a script would read."""

import json
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from farm.model.base import Report

# Page titles and errors come from recorded sites, and must not move the cursor or reorder the line.
CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
COLOURS = {
    **dict.fromkeys(["ok", "succeeded", "finished", "same", "accepted"], "green"),
    **dict.fromkeys(["warning", "changed", "flaky", "missing", "cancelled", "skipped"], "yellow"),
    **dict.fromkeys(["error", "failed", "broken", "refused"], "red"),
    **dict.fromkeys(["new", "running", "preparing"], "cyan"),
}


def inert(text: str) -> str:
    return CONTROLS.sub("\ufffd", text)


def one_line(text: str) -> str:
    return inert(" ".join(text.split()))


def say(message: str, label: str | None = None) -> None:
    prefix = click.style(f"{label}: ", fg=COLOURS.get(label), bold=True) if label else ""
    click.echo(prefix + inert(message).replace("\n", "\n  "), err=True)


def print_line(text: str) -> None:
    click.echo(one_line(text) if "\n" in text else inert(text))


def print_json(document: "Report | dict[str, Any]") -> None:
    data = document if isinstance(document, dict) else document.model_dump(mode="json")
    click.echo(json.dumps(data))


def print_table(rows: Sequence[Sequence[str]], *, err: bool = False) -> None:
    """Aligned columns, with the first coloured by what it says. A long cell pushes on only its own row."""
    cells = [[one_line(cell) for cell in row] for row in rows]
    widths = [min(48, max(map(len, column))) for column in zip(*cells, strict=True)]
    for row in cells:
        padded = [cell.ljust(width) for cell, width in zip(row, widths, strict=True)]
        padded[0] = click.style(padded[0], fg=COLOURS.get(row[0]))
        click.echo("  ".join(padded).rstrip(), err=err)


def plural(count: int, noun: str) -> str:
    return f"{count} {noun}" if count == 1 else f"{count} {noun}{'es' if noun.endswith('ch') else 's'}"
