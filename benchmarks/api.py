"""The server under load, on real Redis and a real store with no worker, and the egress guard's cost."""

import argparse
import contextlib
import http.client
import json
import statistics
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from farm.egress.rule import Rule
from farm.model.job import Job
from farm.settings import Settings
from tests.api.providers import SECRET, ready, signed
from tests.support.server import Server
from tests.support.services import Farm, RedisServer, S3Server
from tests.support.site import Site
from workers.browser.egress import Proxy
from workers.pipeline import Pipeline, Terms

RATE, SUITE_JOBS, LARGE = 50, 10, 10_000


def deliveries(server: Server, seconds: int) -> None:
    """Sent on a fixed schedule, and timed from when each was due, so that a backlog shows."""
    count = RATE * seconds
    # Every tenth is a redelivery, and every tenth a newer deploy of a branch that has a batch waiting.
    ids = [number - 9 if number % 10 == 9 else number for number in range(count)]
    branches = [id - 3 if id % 10 == 4 else id for id in ids]
    messages = [
        signed("github", ready("github", f"https://pr-{branch}.preview.test", f"b{branch}", id=id + 1))
        for id, branch in zip(ids, branches, strict=True)
    ]

    def deliver(message: tuple[dict[str, str], bytes], due: float) -> tuple[float, str]:
        with contextlib.closing(http.client.HTTPConnection(server.url.removeprefix("http://"))) as connection:
            connection.request("POST", "/v1/hooks/preview", message[1], message[0])
            response = connection.getresponse()
            answer = json.load(response)
        assert response.status == 202, answer
        return time.monotonic() - due, answer["batch"]

    warm_up = deliver(signed("github", ready("github", "https://warm.preview.test", "warm")), 0)[1]
    process = psutil.Process(server.process.pid)
    cpu, started, sent = sum(process.cpu_times()[:2]), time.monotonic(), []
    with ThreadPoolExecutor(200) as pool:
        for number, message in enumerate(messages):
            due = started + number / RATE
            time.sleep(max(0, due - time.monotonic()))
            sent.append(pool.submit(deliver, message, due))
    times, batches = zip(*(each.result() for each in sent), strict=True)
    cpu = sum(process.cpu_times()[:2]) - cpu

    stored = {entry.key.split("/")[1] for entry in server.farm.ops.state.store.entries("batches/")} - {
        warm_up
    }
    lost, doubled = len(set(batches) - stored), len(stored) - len(set(ids))
    if late := sorted({number // RATE for number, taken in enumerate(times) if taken > 0.1}):
        print(f"  over 100 ms in seconds {late}")
    cuts = statistics.quantiles(times, n=100)
    print(
        f"  {count} deliveries at {RATE}/s: {len(stored)} batches, {lost} lost, {doubled} doubled; "
        f"p50 {cuts[49] * 1000:.0f} ms, p99 {cuts[98] * 1000:.0f} ms; {cpu / count * 1000:.1f} ms of CPU each"
    )


def large_batch(server: Server, jobs: int) -> None:
    client = server.http("write")
    suite = {"baseUrl": "https://shop.test", "jobs": [f"/product/{number}" for number in range(jobs)]}

    def timed(method: str, path: str, **request: object) -> tuple[float, dict]:
        started = time.monotonic()
        response = client.request(method, path, **request).raise_for_status()
        return time.monotonic() - started, response.json()

    accepted, answer = timed("POST", "/v1/batches", json=suite)
    reads = [timed("GET", f"/v1/batches/{answer['batch']}") for _ in range(3)]
    assert all(len(status["jobs"]) == jobs for _, status in reads)
    slowest = max(seconds for seconds, _ in reads)
    print(f"  {jobs:,} jobs: accepted in {accepted:.2f} s; slowest of 3 statuses {slowest:.2f} s")


def guard(site_folder: Path, pages: int = 24) -> None:
    """Each page is recorded with and without the guard, in alternating order, on one warm browser."""
    seconds = {True: 0.0, False: 0.0}
    with Site(site_folder) as site, Pipeline(Settings()) as pipeline, tempfile.TemporaryDirectory() as out:
        rule = Rule.parse(f"127.0.0.1:{site.port}")
        files = sorted(site_folder.rglob("*.html"))
        for number, file in enumerate([files[0], *files[:: max(1, len(files) // pages)][:pages]]):
            url = f"{site.url}/{file.relative_to(site_folder).as_posix()}"
            job = Job(url=url, clock="stepped", steps=["scroll down 600"])
            for guarded in (True, False, False, True):
                started = time.monotonic()
                with Proxy(rule) if guarded else contextlib.nullcontext() as proxy:
                    outcome = pipeline.record(job, Path(tempfile.mkdtemp(dir=out)), Terms(guard=proxy))
                assert outcome.recording.error is None, outcome.recording.error
                seconds[guarded] += (time.monotonic() - started) * bool(number)  # The first warms up.
    on, off = seconds[True], seconds[False]
    print(f"guard: {on:.2f} s with, {off:.2f} s without: {on / off - 1:+.1%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--store", choices=["folder", "s3"], action="append")
    parser.add_argument("--seconds", type=int, default=30, help="of deliveries")
    parser.add_argument("--jobs", type=int, action="append", help=f"in the large batch (default {LARGE})")
    parser.add_argument("--site", type=Path, help="a folder of pages, to measure the guard on")
    options = parser.parse_args()
    if options.site:
        guard(options.site)
    for store in options.store or ["folder", "s3"]:
        with contextlib.ExitStack() as stack:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            (folder / "shop.json").write_text(json.dumps({"jobs": [f"/{n}" for n in range(SUITE_JOBS)]}))
            hook = {"name": "preview", "provider": "github", "secret": SECRET, "suite": "shop.json"}
            (folder / "hooks.json").write_text(json.dumps({"hooks": [hook | {"hosts": ["*.preview.test"]}]}))
            redis = stack.enter_context(RedisServer("--appendonly", "yes"))
            s3 = stack.enter_context(S3Server()) if store == "s3" else None
            farm = stack.enter_context(Farm(folder, redis, s3, hooks=folder / "hooks.json", log_level="info"))
            server = stack.enter_context(Server(farm))
            print(f"store: {store}")
            deliveries(server, options.seconds)
            for jobs in options.jobs or [LARGE]:
                large_batch(server, jobs)


if __name__ == "__main__":
    main()
