"""agent-browser's `record start x.mp4`, in warm sessions."""

import asyncio
import json
import os
import platform
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks.throughput.contender import Clip, execute, real_time_guess, run_lanes
from benchmarks.throughput.meter import CORES, Meter
from benchmarks.throughput.workloads import Case, Step, glide_script
from farm.errors import UnavailableError
from farm.model.steps import Click, Scroll, Type, Wait

PROGRAMS = Path(__file__).parents[2] / ".tools/npm/node_modules/agent-browser/bin"


class AgentBrowserPeer:
    """A session keeps its tab and its cache between clips, which is its cheapest way to work."""

    fps = 30

    def __init__(self, chromium: str) -> None:
        self._chromium = chromium
        self._program = (
            PROGRAMS / f"agent-browser-linux-{'x64' if platform.machine() == 'x86_64' else 'arm64'}"
        )
        if not self._program.exists():
            raise UnavailableError(f"{self._program} is missing. `make bench` installs it.")

    def first_guess(self, case: Case) -> int:
        return real_time_guess(case, CORES)

    async def run(self, case: Case, concurrency: int, folder: Path, meter: Meter) -> list[Clip]:
        with tempfile.TemporaryDirectory(prefix="sessions-") as sockets:
            env = os.environ | {
                "AGENT_BROWSER_EXECUTABLE_PATH": self._chromium,
                "AGENT_BROWSER_ARGS": "--no-sandbox",
                "AGENT_BROWSER_SOCKET_DIR": sockets,
                "AGENT_BROWSER_NO_VERSION_CHECK": "1",
                "AGENT_BROWSER_IDLE_TIMEOUT_MS": "60000",
            }

            async def tell(index: int, *commands: list[str]) -> str | None:
                program = (self._program, "--session", f"lane{index}", "batch", "--bail")
                return await execute(*program, stdin=json.dumps(commands).encode(), env=env)

            async def lane(index: int, numbers: Iterator[int], deliver: Callable[[Clip], None]) -> None:
                steps = [command for step in case.steps for command in _commands(step)]
                for number in numbers:
                    mp4 = folder / f"{number}.mp4"
                    start, stop = ["record", "start", str(mp4), case.url(number)], ["record", "stop"]
                    if error := await tell(index, start, *steps, stop):
                        await tell(index, stop)
                    deliver(Clip(number, None if error else mp4, error))

            viewport = ["set", "viewport", str(case.workload.width), str(case.workload.height)]
            sessions = range(concurrency)
            try:
                errors = await asyncio.gather(
                    *(tell(it, ["open", "about:blank"], viewport) for it in sessions)
                )
                if any(errors):
                    raise UnavailableError(f"agent-browser did not start: {next(filter(None, errors))}")
                meter.roots += [int(file.read_text()) for file in Path(sockets).rglob("*.pid")]
                return await run_lanes(lane, case, concurrency, meter)
            finally:
                await asyncio.gather(*(tell(it, ["close"]) for it in sessions))


def _commands(step: Step) -> list[list[str]]:
    match step:
        case Wait():
            return [["wait", str(step.ms)]]
        case Type():
            keys = ([["keyboard", "type", key], ["wait", str(step.delay_ms)]] for key in step.text)
            return [["focus", str(step.selector)], *(command for pair in keys for command in pair)]
        case Click():
            return [["click", str(step.selector)], ["wait", "--load", "load"]]
        case Scroll():
            return [["eval", glide_script(step)], ["wait", str(step.ms)]]
