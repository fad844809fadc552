"""What one job costs and how soon it is back: python -m benchmarks.latency [PART]...

glance  a live glance's CPU, beside Playwright's recorder plus ffmpeg
submit  from submitting to the fetched clip on a warm idle farm, less the clip's length; a slot's memory
help    how long `farm --help` takes
pages   200 pages through `farm submit`, two workers, S3 and `farm fetch`, each clip decoded
take    a slot's memory during a 10-minute take (only when named)
"""

import argparse
import asyncio
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import psutil

from benchmarks.throughput import decoding
from benchmarks.throughput.meter import CORES, family, pss
from benchmarks.throughput.peer_playwright import PlaywrightPeer
from benchmarks.throughput.server import serve
from benchmarks.throughput.sites import SITES, Served
from benchmarks.throughput.trial import run_trial
from benchmarks.throughput.whole_farm import Services, WholeFarm, video
from benchmarks.throughput.workloads import WORKLOADS, Case
from farm import Client
from farm.model.result import BatchResult
from farm.settings import load_settings
from tests.support.services import Farm, Worker
from workers.browser.executable import find_chromium

RUNS = 5


@dataclass(frozen=True)
class Bench:
    services: Services
    pages: Served
    scratch: Path
    options: argparse.Namespace

    def folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.scratch))


def command(*words: str | Path, env: dict[str, str] | None = None) -> str:
    ended = subprocess.run(
        [Path(sys.executable).with_name("farm"), *words], env=env, capture_output=True, text=True
    )
    if ended.returncode:
        sys.exit(f"farm {words[0]} exited {ended.returncode}: {ended.stderr[-1000:]}")
    return ended.stdout.strip()


def slot_megabytes(worker: Worker) -> float:
    """Of the largest slot: its Python, its driver and its browsers."""
    return max(pss(family([child.pid])) for child in psutil.Process(worker.process.pid).children()) / 1e6


def glance(bench: Bench) -> None:
    case, costs = Case(bench.pages, WORKLOADS["glance"]), []
    for name, contender, bystanders in (
        ("the whole farm", WholeFarm(bench.services, "live", guard=True), []),
        ("Playwright and ffmpeg", PlaywrightPeer(find_chromium(load_settings())), bench.services.pids),
    ):
        figures = asyncio.run(run_trial(contender, case, CORES, 12, bystanders, bench.scratch)).figures
        costs.append(figures.cpu_seconds)
        print(f"live glance, {name}: {figures.cpu_seconds:.2f} CPU s ({figures.problem or 'sound'})")
    print(f"live glance: {costs[0] / costs[1]:.0%} of Playwright's CPU (target: at most 50%)")


def submit(bench: Bench) -> None:
    def by_client(url: str) -> BatchResult:
        batch = client.submit({"url": url, "steps": ["wait 3000"]})
        client.wait(batch)
        return client.fetch(batch, bench.folder())

    def by_run(url: str) -> BatchResult:
        return _result(farm, "run", url, "--do", "wait 3000", "-o", bench.folder())

    def by_two_commands(url: str) -> BatchResult:
        batch = _result(farm, "submit", url, "--do", "wait 3000", "--wait").batch
        return _result(farm, "fetch", batch, "-o", bench.folder())

    ways = {"Client": by_client, "farm run": by_run, "farm submit --wait, farm fetch": by_two_commands}
    with bench.services.farm(bench.folder()) as farm, Client(farm.settings) as client:
        worker = farm.start_worker(1)
        by_client(bench.pages.urls[0])
        memory = []
        for name, way in ways.items():
            extras = []
            for url in bench.pages.urls[1 : bench.options.runs + 1]:
                started = time.monotonic()
                job = way(url).jobs[0]
                extras.append(time.monotonic() - started - decoding.length(video(job)))
            print(
                f"{name}: {median(extras):.2f} s more than the clip, {max(extras):.2f} at worst (target: 1.5)"
            )
        for clock in ("live", "stepped"):
            batch = client.submit({"url": bench.pages.urls[0], "steps": ["wait 3000"], "clock": clock})
            while not farm.ops.progress(batch, wait=0.1).ended:
                memory.append(slot_megabytes(worker))
            print(
                f"a slot's peak PSS, after adding the {clock} clock: {max(memory):.0f} MB (target: under 600)"
            )


def help_time(bench: Bench) -> None:
    seconds = []
    for _ in range(bench.options.runs):
        started = time.monotonic()
        command("--help")
        seconds.append(time.monotonic() - started)
    print(f"farm --help: {median(seconds):.2f} s (target: under 0.3)")


def pages(bench: Bench) -> None:
    urls, folder = bench.pages.urls[: bench.options.pages], bench.folder()
    (folder / "pages.txt").write_text("\n".join(urls))
    with bench.services.farm(folder) as farm:
        for _ in range(2):
            farm.start_worker(max(1, CORES // 2))
        started = time.monotonic()
        batch = _result(farm, "submit", folder / "pages.txt", "--do", "wait 3000", "--wait").batch
        recorded = time.monotonic()
        jobs = _result(farm, "fetch", batch, "-o", folder / "clips").jobs
        fetched = time.monotonic()
    playing = sum(_shows_a_page(video(job)) for job in jobs)
    print(
        f"{playing} of {len(urls)} clips decode and show a page; "
        f"recorded in {recorded - started:.0f} s, fetched in {fetched - recorded:.1f} s"
    )
    if playing != len(urls):
        sys.exit(1)


def take(bench: Bench) -> None:
    seconds = bench.options.take_seconds
    # A job may last 10 minutes, its load included.
    job = {"url": bench.pages.urls[0] + "?motion", "steps": [f"wait {seconds * 1000}"], "timeoutMs": 600_000}
    with bench.services.farm(bench.folder()) as farm, Client(farm.settings) as client:
        worker, batch = farm.start_worker(1), client.submit(job)
        memory = []
        while not farm.ops.progress(batch, wait=5).ended:
            memory.append(slot_megabytes(worker))
        result = client.fetch(batch, bench.folder()).jobs[0]
    tenths = ", ".join(f"{it:.0f}" for it in memory[:: max(1, len(memory) // 10)])
    print(f"{decoding.length(video(result)):.0f} s take, {result.state}, {result.frames_lost} frames lost")
    print(f"its slot's PSS over time: {tenths} MB; peak {max(memory):.0f} MB")


def _result(farm: Farm, *words: str | Path) -> BatchResult:
    document = json.loads(command(*words, "--json", env=farm.env))
    return BatchResult.model_validate(document)


def _shows_a_page(clip: Path) -> bool:
    *_, last = decoding.frames(clip)
    return decoding.length(clip) >= 3 and float(decoding.rgb(last).std()) > 5


PARTS: dict[str, Callable[[Bench], None]] = {
    "help": help_time,
    "submit": submit,
    "glance": glance,
    "pages": pages,
    "take": take,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", metavar="PART", default=["help", "submit", "glance", "pages"])
    parser.add_argument("--runs", type=int, default=RUNS)
    parser.add_argument("--pages", type=int, default=200)
    parser.add_argument("--take-seconds", type=int, default=590)
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"no such part: {', '.join(sorted(unknown))}")
    site = SITES["python"]
    site.require()
    with tempfile.TemporaryDirectory() as scratch, serve(site.root) as server, Services() as services:
        urls = [
            f"{server.url}/{file.relative_to(site.root)}" for file in sorted(site.root.glob(site.pattern))
        ]
        for part in options.parts:
            PARTS[part](Bench(services, Served(site, server, urls), Path(scratch), options))


if __name__ == "__main__":
    main()
