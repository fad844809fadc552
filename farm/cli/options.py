"""Options that several commands share."""

import functools
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

Command = Callable[..., Any]
Decorator = Callable[[Command], Command]


def _group(*decorators: Decorator) -> Decorator:
    return lambda command: functools.reduce(lambda inner, add: add(inner), reversed(decorators), command)


class Dimensions(click.ParamType[dict[str, int]]):
    name = "WxH"

    def get_metavar(self, param: click.Parameter, ctx: click.Context) -> str:
        return self.name

    def convert(self, value: str, param: click.Parameter | None, ctx: click.Context | None) -> dict[str, int]:
        if not (match := re.fullmatch(r"(\d{1,6})[xX\u00d7](\d{1,6})", value.strip())):
            self.fail(f"{value!r} is not a size. Write it like 1280x720.", param, ctx)
        return {"width": int(match[1]), "height": int(match[2])}


def pairs(separator: str) -> Callable[[click.Context, click.Parameter, tuple[str, ...]], dict[str, str]]:
    """A callback that makes a mapping of a repeated option. Its message never repeats the value."""

    def split(ctx: click.Context, param: click.Parameter, values: tuple[str, ...]) -> dict[str, str]:
        parts = [value.partition(separator) for value in values]
        if not all(name.strip() and found for name, found, _ in parts):
            raise click.BadParameter(f"write it as NAME{separator}VALUE.")
        return {name.strip(): value.strip() if separator == ":" else value for name, _, value in parts}

    return split


def _flag(name: str, key: str, help: str, **more: Any) -> tuple[str, Decorator]:
    return key, click.option(name, key, help=help, default=None, **more)


def _gathered(into: str, *flags: tuple[str, Decorator]) -> Decorator:
    """Add flags. The command gets those that were given as one mapping, of options for `Client.read`."""

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def gather(**arguments: Any) -> Any:
            values = {key: arguments.pop(key) for key, _ in flags}
            given: dict[str, Any] = {
                key: list(value) if isinstance(value, tuple) else value
                for key, value in values.items()
                if value not in (None, (), {})
            }
            given |= {f"viewport_{side}": pixels for side, pixels in given.pop("viewport", {}).items()}
            return command(**arguments, **{into: given})

        return _group(*(option for _, option in flags))(gather)

    return decorate


# Each sets the job key of that name, over what the job's file says. Ranges are checked with the job.
job_flags = _gathered(
    "job_keys",
    _flag("--do", "commands", "A step, as a command line. Repeatable.", metavar="COMMAND", multiple=True),
    _flag("--viewport", "viewport", "The page's size in CSS pixels.", type=Dimensions()),
    _flag("--device", "device", "A device, such as 'iPhone 15'.", metavar="NAME"),
    _flag("--scale", "scale", "Device pixels for each CSS pixel.", type=float, metavar="N"),
    _flag("--size", "size", "The clip's size.", type=Dimensions()),
    _flag("--fps", "fps", "Frames a second, 1 to 60.", type=int, metavar="N"),
    _flag("--clock", "clock", "Real time, or frame by frame.", type=click.Choice(["live", "stepped"])),
    _flag("--headed", "headed", "Show the browser's window.", is_flag=True),
    _flag("--color-scheme", "color_scheme", "The page's theme.", type=click.Choice(["light", "dark"])),
    _flag("--storage-state", "storage_state", "Playwright's saved login state.", metavar="FILE"),
    _flag("--header", "headers", "Sent to the target's origin only. Repeatable.",
          metavar="NAME:VALUE", multiple=True, callback=pairs(":")),
    _flag("--secret", "secrets", "A value for {{NAME}} in steps. Repeatable.",
          metavar="NAME=VALUE", multiple=True, callback=pairs("=")),
    _flag("--ignore-https-errors", "ignore_https_errors", "Accept any certificate.", is_flag=True),
    _flag("--tail-wait-ms", "tail_wait_ms", "Keep recording after the last step.", type=int, metavar="N"),
    _flag("--timeout-ms", "timeout_ms", "The limit for a whole job.", type=int, metavar="N"),
    _flag("--output-name", "output_name", "The stem of the files' names.", metavar="NAME"),
)  # fmt: skip
batch_flags = _gathered(
    "batch_keys",
    _flag("--base-url", "base_url", "Move the suite to this deploy.", metavar="URL"),
    _flag("--against", "against", "Compare with this deploy instead of a baseline.", metavar="URL"),
    _flag("--baseline", "baseline", "Compare with this baseline; fail if there is none.", metavar="NAME"),
    _flag("--suite", "name", "The name that baselines are filed under.", metavar="NAME"),
    _flag("--include", "include", "Only these of a sitemap's pages.", metavar="GLOB", multiple=True),
    _flag("--exclude", "exclude", "Not these of a sitemap's pages.", metavar="GLOB", multiple=True),
    _flag("--per-host", "per_host", "The most jobs at once on one host.", type=int, metavar="N"),
)


def output(default: str) -> Decorator:
    folder = click.Path(path_type=Path)
    return click.option(
        "-o", "--output", type=folder, metavar="DIR", help=f"Where files go. Default: {default}."
    )


as_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON document on stdout.")
slots = click.option(
    "--slots",
    type=click.IntRange(1, 256),
    metavar="N",
    help="Browsers at once. Default: by cores and memory.",
)
timeout = click.option(
    "--timeout", type=click.FloatRange(0), metavar="S", help="Stop waiting after this many seconds."
)
batch = _group(
    click.argument("inputs", nargs=-1, required=True, metavar="INPUT..."),
    batch_flags,
    click.option("--dry-run", is_flag=True, help="List what would be recorded, and stop."),
)
_file = click.Path(dir_okay=False, path_type=Path)
reports = _group(
    click.option("--junit", type=_file, help="Write JUnit XML."),
    click.option("--summary", type=_file, help="Write a Markdown summary, fit for a pull request."),
)
