"""`farm learn` and `farm replay`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from farm.cli import options
from farm.cli.terminal import plural, print_json, print_line, print_table, say

if TYPE_CHECKING:
    from farm.learn.control import Listeners, Progress
    from farm.model.trace import Parameter


def _listeners() -> "Listeners":
    from farm.learn.control import Listeners
    from farm.settings import load_settings

    return Listeners(load_settings())


@click.group()
def learn() -> None:
    """Turn a task that you do by hand into a trace, for `farm replay`."""


@learn.command()
@click.argument("name")
@click.option(
    "--session",
    metavar="S",
    envvar="AGENT_BROWSER_SESSION",
    default="default",
    help="The running agent-browser session. Default: AGENT_BROWSER_SESSION, else `default`.",
)
@click.option("--farm-session", metavar="S", help="Learn from this `farm session` instead.")
@options.as_json
def start(name: str, session: str, farm_session: str | None, as_json: bool) -> None:
    """Start listening, in the background.

    With agent-browser, recording begins after your next `get url`, which also says where a replay starts.
    """
    progress = _listeners().start(name, farm_session or session, ours=farm_session is not None)
    say(_state(progress))
    say(f'When the task is done: farm learn stop {name} --task "what it does"')
    if as_json:
        print_json(progress)


@learn.command()
@click.argument("name", required=False)
@options.as_json
def status(name: str | None, as_json: bool) -> None:
    """List the steps so far, and the typed inputs without their values."""
    lessons = [_listeners().status(name)] if name else _listeners().all()
    if not lessons:
        say("Nothing is being learned.")
    if as_json:
        print_json(lessons[0] if name else {"lessons": [each.model_dump(mode="json") for each in lessons]})
        return
    for progress in lessons:
        print_line(_state(progress))
        for number, step in enumerate(progress.steps, 1):
            print_line(f"{number:3}. {step.command}{'  (failed)' * step.failed}")
        print_table([_parameter(each) for each in progress.inputs])
        _say_gaps(progress.gaps)


@learn.command()
@click.argument("name")
@click.option("--task", required=True, metavar="TEXT", help="What the task does, in a few words.")
@click.option(
    "--param",
    "keep",
    multiple=True,
    metavar="input_N=NAME",
    callback=options.pairs("="),
    help="Name an input, and keep what was typed as its example. Repeatable.",
)
@options.as_json
def stop(name: str, task: str, keep: dict[str, str], as_json: bool) -> None:
    """Write the trace, print its path and end the listener."""
    learned = _listeners().stop(name, task, keep)
    trace = learned.trace
    failed = sum(step.failed for step in trace.steps)
    say(
        f"Learned {plural(len(trace.steps) - failed, 'step')}"
        + (f", and {failed} that failed." if failed else ".")
    )
    print_table([_parameter(each) for each in trace.parameters], err=True)
    _say_gaps(trace.gaps)
    if learned.earlier:
        say(f"The earlier trace of this name is now {learned.earlier}")
    say(" ".join([f"To record it: farm replay {name}", *(f"--param {it.name}=…" for it in trace.parameters)]))
    if as_json:
        print_json(learned)
    else:
        print_line(str(learned.path))


@learn.command()
@click.argument("name")
def cancel(name: str) -> None:
    """End the listener and write nothing."""
    _listeners().cancel(name)
    say(f"Stopped learning {name}.")


@click.command()
@click.argument("trace", metavar="NAME|TRACE")
@click.option(
    "--param",
    "params",
    multiple=True,
    metavar="NAME=VALUE",
    callback=options.pairs("="),
    help="A parameter's value. Default: the variable FARM_PARAM_NAME. Repeatable.",
)
@click.option(
    "--each",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="A CSV with a column for each parameter: one job a row.",
)
@click.option("--base-url", metavar="URL", help="Replay on this deploy.")
@options.output("recordings/BATCH")
@options.slots
@options.timeout
@options.job_flags
@options.as_json
def replay(
    trace: str,
    params: dict[str, str],
    each: Path | None,
    job_keys: dict[str, Any],
    as_json: bool,
    **given: Any,
) -> int:
    """Record a learned task on the farm, with new values."""
    from farm.cli.display import Display, announce, cancel_on_signal, conclude
    from farm.client import Client
    from farm.learn.replay import replays

    with Client() as client:
        jobs, gaps = replays(trace, client.settings.home, params, each)
        _say_gaps(gaps)
        with cancel_on_signal() as cancel, Display(cancel) as display:
            batch = client.run(*jobs, watcher=display, **given, **job_keys)
    code = conclude(batch, as_json)
    announce(batch, as_json)
    return code


def _state(progress: "Progress") -> str:
    name, session = progress.name, progress.session
    if progress.state == "waiting":
        ignored = f" ({plural(progress.ignored, 'command')} ignored so far)" if progress.ignored else ""
        return f"{name}: recording begins after `agent-browser --session {session} get url`{ignored}"
    verb = "recording" if progress.state == "recording" else "no longer hearing"
    return f"{name}: {verb} session {session}, {plural(len(progress.steps), 'step')} so far"


def _parameter(parameter: "Parameter") -> list[str]:
    kind = "masked" if parameter.masked else "" if parameter.example is None else "kept"
    return [parameter.name, parameter.field, kind]


def _say_gaps(gaps: list[str]) -> None:
    if gaps:
        say("\n".join(["The trace is lossy.", *gaps]), "warning")
