"""What the benchmark asks of a recorder."""

import asyncio
import itertools
from collections.abc import Callable, Coroutine, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from benchmarks.throughput.meter import Meter
from benchmarks.throughput.workloads import Case


@dataclass(frozen=True)
class Clip:
    number: int
    """Its place in the case's order of pages."""
    path: Path | None
    error: str | None = None


class Contender(Protocol):
    fps: int
    """What it promises by default."""

    def first_guess(self, case: Case) -> int:
        """Where the search for its best concurrency starts."""

    async def run(self, case: Case, concurrency: int, folder: Path, meter: Meter) -> list[Clip]:
        """Make MP4s, `concurrency` at a time, telling the meter of each until it has enough."""


def real_time_guess(case: Case, cores: int) -> int:
    """A still page leaves a real-time recorder mostly waiting; a moving one takes it a core or more."""
    return cores if case.workload.moving_seconds else 4 * cores


Lane = Callable[[int, Iterator[int], Callable[[Clip], None]], Coroutine[Any, Any, None]]


async def run_lanes(lane: Lane, case: Case, concurrency: int, meter: Meter) -> list[Clip]:
    """Each lane records one clip after another. They start apart, so that their loads do not coincide."""
    clips: list[Clip] = []
    numbers = itertools.count()

    def deliver(clip: Clip) -> None:
        clips.append(clip)
        meter.count()

    async def start(index: int) -> None:
        await asyncio.sleep(case.workload.seconds * index / concurrency)
        await lane(index, numbers, deliver)

    async with asyncio.TaskGroup() as group:
        lanes = [group.create_task(start(index)) for index in range(concurrency)]
        await meter.enough.wait()
        for task in lanes:
            task.cancel()
    return clips


async def execute(*command: str | Path, stdin: bytes = b"", env: dict[str, str] | None = None) -> str | None:
    """Run a program. Gives the end of what it said if it failed."""
    pipe = asyncio.subprocess.PIPE
    process = await asyncio.create_subprocess_exec(*command, stdin=pipe, stdout=pipe, stderr=pipe, env=env)
    try:
        output, errors = await process.communicate(stdin)
    finally:
        if process.returncode is None:
            process.kill()
            await process.wait()
    if process.returncode:
        return (errors or output).decode(errors="replace").strip()[-300:] or f"exit {process.returncode}"
    return None
