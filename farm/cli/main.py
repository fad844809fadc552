"""The list of commands, and what becomes of errors."""

import os
import sys
from difflib import get_close_matches
from functools import cache
from pkgutil import resolve_name
from typing import NoReturn

import click

from farm.cli.terminal import say
from farm.errors import FarmError, UnavailableError

COMMANDS = {
    "run": "farm.cli.submitting:run",
    "submit": "farm.cli.submitting:submit",
    "status": "farm.cli.results:status",
    "wait": "farm.cli.results:wait",
    "fetch": "farm.cli.results:fetch",
    "approve": "farm.cli.changes:approve",
    "cancel": "farm.cli.changes:cancel",
    "retry": "farm.cli.changes:retry",
    "prune": "farm.cli.changes:prune",
    "serve": "farm.cli.serving:serve",
    "up": "farm.cli.serving:up",
    "token": "farm.cli.tokens:token",
    "hooks": "farm.cli.hooks:hooks",
    "session": "farm.cli.sessions:session",
    "learn": "farm.cli.learning:learn",
    "replay": "farm.cli.learning:replay",
}
"""Commands that need a browser come from `workers`, through the entry points `farm.commands`."""
INTERRUPTED = 130


@cache
def _all_commands() -> dict[str, str]:
    from importlib.metadata import entry_points

    return {point.name: point.value for point in entry_points(group="farm.commands")} | COMMANDS


class LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(_all_commands())

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        target = COMMANDS.get(cmd_name) or _all_commands().get(cmd_name)
        if (
            not target
            and not ctx.resilient_parsing
            and (near := get_close_matches(cmd_name, _all_commands()))
        ):
            ctx.fail(f"No such command {cmd_name!r}. Did you mean {near[0]!r}?")
        return resolve_name(target) if target else None


@click.group(
    "farm",
    cls=LazyGroup,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog="Exit codes: 0 all well; 1 a job failed or changed; 2 bad input; 3 something is missing or "
    "unreachable.",
)
@click.version_option(package_name="browser-recording-farm", prog_name="farm")
def cli() -> None:
    """Record URLs and flows as true MP4 clips, at scale, and see what changed."""


def main() -> NoReturn:
    try:
        # Without standalone mode Click returns the command's value, which is its exit code.
        sys.exit(cli(prog_name="farm", standalone_mode=False))
    except click.ClickException as error:
        error.show()
        sys.exit(error.exit_code)
    except click.Abort:
        _fail("Interrupted.", INTERRUPTED)
    except FarmError as error:
        _fail(str(error), error.exit_code)
    except Exception as error:
        if os.environ.get("FARM_LOG_LEVEL") == "debug":
            raise
        if isinstance(error, OSError):
            _fail(str(error), UnavailableError.exit_code)
        _fail(f"Unexpected {type(error).__name__}: {error}\nFARM_LOG_LEVEL=debug shows where.", 1)


def _fail(message: str, code: int) -> NoReturn:
    say(message, label="error")
    sys.exit(code)
