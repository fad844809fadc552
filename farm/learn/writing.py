"""From a lesson to its trace, which holds no typed value but those that were kept."""

import re
from collections.abc import Mapping
from dataclasses import replace
from datetime import UTC, datetime
from functools import cache

from farm.errors import InputError
from farm.learn.echoes import Echoes, structure
from farm.learn.lesson import Lesson, Seen
from farm.learn.typed import Replacer, Typed, without_tokens
from farm.model import steps
from farm.model.commands import to_command
from farm.model.problems import unknown
from farm.model.spellings import in_base64
from farm.model.template import NAME
from farm.model.trace import Parameter, Trace, TraceStep
from farm.model.urls import BLANK

LONGEST_OUTPUT = 4_000
LONGEST_TOKEN = 500
SHORTEST_ENCODED = 5
READS_CARRIED = re.compile(r"\bcookie|(?:local|session)Storage")


def write_trace(lesson: Lesson, name: str, task: str = "", keep: Mapping[str, str] | None = None) -> Trace:
    """`keep` gives inputs the names under which they are kept. Raises InputError."""
    copies = _named(lesson.typed, keep or {})
    values = list(copies.values())
    encoded = [Typed(text) for it in values if it.masked for text in in_base64(it.value)]
    hide = Replacer([*values, *(it for it in encoded if len(it.value) >= SHORTEST_ENCODED)], any_case=True)
    # A command cannot do without a value, so there even one that is no input needs a name.
    unnamed = [it for it in values if not it.name and it.field]
    inputs = [it for it in values if it.name]
    spare = [replace(it, name=f"hidden_{number}") for number, it in enumerate(unnamed, 1)]
    named = inputs + spare
    own_words = _own_words(lesson, named)

    @cache
    def echoes(kept: int) -> Echoes:
        # A kept value is a parameter only from where it was typed. Any other may stand nowhere.
        later = [it for it in named if it.kept][kept:]
        return Echoes([it for it in named if it not in later], own_words)

    gaps, written = list(lesson.gaps), []
    for number, seen in enumerate(lesson.seen):
        step = echoes(sum(it.kept and it.step <= number for it in named)).step(seen.step)
        if command := to_command(_with_inputs(step, {key: copies[it] for key, it in seen.inputs.items()})):
            written.append(TraceStep(command=command, failed=seen.failed, output=_output(seen, hide)))
        elif not seen.failed:
            gaps.append(f"Step {number + 1}: `{step.action}` cannot be written as a command line.")
    url = re.sub(r"(?<=://)[^/?#]*@", "", lesson.url or "", count=1)
    url = echoes(0).url(url) if url.startswith("http") else BLANK
    text = " ".join([url, *(step.command for step in written)])
    in_field = Replacer(it for it in named if not it.kept and not it.is_short and it not in own_words)
    return Trace(
        name=name,
        task=Replacer(it for it in values if not it.kept)(task),
        learned_at=datetime.now(UTC).replace(microsecond=0),
        url=url,
        parameters=[
            Parameter(
                name=it.name,
                field=in_field(it.field),
                masked=it.masked,
                example=it.value if it.kept else None,
            )
            for it in inputs + [it for it in spare if it.placeholder in text]
        ],
        steps=written,
        lossy=bool(gaps),
        gaps=gaps,
    )


def _named(typed: list[Typed], keep: Mapping[str, str]) -> dict[Typed, Typed]:
    """A copy of each value, with its final name. A refusal must leave the lesson as it was."""
    inputs = {it.name: it for it in typed if it.name}
    passwords = [it for it in typed if it.masked]
    for old, new in keep.items():
        if old not in inputs:
            raise InputError(f"--param: {unknown('input', old, inputs)}. `farm learn status` lists them.")
        if not re.fullmatch(NAME, new) or re.fullmatch(r"input_\d+", new):
            raise InputError(f"--param {old}: give it a name of letters, digits, _ and -, such as `species`.")
        value = inputs[old].value
        if any(value == it.value or (not it.is_short and it.value in value) for it in passwords):
            raise InputError(
                f"{old} may be a password, so it cannot be kept. Leave out its --param: a replay takes "
                f"it as a secret, from --param {old}=… or FARM_PARAM_{old.upper()}."
            )
    if len({new.lower() for new in keep.values()}) < len(keep):
        raise InputError("--param gives two inputs the same name.")
    return {
        it: Typed(it.value, keep.get(it.name or "", it.name), it.field, it.masked, it.name in keep, it.step)
        for it in typed
    }


def _own_words(lesson: Lesson, values: list[Typed]) -> set[Typed]:
    pieces = [" ".join(structure(seen.step)) for seen in lesson.seen]
    start = (lesson.url or "").partition("?")[0]
    return {
        it
        for it in values
        if it.is_word and any(it.value in each for each in (start, *pieces[: it.step + 1]))
    }


def _with_inputs(step: steps.AnyStep, inputs: dict[str, Typed]) -> steps.AnyStep:
    blanks = {key: typed.placeholder for key, typed in inputs.items()}
    if isinstance(step, steps.SetHeaders):
        return step.model_copy(update={"headers": step.headers | blanks})
    if isinstance(step, steps.Cookies) and step.cookie and blanks:
        return step.model_copy(update={"cookie": step.cookie.model_copy(update={"value": blanks["cookie"]})})
    return step.model_copy(update={"text": blanks["keys"]} if "keys" in blanks else blanks)


def _output(seen: Seen, hide: Replacer) -> str | None:
    if not (output := seen.output):
        return None
    step = seen.step
    if (isinstance(step, steps.Storage) and step.key) or (
        isinstance(step, steps.Eval) and READS_CARRIED.search(step.script)
    ):
        return f"({len(output)} characters)"
    window = LONGEST_OUTPUT + hide.reach + LONGEST_TOKEN
    text = without_tokens(hide(output[:window])).encode(errors="replace").decode()
    if len(output) <= window and len(text) <= LONGEST_OUTPUT:
        return text
    # The window may end in the first half of a value, which nothing recognises.
    return text[: -hide.reach - LONGEST_TOKEN if len(output) > window else None][:LONGEST_OUTPUT] + "…"
