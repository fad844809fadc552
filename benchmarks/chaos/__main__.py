"""Jobs over three workers, with real Redis and S3, under a seeded schedule of faults: make chaos"""

import argparse
import random
import shutil
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from benchmarks.chaos import checks, faults, pages, processes
from benchmarks.chaos.rig import Rig, within

WORKERS = 3
# Without an ending for this long, what is unfinished counts as lost.
PATIENCE_SECONDS = 120


def drain(rig: Rig, leaving: int = 0) -> None:
    def done() -> bool:
        for machine in rig.machines:
            if (code := machine.worker.process.poll()) is not None:
                rig.problems.append(f"a worker exited by itself, with {code}: see {machine.worker.log.name}")
                machine.start()
        return rig.submitted() and len(rig.unfinished()) <= leaving

    before = -1
    while before != len(rig.endings) and not done():
        before = len(rig.endings)
        within(PATIENCE_SECONDS, done)


def strike(rig: Rig, options: argparse.Namespace) -> None:
    dice, began = random.Random(options.seed), time.monotonic()
    schedule = dice.sample(options.fault or faults.NAMES, len(options.fault or faults.NAMES))
    poisons = sum(name.startswith("poison") for name in schedule)
    kinds = pages.draw(options.jobs - poisons, dice, options.hostile)
    for turn, name in enumerate(schedule):
        share = kinds[turn :: len(schedule)]
        # Some are queued before the fault, and the rest arrive during it.
        rig.submit(share[len(share) // 3 :])
        within(60, rig.submitted)
        rig.submit(share[: len(share) // 3], pause=0.2)
        print(
            f"{time.monotonic() - began:5.0f} s  {name}, {len(rig.unfinished())} jobs unfinished", flush=True
        )
        getattr(faults.Faults(rig, random.Random(dice.random()), options.outage), name)()
        drain(rig, leaving=min(len(share) // 4, WORKERS))
        rig.orphans()
    drain(rig)
    within(PATIENCE_SECONDS, lambda: rig.ended == rig.batches.keys())


def examine(rig: Rig) -> None:
    ended = checks.results(rig)
    tally = Counter(
        (rig.accepted[id].kind, job.error.code if job.error else "a clip") for id, job in ended.items()
    )
    print(f"\n{len(rig.accepted)} jobs accepted in {len(rig.batches)} batches, {len(ended)} ended")
    for (kind, ending), count in sorted(tally.items()):
        print(f"{count:5}  {kind:9} {ending}")
    again = sum(len(loads) > 1 for loads in rig.shop.loads.values())
    longest = checks.rerun_seconds(rig, ended)
    waits = ", ".join(f"{fault} {seconds:.1f} s" for fault, seconds in longest.items())
    print(f"{again} ran more than once. Longest wait to run again: {waits or 'none'}")
    rig.problems += [*checks.jobs(rig, ended), *checks.reruns(longest)]
    baseline = checks.approve_and_run_again(rig, ended)
    rig.problems += checks.leftovers(rig)
    if baseline:
        rig.problems += checks.wipe_and_prune(rig, ended, *baseline)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=500)
    parser.add_argument("--seed", type=int, default=1, help="of the jobs, the faults' order and their timing")
    parser.add_argument("--slots", type=int, default=2, help="of each worker")
    parser.add_argument("--fault", choices=faults.NAMES, action="append", help="only these (default: all)")
    parser.add_argument("--outage", type=float, default=60, help="seconds without S3")
    parser.add_argument("--hostile", action=argparse.BooleanOptionalAction, default=True, help="pages")
    options = parser.parse_args()
    processes.enter_own_mounts()
    logs = Path(tempfile.mkdtemp(prefix="chaos-"))
    with Rig(logs, WORKERS, options.slots, tmpfs=True) as rig:
        strike(rig, options)
        examine(rig)
    if not rig.problems:
        shutil.rmtree(logs)
    return checks.verdict(rig.problems, logs)


if __name__ == "__main__":
    sys.exit(main())
