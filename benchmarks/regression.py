"""Verdicts on a real site: a first run, three unchanged runs, and one with planted changes. Linux only."""

import argparse
import contextlib
import ctypes
import itertools
import json
import os
import resource
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from farm.model.result import BatchResult
from tests.support.site import Site

DOCS = Path("/usr/share/doc/python3.11/html")
UNCHANGED_RUNS, PLANTED = 3, 30
# A page of this many bytes is tall enough to hide a change below the fold.
TALL_PAGE = 40_000
PR_SET_CHILD_SUBREAPER = 36


def edit_word(below: int) -> str:
    """Turns round the first long word that lies so many pixels down the page."""
    return """<script>{
      const texts = document.createTreeWalker(document.querySelector(".body"), NodeFilter.SHOW_TEXT);
      for (let text; (text = texts.nextNode()); ) {
        if (text.parentElement.getBoundingClientRect().top < BELOW || !/[a-z]{4}/.test(text.data)) continue;
        text.data = text.data.replace(/[a-z]{4,}/, (word) => [...word].reverse().join(""));
        break;
      }
    }</script>""".replace("BELOW", str(below))


def growing_bar(ms: int) -> str:
    return f"""<style>@keyframes grow {{ from {{ width: 0 }} }}</style><div style="position: absolute;
      top: 0; left: 0; width: 300px; height: 4px; background: teal; animation: grow {ms}ms linear"></div>"""


PANEL = "<style>html { overflow: hidden } body { height: 100vh; margin-block: 0; overflow: auto }</style>"
FLICKER = """<script>for (const [ms, visibility] of [[150, "hidden"], [217, ""]])
  setTimeout(() => (document.querySelector("h1").style.visibility = visibility), ms)</script>"""
# What a page ends with in the baseline, and once the change is planted.
KINDS = {
    "one word": ("", edit_word(150)),
    "small colour change": ("", "<style>div.body h1 { color: #1a1a24 }</style>"),
    "2 px shift": ("", "<style>div.body h1 { position: relative; left: 2px }</style>"),
    "below the fold": ("", edit_word(1000)),
    "deep in a panel": (PANEL, PANEL + edit_word(1500)),
    "two-frame flicker": ("", FLICKER),
    "animation's duration": (growing_bar(300), growing_bar(400)),
}


def evenly(pages: list[str], count: int) -> list[str]:
    count = min(count, len(pages))
    return [pages[index * len(pages) // count] for index in range(count)]


def cpu_seconds() -> float:
    """Of every process that has ended below this one, orphans included."""
    with contextlib.suppress(ChildProcessError):
        while True:
            os.wait()
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


@dataclass
class Bench:
    folder: Path
    slots: int
    under: list[str]

    def farm(self, *words: str) -> str:
        environment = {name: value for name, value in os.environ.items() if not name.startswith("FARM_")}
        environment |= {
            "FARM_HOME": str(self.folder / "home"),
            "FARM_CHROMIUM": os.getenv("FARM_CHROMIUM", ""),
        }
        command = [*self.under, sys.executable, "-m", "farm", *words, "--json"]
        done = subprocess.run(command, env=environment, capture_output=True, text=True, cwd=self.folder)
        if done.returncode > 1 or not done.stdout:
            sys.exit(done.stderr)
        return done.stdout

    def run(self, name: str) -> tuple[BatchResult, float]:
        cpu, started = cpu_seconds(), time.monotonic()
        output = self.farm("run", "suite.json", "-o", name, "--slots", str(self.slots))
        wall, cpu = time.monotonic() - started, cpu_seconds() - cpu
        (self.folder / f"{name}.json").write_text(output)
        batch = BatchResult.model_validate_json(output)
        verdicts = dict(Counter(job.verdict or job.state for job in batch.jobs))
        live = sum(job.clock == "live" for job in batch.jobs)
        print(f"{name:12} {cpu:7.1f} CPU s {wall:7.1f} s  {verdicts}  on the live clock: {live}", flush=True)
        return batch, cpu

    def end_pages_with(self, planted: dict[str, str], side: int) -> None:
        for page, kind in planted.items():
            html = (DOCS / page).read_text().replace("</body>", KINDS[kind][side] + "</body>")
            (self.folder / "site" / page).write_text(html)


def list_surprises(batch: BatchResult, planted: dict[str, str]) -> int:
    """Prints each job whose verdict is not the expected one, and counts the false alarms."""
    for job in batch.jobs:
        if job.verdict != ("changed" if job.name in planted else "same"):
            reason = job.comparison.reason if job.comparison else job.error
            print(f"  {job.name} ({planted.get(job.name, 'untouched')}) is {job.verdict}: {reason}")
    return sum(not job.passed for job in batch.jobs if job.name not in planted)


def measure(bench: Bench, count: int, stops: int) -> bool:
    pages = evenly(sorted(str(path.relative_to(DOCS)) for path in DOCS.rglob("*.html")), count)
    tall = [page for page in pages if "/" in page and (DOCS / page).stat().st_size > TALL_PAGE]
    planted = dict(zip(evenly(tall, PLANTED), itertools.cycle(KINDS)))
    shutil.copytree(DOCS, bench.folder / "site", ignore=shutil.ignore_patterns("_sources"))
    bench.end_pages_with(planted, 0)
    with Site(str(bench.folder / "site")) as site:
        suite = {
            "name": "docs",
            "baseUrl": site.url,
            "defaults": {"steps": [{"action": "tour", "maxStops": stops}]},
            "jobs": [{"name": page, "url": f"/{page}"} for page in pages],
        }
        (bench.folder / "suite.json").write_text(json.dumps(suite))
        first, first_cost = bench.run("first")
        bench.farm("approve", first.batch)
        false_alarms, costs = 0, []
        for number in range(1, UNCHANGED_RUNS + 1):
            batch, cost = bench.run(f"unchanged-{number}")
            false_alarms += list_surprises(batch, {})
            costs.append(cost)
        bench.end_pages_with(planted, 1)
        batch, _ = bench.run("planted")
        false_alarms += list_surprises(batch, planted)
    found = Counter(
        planted[job.name] for job in batch.jobs if job.name in planted and job.verdict == "changed"
    )
    for kind, total in Counter(planted.values()).items():
        print(f"  {kind}: {found[kind]} of {total}")
    print(
        f"{len(pages)} pages of up to {stops} stops: {found.total()} of {len(planted)} planted changes found"
    )
    print(
        f"{false_alarms} false alarms; unchanged runs cost up to {max(costs) / first_cost:.0%} of the first"
    )
    return not false_alarms and found.total() == len(planted) and max(costs) <= first_cost


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=300, help="spread evenly over python3.11-doc")
    parser.add_argument("--stops", type=int, default=4, help="the cap on each tour; 4 or more")
    parser.add_argument("--slots", type=int, default=2)
    parser.add_argument("--keep", type=Path, metavar="DIR", help="a new folder for the reports and the store")
    parser.add_argument("--under", default="", metavar="COMMAND", help="a prefix for `farm`, such as `nice`")
    args = parser.parse_args()
    if args.pages < 1 or args.stops < 4:
        parser.error("it needs a page, and 4 stops to reach the deepest planted change")
    if not DOCS.is_dir():
        parser.error(f"{DOCS} is missing: apt-get install python3.11-doc")
    if args.keep and args.keep.exists():
        parser.error(f"{args.keep} exists already")
    # The farm's processes outlive their parents, and their CPU time would be lost with them.
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench((args.keep or Path(scratch)).resolve(), args.slots, shlex.split(args.under))
        return 0 if measure(bench, args.pages, args.stops) else 1


if __name__ == "__main__":
    sys.exit(main())
