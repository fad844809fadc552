"""The jobs that replay a trace."""

from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from farm.formats.files import read_file
from farm.formats.rows import Rows, read_rows
from farm.formats.traces import Replay, find_trace, read_trace
from farm.model.job import Job
from farm.model.problems import reported


class Replays(NamedTuple):
    jobs: list[Job]
    gaps: list[str]
    """What a lossy trace lacks."""


def replays(trace: str, home: Path, params: Mapping[str, str], each: Path | None) -> Replays:
    """One job, or one for each row of a table. A cell wins over `params`. Raises InputError."""
    with reported():
        path = find_trace(trace, home)
    with reported(trace):
        replay = Replay(read_trace(path))
        if each is None:
            return Replays([Job.model_validate(replay.job(params))], replay.gaps)
    with reported(str(each)):
        rows = read_rows(read_file(each), replay.parameters)
    jobs = []
    for (line, row), name in zip(rows, _names(replay, rows), strict=True):
        with reported(f"{each}: line {line}"):
            jobs.append(Job.model_validate(replay.job({**params, **row}) | {"name": name}))
    return Replays(jobs, replay.gaps)


def _names(replay: Replay, rows: Rows) -> list[str]:
    """By the values that are no secret, and by line where those do not tell rows apart."""
    values = [", ".join(cell for name, cell in row.items() if not replay.is_secret(name)) for _, row in rows]
    labels = ["".join(c if c.isprintable() else " " for c in each[:100]) for each in values]
    counts = Counter(labels)
    return [
        " ".join(
            f"{replay.trace.name[:60]} {label} {f'line {line}' * (not label or counts[label] > 1)}".split()
        )
        for (line, _), label in zip(rows, labels, strict=True)
    ]
