"""Rewrite the last section of docs/cli.md from the commands' own help."""

from collections.abc import Iterator
from pathlib import Path

import click

from farm.cli.main import cli

PAGE = Path(__file__).resolve().parent.parent / "docs" / "cli.md"
MARK = "<!-- From here on, `make docs` writes this page. -->\n"


def sections(command: click.Command, name: str, parent: click.Context | None = None) -> Iterator[str]:
    context = click.Context(command, parent, name, terminal_width=100, **command.context_settings)
    yield f"\n### {context.command_path}\n\n```text\n{command.get_help(context)}\n```\n"
    if isinstance(command, click.Group):
        for child in command.list_commands(context):
            yield from sections(command.get_command(context, child), child, context)


def page() -> str:
    return PAGE.read_text().partition(MARK)[0] + MARK + "".join(sections(cli, "farm"))


if __name__ == "__main__":
    PAGE.write_text(page())
