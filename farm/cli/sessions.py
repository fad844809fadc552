"""`farm session`."""

import contextlib
import shlex
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from farm.cli import options
from farm.cli.terminal import inert, plural, print_json, print_line, print_table, say
from farm.errors import UnavailableError

if TYPE_CHECKING:
    from farm.model.session import Reply, Rolling, Take
    from farm.sessions.session import Session

ENDED_BY = {
    "restart": "was stopped for the new one",
    "length": "reached its cap on length",
    "size": "reached its cap on size",
    "stop": "has stopped",
}
named = click.option("--name", default="default", show_default=True, help="Which session.")
folder = click.argument("folder", required=False, type=click.Path(path_type=Path), metavar="[DIR]")


@contextlib.contextmanager
def _session(name: str) -> Iterator["Session"]:
    from farm.client import Client

    with Client() as client:
        yield client.session(name)


@click.group()
def session() -> None:
    """Drive a browser by hand, and record just the part that matters."""


@session.command("open")
@click.argument("url", required=False)
@named
@click.option("--local", is_flag=True, help="Use the embedded farm, even if another is configured.")
@click.option("--idle", "idle_seconds", type=float, metavar="S", help="End after this long with no command.")
@click.option("--limit", "limit_seconds", type=float, metavar="S", help="End after this long in all.")
@options.job_flags
@options.as_json
def open_(url: str | None, name: str, job_keys: dict[str, Any], as_json: bool, **given: Any) -> int:
    """Hold a browser on a slot.

    With no farm configured, the embedded one starts in the background and ends with its last session.
    --timeout-ms is the limit for each command.
    """
    from functools import cache

    lines = job_keys.pop("commands", [])
    with _session(name) as held:
        reply = held.open(url, on_wait=cache(say), **given, **job_keys)
        say(f"Session {name} is open.")
        for line in lines:
            if reply.ok:
                _tell(reply, False)
                reply = held.do(line)
    return _tell(reply, as_json)


@session.command(context_settings={"allow_interspersed_args": False})
@named
@options.as_json
@click.argument("words", nargs=-1, required=True, metavar="COMMAND...")
def do(name: str, as_json: bool, words: tuple[str, ...]) -> int:
    """Run a command line, and print its output.

    Such as `snapshot -i`, `click @e3` or `fill "#email" me@example.com`: see docs/steps.md. Put --name and
    --json before the command, which may have a --name of its own.
    """
    rest = list(words)
    # Only `find` has a --name of its own, so elsewhere ours may come last too.
    while len(rest) > 1 and "--" not in rest:
        if rest[-1] == "--json":
            as_json, rest = True, rest[:-1]
        elif len(rest) > 2 and rest[-2] == "--name" and rest[0] != "find":
            name, rest = rest[-1], rest[:-2]
        else:
            break
    with _session(name) as held:
        return _tell(held.do(rest[0] if len(rest) == 1 else shlex.join(rest)), as_json)


@session.command()
@named
@options.as_json
def close(name: str, as_json: bool) -> int:
    """End the session. A running take's clips are kept."""
    with _session(name) as held:
        return _tell(held.close(), as_json)


@session.command("list")
@options.as_json
def list_(as_json: bool) -> None:
    """List the sessions that are open or wait for a slot."""
    from farm.client import Client
    from farm.model.session import SessionList

    with Client() as client:
        sessions = client.sessions()
    if as_json:
        print_json(SessionList(sessions=sessions))
    elif not sessions:
        say("No session is open.")
    else:
        print_table(
            [
                [
                    it.name,
                    it.state,
                    f"since {it.created_at.astimezone():%H:%M:%S}",
                    it.waiting or _rolling(it.rolling),
                ]
                for it in sessions
            ]
        )


@session.group()
def record() -> None:
    """Start and stop takes. Nothing is reloaded, so the page stays as it is."""


@record.command()
@folder
@click.option("--size", type=options.Dimensions(), help="The clips' size. Default: the viewport's.")
@named
@options.as_json
def start(folder: Path | None, size: dict[str, int] | None, name: str, as_json: bool) -> int:
    """Start a take, and end the running one.

    Its clips go to DIR on this machine. Default: a private folder in FARM_HOME.
    """
    with _session(name) as held:
        reply = held.record_start(folder, size)
    code = _tell(reply, as_json)
    if rolling := reply.rolling:
        say(f"Recording take {rolling.number}, {_caps(rolling)}.")
    return code


@record.command()
@named
@options.as_json
def stop(name: str, as_json: bool) -> int:
    """End the take, and print the path of each of its clips."""
    with _session(name) as held:
        reply = held.record_stop()
    if reply.ended and reply.error == reply.ended and reply.ended_by != "lost":
        reply.ok, reply.error = True, None  # Whatever was running has stopped, and its clips are here.
    if reply.ok and not reply.takes:
        say("Nothing is being recorded.")
    return _tell(reply, as_json)


@record.command()
@named
@options.as_json
def status(name: str, as_json: bool) -> None:
    """Say whether a take is running, and where the earlier ones are."""
    with _session(name) as held:
        state = held.status()
    if as_json:
        print_json(state)
        return
    rolling = state.rolling and f"{_rolling(state.rolling).capitalize()}, {_caps(state.rolling)}."
    print_line(state.ending if state.state == "ended" else rolling or "Nothing is being recorded.")
    for take in state.takes:
        print_line(_summary(take))
        for clip in take.clips:
            print_line(
                f"  {clip.path or f'{clip.file_name} (farm session record fetch --take {take.number})'}"
            )
        _warn(take)


@record.command()
@folder
@click.option("--take", type=click.IntRange(1), metavar="N", help="Which take. Default: the last.")
@named
@options.as_json
def fetch(folder: Path | None, take: int | None, name: str, as_json: bool) -> int:
    """Fetch a take's clips again, also after the session has ended."""
    from farm.model.session import Reply

    with _session(name) as held:
        found = held.fetch(folder, take)
        return _tell(Reply(session=held.status().id, takes=[found]), as_json)


def _tell(reply: "Reply", as_json: bool) -> int:
    """Stdout gets what the command printed, or else the paths of what it made."""
    for warning in reply.warnings:
        say(warning, "warning")
    stills = [media.path for media in reply.media if media.path]
    quiet = as_json or reply.output is not None
    for take in reply.takes:
        say(_summary(take))
        _warn(take)
        for clip in take.clips:
            if clip.path:
                (say if quiet else print_line)(clip.path)
    if as_json:
        print_json(reply.model_dump(mode="json") | _details(reply))
    elif stills or reply.output is not None:
        click.echo(inert("\n".join(stills) or reply.output or ""))
    if reply.error:
        say(reply.error, "error")
    elif reply.ended:
        say(reply.ended)
    return 0 if reply.ok else UnavailableError.exit_code if reply.ended_by in ("lost", "shutdown") else 1


def _details(reply: "Reply") -> dict[str, Any]:
    from farm.cli.details import tool_result

    return tool_result(reply.takes[-1], reply.takes[-1].final_url or "the page") if reply.takes else {}


def _summary(take: "Take") -> str:
    seconds = max((clip.duration_seconds or 0 for clip in take.clips), default=0)
    how = ENDED_BY.get(take.ended_by, "ended with its session")
    return f"Take {take.number} {how}: {plural(len(take.clips), 'clip')}, {seconds:.1f} s."


def _warn(take: "Take") -> None:
    for warning in [*take.warnings, *([take.error.message] if take.error else [])]:
        say(warning, "warning")


def _rolling(rolling: "Rolling | None") -> str:
    if rolling is None:
        return ""
    seconds = (datetime.now(UTC) - rolling.started_at).total_seconds()
    return f"recording take {rolling.number} for {seconds:.0f} s"


def _caps(rolling: "Rolling") -> str:
    return f"up to {rolling.max_seconds:g} s or {rolling.max_bytes / 2**20:.4g} MB"
