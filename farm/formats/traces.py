"""Traces on the submitter's disk, and the jobs that they become."""

import itertools
import os
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from farm.errors import InputError
from farm.formats.documents import parse_json
from farm.formats.files import decoded, read_file
from farm.model.layers import Keys
from farm.model.problems import shown, unknown, within
from farm.model.steps import AnyStep, Open, read_step
from farm.model.template import PLACEHOLDER, filled_step, filled_url
from farm.model.trace import PLAIN_NAME, Parameter, Trace
from farm.model.urls import BLANK


def literal(text: str) -> str:
    """Text whose own braces are not taken for a placeholder."""
    return PLACEHOLDER.sub(lambda match: "\\" + match[0], text)


def variable(name: str) -> str:
    return "FARM_PARAM_" + name.upper().replace("-", "_")


def save_trace(trace: Trace, home: Path) -> tuple[Path, Path | None]:
    """Returns where it is, and where an earlier one of its name has been moved to. Raises InputError."""
    path, earlier = home / "traces" / f"{trace.name}.json", None
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        # A temporary file has mode 0600 from the start.
        with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as file:
            file.write(trace.model_dump_json(indent=2, exclude_none=True).encode() + b"\n")
        if path.exists():
            names = (path.with_suffix(f".{number}.json") for number in itertools.count(1))
            earlier = path.replace(next(name for name in names if not name.exists()))
        return Path(file.name).replace(path), earlier
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. Put that right, and stop again.") from None


def find_trace(name: str, home: Path, folder: Path = Path()) -> Path:
    """A learned trace by its name, or a file below `folder`. Raises ValueError."""
    if not PLAIN_NAME.fullmatch(name):
        return folder / os.path.expanduser(name)  # noqa: PTH111 (pathlib raises for an unknown user)
    known = {path.stem: path for path in (home / "traces").glob("*.json") if PLAIN_NAME.fullmatch(path.stem)}
    if name not in known:
        raise ValueError(unknown("trace", name, known) + ("" if known else "; `farm learn` makes one"))
    return known[name]


def read_trace(path: Path) -> Trace:
    """Raises ValueError."""
    data = parse_json(decoded(read_file(path)))
    if not isinstance(data, dict) or "formatVersion" not in data:
        raise ValueError("it is not a trace; `farm learn` makes one, and `farm run` takes a job")
    if data["formatVersion"] != 1:
        raise ValueError("its formatVersion is not 1; it needs a newer version of farm")
    return Trace.model_validate(data)


class Replay:
    """A trace, ready to become one job for each set of values. Methods raise ValueError."""

    def __init__(self, trace: Trace) -> None:
        self.trace = trace
        self.gaps = trace.gaps or ["The trace does not say what."] * trace.lossy
        self._url = trace.url
        self._steps: list[tuple[AnyStep, set[str]]] = []
        for index, written in enumerate(trace.steps):
            if not written.failed:
                with within("steps", index):
                    self._steps.append((read_step(written.command), _names(written.command)))
        used = _names(trace.url).union(*(names for _, names in self._steps))
        self.parameters = {name: Parameter(name=name, field="a step") for name in sorted(used)}
        self.parameters |= {each.name: each for each in trace.parameters}
        self._needed = [each for name, each in self.parameters.items() if name in used]
        if self._url == BLANK and self._steps and isinstance(first := self._steps[0][0], Open):
            self._url = first.url
            del self._steps[0]

    def is_secret(self, name: str) -> bool:
        return self.parameters[name].masked or self.parameters[name].example is None

    def job(self, given: Mapping[str, str], environ: Mapping[str, str] = os.environ) -> Keys:
        values = self._values(given, environ)
        secret = {name for name in values if self.is_secret(name)}
        carried: set[str] = set()

        def is_open(names: set[str]) -> bool:
            # A secret is filled in by the worker, and with it whatever else its step has.
            if names & secret:
                carried.update(names)
            return not names & secret

        steps = [
            _literally(_keys(filled_step(step, values))) if is_open(names) else _keys(step)
            for step, names in self._steps
        ]
        url = filled_url(self._url, values) if is_open(_names(self._url)) else self._url
        secrets = {name: values[name] for name in sorted(carried)}
        return {"name": self.trace.name, "url": url, "steps": steps, "secrets": secrets}

    def _values(self, given: Mapping[str, str], environ: Mapping[str, str]) -> dict[str, str]:
        for name in given:
            if name not in self.parameters:
                raise ValueError(unknown("parameter", name, self.parameters))
        found = {it.name: environ[variable(it.name)] for it in self._needed if environ.get(variable(it.name))}
        values = found | dict(given)
        if missing := [it for it in self._needed if it.name not in values]:
            raise ValueError("\n".join(map(_missing, missing)))
        return values


def _missing(parameter: Parameter) -> str:
    example = "" if parameter.example is None else f", such as {shown(parameter.example)}"
    return (
        f"the parameter {parameter.name} (for {parameter.field}) is missing; give it a value{example}, "
        f"or set {variable(parameter.name)}"
    )


def _names(text: str) -> set[str]:
    return {match[2] for match in PLACEHOLDER.finditer(text) if not match[1]}


def _keys(step: AnyStep) -> Keys:
    return step.model_dump(mode="json", exclude_defaults=True)


def _literally(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _literally(each) for key, each in value.items()}
    if isinstance(value, list):
        return list(map(_literally, value))
    return literal(value) if isinstance(value, str) else value
