"""Clips per minute of the whole farm, beside Playwright's recorder and agent-browser.

It needs Linux and an otherwise idle machine: CPU is the whole machine's, less the sites' server.
"""

import argparse
import asyncio
import contextlib
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from benchmarks.throughput import quality, table
from benchmarks.throughput.contender import Contender
from benchmarks.throughput.meter import CORES
from benchmarks.throughput.peer_agent_browser import AgentBrowserPeer
from benchmarks.throughput.peer_playwright import PlaywrightPeer
from benchmarks.throughput.sites import SITES, served
from benchmarks.throughput.table import PEERS, Result
from benchmarks.throughput.trial import Trial, best, run_trial, search
from benchmarks.throughput.whole_farm import Services, WholeFarm
from benchmarks.throughput.workloads import EXTRAS, WORKLOADS, Case
from farm.errors import FarmError
from farm.model.job import Clock
from farm.settings import load_settings
from workers.browser.executable import find_chromium

CLOCKS: tuple[Clock, ...] = ("stepped", "live")
CONTENDERS = (*PEERS, *CLOCKS)


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.throughput", description=__doc__)
    add = parser.add_argument
    add("--contenders", nargs="+", choices=CONTENDERS, default=CONTENDERS)
    add(
        "--workloads",
        nargs="+",
        choices=[*WORKLOADS, *EXTRAS],
        default=list(WORKLOADS),
        help=f"{', '.join(EXTRAS)} are for the farm alone, and run only when named",
    )
    add("--sites", nargs="+", choices=SITES, default=list(SITES))
    add("--seconds", type=float, default=8, help="the least steady state of a trial (default: 8)")
    add(
        "--at",
        nargs="+",
        type=_fixed,
        default=[],
        metavar="CONTENDER[:WORKLOAD[:SITE]]=N",
        help="a fixed concurrency, with no search",
    )
    add("--like", type=Path, metavar="JSON", help="the concurrencies of an earlier run, with no search")
    add("--guard", choices=["on", "off", "both"], default="on", help="the farm's egress guard (default: on)")
    add("--json", type=Path, default=Path("recordings/throughput.json"), help="default: %(default)s")
    add("--keep", type=Path, metavar="DIR", help="keep the clips in this folder")
    return parser.parse_args()


def _fixed(text: str) -> tuple[str, int]:
    name, _, number = text.partition("=")
    if name.partition(":")[0].removesuffix("-unguarded") not in CONTENDERS or int(number) < 1:
        raise ValueError(text)
    return name, int(number)


class Benchmark:
    def __init__(self, options: argparse.Namespace, stack: contextlib.ExitStack) -> None:
        self.options = options
        self.results: list[Result] = []
        self.chromium = find_chromium(load_settings())
        self.scratch = options.keep or Path(stack.enter_context(tempfile.TemporaryDirectory()))
        self.scratch.mkdir(parents=True, exist_ok=True)
        self.earlier = table.saved_concurrencies(options.like) if options.like else {}
        self.services: list[int] = []
        self.contenders: dict[str, Contender] = {}
        peers: list[Callable[[str], Contender]] = [PlaywrightPeer, AgentBrowserPeer]
        for name, peer in zip(PEERS, peers, strict=True):
            if name in options.contenders:
                self.contenders[name] = peer(self.chromium)
        if clocks := [clock for clock in CLOCKS if clock in options.contenders]:
            services = stack.enter_context(Services())
            self.services = services.pids
            for clock in clocks:
                if options.guard != "off":
                    self.contenders[clock] = WholeFarm(services, clock, guard=True)
                if options.guard != "on":
                    self.contenders[f"{clock}-unguarded"] = WholeFarm(services, clock, guard=False)

    async def run(self) -> None:
        version = subprocess.check_output([self.chromium, "--version"], text=True).strip()
        conditions = {"cores": CORES, "browser": version, "seconds": self.options.seconds}
        for site in self.options.sites:
            async with served(SITES[site], self.chromium) as pages:
                # Contenders take turns within a workload, so that the machine's drift meets them alike.
                for workload in self.options.workloads:
                    case = Case(pages, (WORKLOADS | EXTRAS)[workload])
                    for name in self.contenders:
                        if workload in WORKLOADS or name not in PEERS:
                            self.results.append(await self._measure(site, workload, name, case))
                            table.save(self.results, conditions, self.options.json)

    async def _measure(self, site: str, workload: str, name: str, case: Case) -> Result:
        contender = self.contenders[name]
        bystanders = self.services if name in PEERS else []

        async def attempt(concurrency: int) -> Trial:
            trial = await run_trial(
                contender, case, concurrency, self.options.seconds, bystanders, self.scratch
            )
            it = trial.figures
            print(
                f"{site} {workload}, {name}, {concurrency} at once: {it.clips_per_minute:.1f} clips/min, "
                f"{it.cpu_seconds:.2f} CPU s each, {it.busy:.0%} busy, {it.problem or 'sound'}",
                file=sys.stderr,
            )
            return trial

        keys = [f"{name}:{workload}:{site}", f"{name}:{workload}", name]
        fixed = [
            source[key] for source in (dict(self.options.at), self.earlier) for key in keys if key in source
        ]
        trials = [await attempt(fixed[0])] if fixed else await search(attempt, contender.first_guess(case))
        chosen = best(trials)
        measured = await quality.measure(case, chosen.samples, self.chromium, chosen.browser_flags)
        return Result(site, workload, name, chosen.figures, measured, [trial.figures for trial in trials])


def main() -> None:
    options = parse()
    try:
        with contextlib.ExitStack() as stack:
            benchmark = Benchmark(options, stack)
            asyncio.run(benchmark.run())
    except FarmError as error:
        sys.exit(str(error))
    table.show(benchmark.results)


if __name__ == "__main__":
    main()
