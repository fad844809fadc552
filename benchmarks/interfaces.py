"""Time and memory of each command, client call, route and page, by the size of the batch.

One page is really recorded. The batches hold copies of its result, entered as a slot would enter them.
"""

import argparse
import contextlib
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import psutil
from playwright.sync_api import Browser, sync_playwright
from rich import box
from rich.console import Console
from rich.table import Table

from benchmarks.throughput.server import serve
from benchmarks.throughput.sites import SITES
from farm import Client
from farm.model.result import JobResult
from farm.settings import Settings
from tests.farm.hands import commit, suite, take
from tests.support.server import Server
from tests.support.services import Farm, RedisServer, S3Server, until
from workers.browser.executable import find_chromium

WAYS = ("command", "command, server", "Client", "Client, server", "route", "page")
Cell = tuple[str, str, str]
"""The way, what was done, and the figure."""


def seconds(call: Callable[[], object]) -> str:
    started = time.perf_counter()
    call()
    return f"{time.perf_counter() - started:.3f} s"


def command(env: dict[str, str], *words: str | Path) -> tuple[str, str]:
    """Its time and peak memory, and what it printed."""
    started = time.perf_counter()
    with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as errors:
        program = Path(sys.executable).with_name("farm")
        process = psutil.Popen([program, *words], env=env, stdout=out, stderr=errors)
        peak = 0
        # The kernel's own peak would count this process too, from which the command was forked.
        while process.poll() is None:
            with contextlib.suppress(psutil.Error):
                peak = max(peak, process.memory_info().rss)
            time.sleep(0.005)
        taken = time.perf_counter() - started
        out.seek(0)
        errors.seek(0)
        if process.returncode:
            raise subprocess.SubprocessError(f"farm {words[0]}: {errors.read().decode()[-1000:]}")
        return f"{taken:.2f} s, {peak / 1e6:.0f} MB", out.read().decode().strip()


def recorded(farm: Farm, url: str) -> JobResult:
    worker = farm.start_worker()
    job = farm.wait(farm.ops.submit(suite([url], base=url, name="sample"))).jobs[0]
    worker.stop()
    print(f"Each job has {len(job.media)} files, {sum(it.size_bytes for it in job.media) / 1e3:.0f} kB.")
    return job


def finished(farm: Farm, sample: JobResult, jobs: int) -> str:
    batch = farm.ops.submit(suite(jobs))
    rows = {
        job.id: job.model_dump(include={"id", "name", "url", "identity"})
        for job in farm.ops.status(batch).jobs
    }
    while claim := take(farm):
        commit(farm, claim, sample.model_copy(update=rows[claim.job]))
    return batch


def commands(env: dict[str, str], batch: str, urls: Path, out: Path) -> Iterator[tuple[str, str]]:
    figure, queued = command(env, "submit", urls)
    yield "submit", figure
    for name, words in {
        "cancel": ["cancel", queued],
        "retry": ["retry", queued],
        "plan": ["submit", "--dry-run", urls],
        "status": ["status", batch],
        "status --json": ["status", "--json", batch],
        "status of a job": ["status", f"{batch}-1"],
        "list": ["status"],
        "wait": ["wait", batch],
        "links": ["fetch", "--links", batch],
        "fetch": ["fetch", batch, "-o", out, "--junit", out / "junit.xml", "--summary", out / "summary.md"],
        "fetch again": ["fetch", batch, "-o", out],
        "approve": ["approve", batch],
        "approve a job": ["approve", f"{batch}-1"],
        "undo": ["approve", "--undo", batch],
        "deliveries": ["hooks", "deliveries"],
        "sessions": ["session", "list"],
    }.items():
        yield name, command(env, *words)[0]
    command(env, "cancel", queued)
    if "FARM_API_URL" not in env:
        yield "prune", command(env, "prune")[0]
        yield "token list", command(env, "token", "list")[0]


def calls(settings: Settings, batch: str, urls: Path, out: Path) -> Iterator[tuple[str, str]]:
    with Client(settings) as client:
        client.batches()
        queued: list[str] = []
        for name, call in {
            "submit": lambda: queued.append(client.submit(urls)),
            "cancel": lambda: client.cancel(queued[0]),
            "retry": lambda: client.retry(queued[0]),
            "plan": partial(client.plan, urls),
            "status": partial(client.status, batch),
            "status of a job": partial(client.status, f"{batch}-1"),
            "list": client.batches,
            "wait": partial(client.wait, batch),
            "links": partial(client.links, batch),
            "fetch a job": partial(client.fetch, f"{batch}-1", out),
            "approve": partial(client.approve, batch),
            "approve a job": partial(client.approve, f"{batch}-1"),
            "undo": partial(client.undo_approval, batch),
            "deliveries": client.deliveries,
            "sessions": client.sessions,
        }.items():
            yield name, seconds(call)
        client.cancel(queued[0])


def routes(server: Server, batch: str, sample: JobResult) -> Iterator[tuple[str, str]]:
    """Those that read. `Client, server` times those that write."""
    http = server.http("read")
    for path in (
        *("/v1/batches", "/v1/batches/{id}", "/v1/batches/{id}/progress", "/v1/batches/{id}/callbacks"),
        *("/v1/jobs/{id}-1", "/v1/files/{key}", "/batches/{id}", "/metrics", "/healthz", "/openapi.json"),
    ):
        url = path.format(id=batch, key=sample.media[0].key)
        yield path, seconds(lambda url=url: http.get(url).raise_for_status())


def pages(browser: Browser, server: Server, batch: str) -> Iterator[tuple[str, str]]:
    """Until what a person came for is on screen."""
    with browser.new_context(extra_http_headers=dict(server.http("write").headers)) as context:
        page = context.new_page()
        for path, ready in {
            "/": "document.querySelector('.batch')",
            "/deliveries": "document.querySelector('main h2')",
            "/batches/{id}": "document.querySelector('video')?.readyState >= 2",
        }.items():

            def look(path: str = path, ready: str = ready) -> None:
                page.goto(server.url + path.format(id=batch), wait_until="domcontentloaded")
                until(partial(page.evaluate, f"Boolean({ready})"), 20)

            yield path, seconds(look)


def measure(
    server: Server, browser: Browser, sample: JobResult, jobs: int, ways: list[str]
) -> Iterator[Cell]:
    farm = server.farm
    batch, remote = finished(farm, sample, jobs), server.producer_env("control")
    remote_settings = Settings(home=farm.settings.home, api_url=server.url, token=remote["FARM_TOKEN"])
    urls = farm.folder / "urls.txt"
    urls.write_text("".join(f"https://shop.test/products/{number}\n" for number in range(jobs)))
    for way in ways:
        with tempfile.TemporaryDirectory(dir=farm.folder) as folder:
            work = (batch, urls, Path(folder))
            for name, figure in {
                "command": commands(farm.env, *work),
                "command, server": commands(os.environ | {"FARM_HOME": folder} | remote, *work),
                "Client": calls(farm.settings, *work),
                "Client, server": calls(remote_settings, *work),
                "route": routes(server, batch, sample),
                "page": pages(browser, server, batch),
            }[way]:
                print(f"{jobs} jobs, {way}, {name}: {figure}", file=sys.stderr)
                yield way, name, figure
    yield (
        "server",
        "memory afterwards",
        f"{psutil.Process(server.process.pid).memory_info().rss / 1e6:.0f} MB",
    )


def alone(url: str, folder: Path) -> None:
    """The commands that need no farm, from a cold start."""
    env = os.environ | {"FARM_HOME": str(folder / "alone")}
    for words in (["--help"], ["doctor"], ["record", url, "-o", folder], ["run", url, "-o", folder]):
        print(f"farm {words[0]}: {command(env, *words)[0]}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, nargs="+", default=[3, 300, 3000])
    parser.add_argument("--ways", nargs="+", choices=WAYS, default=WAYS)
    parser.add_argument("--store", choices=["s3", "folder"], default="s3")
    options = parser.parse_args()
    site, rows = SITES["python"], {}
    site.require()
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        url = f"{stack.enter_context(serve(site.root)).url}/library/getpass.html"
        alone(url, folder)
        redis = stack.enter_context(RedisServer("--appendonly", "yes"))
        s3 = stack.enter_context(S3Server()) if options.store == "s3" else None
        farm = stack.enter_context(Farm(folder, redis, s3, log_level="info"))
        sample, server = recorded(farm, url), stack.enter_context(Server(farm))
        browser = stack.enter_context(sync_playwright()).chromium.launch(
            executable_path=find_chromium(farm.settings)
        )
        for jobs in options.jobs:
            for way, name, figure in measure(server, browser, sample, jobs, options.ways):
                rows.setdefault((way, name), []).append(figure)
    table = Table("way", "what", *(f"{jobs:,} jobs" for jobs in options.jobs), box=box.MARKDOWN)
    for key, figures in rows.items():
        table.add_row(*key, *figures)
    Console(width=200, markup=False).print(table)


if __name__ == "__main__":
    main()
