"""Many jobs on one worker that is never restarted, to see that it stays the same size: make soak"""

import argparse
import contextlib
import random
import shutil
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import median

import psutil

from benchmarks.chaos import checks, pages, processes
from benchmarks.chaos.rig import Rig, within

PARTS, SAMPLES = 5, 40
# From the second part to the last. The first part is the warm-up.
ALLOWED_GROWTH = 1.1


def role(process: psutil.Process) -> str:
    line = processes.command_line(process)
    return "python" if "farm worker" in line else "driver" if "run-driver" in line else "browsers"


def sample(family: list[psutil.Process]) -> dict[str, float]:
    found: dict[str, float] = defaultdict(float)
    for process in family:
        with contextlib.suppress(psutil.Error):
            # Without mapped files, whose share depends on what else runs on the machine.
            memory = process.memory_info()
            found[f"{role(process)} MB"] += (memory.rss - memory.shared) / 2**20
            if role(process) == "python":
                found["descriptors"] += process.num_fds()
                found["threads"] += process.num_threads()
    return {**found, "processes": len(family)}


def soak(rig: Rig, jobs: int, seed: int) -> Iterator[dict[str, float]]:
    """Samples the worker at rest, between bursts of jobs."""
    (machine,), kinds = rig.machines, pages.draw(jobs, random.Random(seed), hostile=False)
    for burst in range(SAMPLES):
        rig.submit(kinds[burst::SAMPLES])
        if not within(300, lambda: rig.submitted() and not rig.farm.ops.load().oldest_seconds):
            rig.problems.append("the worker stopped taking jobs")
            return
        family = machine.family()
        within(5, lambda family=family: not processes.zombies(family))
        rig.problems += [f"a zombie stays: {process.name()}" for process in processes.zombies(family)]
        rig.problems += [f"an orphan: {processes.command_line(process)[:150]}" for process in rig.orphans()]
        yield sample(family)


def growth(samples: list[dict[str, float]], jobs: int) -> Iterator[str]:
    """Prints the median of each part."""
    parts = [samples[len(samples) * at // PARTS : len(samples) * (at + 1) // PARTS] for at in range(PARTS)]
    print(f"{'up to job':12}", *(f"{jobs * (at + 1) // PARTS:7}" for at in range(PARTS)))
    for name in sorted(samples[-1]):
        medians = [median(each.get(name, 0) for each in part) for part in parts]
        print(f"{name:12}", *(f"{value:7.0f}" for value in medians))
        if medians[-1] > medians[1] * ALLOWED_GROWTH:
            yield f"{name} grew from {medians[1]:.0f} to {medians[-1]:.0f}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--slots", type=int, default=4)
    options = parser.parse_args()
    logs, began = Path(tempfile.mkdtemp(prefix="soak-")), time.monotonic()
    with Rig(logs, 1, options.slots, tmpfs=False) as rig:
        samples = list(soak(rig, options.jobs, options.seed))
        print(f"{len(rig.accepted)} jobs on {options.slots} slots in {time.monotonic() - began:.0f} s")
        if len(samples) == SAMPLES:
            rig.problems += growth(samples, options.jobs)
        within(60, lambda: rig.ended == rig.batches.keys())
        ended = checks.results(rig)
        print(f"{sum(job.attempts > 1 for job in ended.values())} jobs needed a second attempt")
        rig.problems += [*checks.jobs(rig, ended), *checks.leftovers(rig)]
    if not rig.problems:
        shutil.rmtree(logs)
    return checks.verdict(rig.problems, logs)


if __name__ == "__main__":
    sys.exit(main())
