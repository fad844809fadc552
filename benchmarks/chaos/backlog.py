"""What each operation costs with 1,000 and with 100,000 jobs queued, and Redis's work: make bench-backlog

There is no browser. The slots' moves are made by this process, on real Redis and a store in a folder.
"""

import argparse
import contextlib
import gc
import tempfile
import time
from collections.abc import Callable, Iterator
from datetime import timedelta
from functools import partial
from pathlib import Path

from farm.backends.archive import OPEN
from farm.backends.records import Claim
from farm.model.ids import batch_id
from farm.model.recording import Media, StepResult
from farm.model.result import JobResult
from farm.operations.ending import end_batch
from tests.farm.hands import lone, suite, take
from tests.support.services import Farm, RedisServer

SMALL, TIMES = 1000, 200
URL = "https://shop{}.test/products/category/item-{}"
# For the capacity that is printed: how much of one core Redis may use, and the slots of a worker.
REDIS_SHARE, WORKER_SLOTS = 0.5, 4


def one_suite(farm: Farm, jobs: int) -> str:
    return farm.ops.submit(suite([URL.format("", number) for number in range(jobs)]))


def many_hosts(farm: Farm, jobs: int) -> str:
    return farm.ops.submit(suite([URL.format(number, number) for number in range(jobs)]))


def lone_jobs(farm: Farm, jobs: int) -> str:
    """Copies of one batch's record and its mark in the store. Submitting each would take ten minutes."""
    state, first = farm.ops.state, farm.ops.submit(lone(URL.format("", 0)))
    stored = state.archive.batch(first)
    for _ in range(jobs - 1):
        stored.manifest.batch = batch_id()
        stored.manifest.created_at -= timedelta(milliseconds=1)
        state.records.create(stored)
        (farm.folder / f"store/{OPEN}{state.name}/{stored.manifest.batch}").touch()
    return first


def typical_result(claim: Claim) -> JobResult:
    """As large as that of a flow of five steps."""
    file = {"mime_type": "video/mp4", "file_name": "shop-test-2027-01-02.mp4", "sha256": "0" * 64}
    key = f"media/{claim.job}/{claim.lease}-0-{file['file_name']}"
    media = Media(kind="video", id="clip-1-1", size_bytes=10**6, key=key, width=1280, height=720, **file)
    step = StepResult(step=1, label="click #add-to-cart", ok=True, at_seconds=1.234, duration_seconds=0.123)
    url = URL.format("", 0)
    return JobResult(
        id=claim.job, name=url, url=url, final_url=url, state="succeeded", media=[media] * 5, steps=[step] * 5
    )


def redis_seconds(farm: Farm, call: Callable[[], object], times: int = TIMES) -> float:
    """Of its main thread's CPU, system calls and the append-only file included."""

    def used() -> float:
        cpu = farm.redis.client.info("cpu")
        return cpu["used_cpu_sys_main_thread"] + cpu["used_cpu_user_main_thread"]

    before = used()
    for _ in range(times):
        call()
    return (used() - before) / times


def cpu_seconds(farm: Farm, call: Callable[[], object], times: int = TIMES) -> float:
    """Of this process and Redis together. Other work on the machine hardly moves it, unlike real time."""
    gc.collect()
    began = time.process_time()
    return redis_seconds(farm, call, times) + (time.process_time() - began) / times


@contextlib.contextmanager
def empty_farm() -> Iterator[Farm]:
    with (
        tempfile.TemporaryDirectory() as folder,
        RedisServer("--appendonly", "yes", "--slowlog-max-len", "100000") as redis,
        Farm(Path(folder), redis, per_host=10_000) as farm,
    ):
        # Loads the script and the models.
        farm.ops.cancel(farm.ops.submit(suite(1)))
        yield farm


def measure(fill: Callable[[Farm, int], str], jobs: int) -> dict[str, float]:
    with empty_farm() as farm:
        ops, records, client = farm.ops, farm.ops.state.records, farm.redis.client
        memory, seconds, filled = client.info("memory")["used_memory"], partial(cpu_seconds, farm), []
        filling = seconds(lambda: filled.append(fill(farm, jobs)), 1)
        batch, total = filled[0], ops.progress(filled[0]).total
        found = {"Redis bytes a queued job": (client.info("memory")["used_memory"] - memory) / jobs}
        claims: list[Claim] = []

        def sweep() -> None:
            client.hdel(farm.key("sweep"), "at")
            ops.sweep()

        def compare() -> None:
            records.forget_period("resume")
            ops.sweep()

        def commit() -> None:
            claim = claims.pop()
            records.commit(claim, typical_result(claim))

        timed = {"submit, a job": filling / jobs} if total > 1 else {}
        timed |= {
            "status of the batch, a job": seconds(lambda: ops.status(batch), 3) / total,
            "status of one job": seconds(lambda: ops.status(f"{batch}-{total}")),
            "progress": seconds(lambda: ops.progress(batch)),
            "list of batches": seconds(ops.batches, 5),
            "sweep": seconds(sweep),
            "check of the store, a job": seconds(compare, 3) / jobs,
            "submit one more": seconds(lambda: ops.submit(lone()), 20),
            "claim": seconds(lambda: claims.append(take(farm))),
            "commit": seconds(commit),
        }
        found |= {f"{name} (CPU µs)": value * 1e6 for name, value in timed.items()}
        slowest = client.slowlog_get(-1)
        return found | {"longest Redis call (ms)": max((it["duration"] for it in slowest), default=0) / 1000}


def capacity() -> None:
    with empty_farm() as farm:
        ops, state, client = farm.ops, farm.ops.state, farm.redis.client

        def run_one() -> None:
            claim = take(farm)
            if state.records.commit(claim, typical_result(claim)).last:
                end_batch(state, claim.job.partition("-")[0])

        def tick() -> None:
            state.records.present("worker", WORKER_SLOTS, 15)
            ops.sweep()

        submit = redis_seconds(farm, lambda: one_suite(farm, 2 * SMALL), 1) / (2 * SMALL)
        memory = client.info("memory")["used_memory"]
        in_suite = submit + redis_seconds(farm, run_one, SMALL)
        result_bytes = (client.info("memory")["used_memory"] - memory) / SMALL
        alone = redis_seconds(farm, lambda: (ops.submit(lone()), run_one()))
        claim = take(farm)
        renewal = redis_seconds(farm, lambda: state.records.renew(claim), SMALL)
        worker = redis_seconds(farm, tick, SMALL)
    print(f"\nRedis CPU (µs): a suite's job {in_suite * 1e6:.0f}, a lone job {alone * 1e6:.0f}, ", end="")
    print(f"a busy slot's second {renewal * 1e6:.0f}, a worker's second {worker * 1e6:.0f}")
    print(f"Redis bytes more for a finished job, until its batch ends: {result_bytes:.0f}")
    for length in (2, 10, 60):
        slots = [REDIS_SHARE / (job / length + renewal + worker / WORKER_SLOTS) for job in (in_suite, alone)]
        print(f"Jobs of {length} s take half a core at {slots[0]:.0f} slots (suites), {slots[1]:.0f} (lone)")


def main() -> None:
    shapes = {each.__name__: each for each in (one_suite, many_hosts, lone_jobs)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=100_000, help=f"to compare with {SMALL}")
    parser.add_argument("--shape", choices=shapes, action="append", help="of the queue (default: all)")
    options = parser.parse_args()
    for shape in options.shape or shapes:
        small, large = (measure(shapes[shape], jobs) for jobs in (SMALL, options.jobs))
        print(f"\n{shape:38}{SMALL:>10,}{options.jobs:>10,}")
        for name in small:
            print(f"{name:38}{small[name]:10,.0f}{large[name]:10,.0f}", flush=True)
    capacity()


if __name__ == "__main__":
    main()
