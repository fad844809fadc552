"""What is wrong with a worker, or with what it depends on, is never counted against a job."""

import contextlib
import signal
import subprocess
import time
from pathlib import Path

import psutil
import pytest

from tests.farm.hands import finish, lone, lose_lease, take
from tests.support.services import RedisServer, Worker, until
from workers.browser.executable import find_chromium

QUICK = {"lease_seconds": 3, "warm_clock": "none"}
SMALL = {"viewportWidth": 320, "viewportHeight": 240, "tailWaitMs": 0}
BLOCKER = "A file stands where the folder belongs."


def waits_for(farm, batch, cause):
    until(lambda: cause in (farm.ops.progress(batch).waiting or ""), 60, farm.logs)


def endings(farm, batch):
    return [(job.state, job.attempts) for job in farm.wait(batch).jobs]


def test_jobs_wait_for_a_broken_browser_or_store_and_say_why(make_farm, site, tmp_path):
    farm = make_farm(max_attempts=1, store_patience_seconds=0, warm_clock="none", lease_seconds=20)
    browser, incoming = tmp_path / "browser", tmp_path / "store/incoming"
    browser.write_text("#!/bin/sh\necho out of processes; exit 1")
    browser.chmod(0o755)
    batch = farm.ops.submit(lone(site.add("/", "<h1>Hello</h1>"), **SMALL))
    farm.start_worker(FARM_CHROMIUM=str(browser))
    waits_for(farm, batch, "out of processes")
    incoming.rename(tmp_path / "aside")
    incoming.write_text(BLOCKER)
    waits_for(farm, batch, "FARM_STORE")
    browser.write_text(f'#!/bin/sh\nexec {find_chromium(farm.settings)} "$@"')
    incoming.unlink()
    assert endings(farm, batch) == [("succeeded", 1)]


def test_a_slot_that_starts_on_a_full_disk_works_once_there_is_room(make_farm, site):
    farm = make_farm(**QUICK)
    mount = 'mount -t tmpfs -o size=128m tmpfs "$0" && exec "$@"'
    wrapper = ["unshare", "--map-root-user", "--mount", "sh", "-c", mount, str(farm.scratch)]
    if subprocess.run(["env", *wrapper, "true"], capture_output=True).returncode:
        pytest.skip("this system gives no process a tmpfs of its own")
    farm.workers.append(worker := Worker(farm.env, 1, farm.folder / "worker.log", wrapper))
    scratch = Path(f"/proc/{worker.process.pid}/root{farm.scratch}")
    (slot,) = until(lambda: list(scratch.glob("farm+*-*")))
    until(lambda: farm.ops.load().workers)
    with contextlib.suppress(OSError):
        (scratch / "ballast").write_bytes(bytes(129 * 2**20))
    psutil.Process(int(slot.name.rpartition("-")[2])).kill()
    batch = farm.ops.submit(lone(site.add("/", "<h1>Hello</h1>"), **SMALL))
    until(lambda: worker.events("slot cannot start"), 40, farm.logs)
    (scratch / "ballast").unlink()
    assert farm.wait(batch).passed
    assert "SIGBUS" not in farm.logs()


def test_a_worker_that_starts_while_redis_is_full_drains_it(make_farm, site):
    with RedisServer() as server:
        farm = make_farm(server, **QUICK)
        batch = farm.ops.submit(lone(site.add("/", "<h1>Hello</h1>"), **SMALL))
        server.client.config_set("maxmemory", 1)
        farm.start_worker()
        assert farm.wait(batch, 40).passed


def test_a_time_limit_that_passed_while_the_worker_stood_still_is_not_the_pages(make_farm, site):
    farm = make_farm(warm_clock="none", lease_seconds=60)
    frozen = []

    def freeze(handler):
        handler.reply()
        frozen.append(True)
        worker.signal_all(signal.SIGSTOP)
        time.sleep(5)
        worker.signal_all(signal.SIGCONT)

    site.routes["/now"] = freeze
    site.routes["/"] = lambda handler: handler.reply(
        "<p>Ready" if frozen else "<script>fetch('/now')</script>"
    )
    worker = farm.start_worker()
    batch = farm.ops.submit(lone(site.url, steps=["wait --text Ready --timeout 4000"], **SMALL))
    assert endings(farm, batch) == [("succeeded", 2)]


def test_jobs_that_were_lost_together_take_their_last_attempts_apart(make_farm, site):
    """One of them may be what killed the worker, and must not take the other with it."""
    farm = make_farm(max_attempts=2, warm_clock="none")
    urls = [site.add(path, delay=None) for path in ("/a", "/b")]
    batches = [farm.ops.submit(lone(url, requestTimeoutMs=90_000, **SMALL)) for url in urls]
    for claim in take(farm, "a"), take(farm, "b"):
        lose_lease(farm, claim)
    worker = farm.start_worker(2)
    until(lambda: worker.events("job handed back untried"), 40, farm.logs)
    assert len(until(lambda: worker.events("job started"))) == 1
    for path in ("/a", "/b"):
        site.add(path, "<h1>Hello</h1>")
    psutil.Process(worker.events("job started")[0]["pid"]).kill()
    assert sorted(endings(farm, batch) for batch in batches) == [[("failed", 2)], [("succeeded", 2)]]


def test_a_success_that_redis_forgot_is_taken_from_the_store(make_farm, site):
    """As after a failover to a replica that was a moment behind."""
    farm = make_farm(**QUICK)
    batch, client = farm.ops.submit(lone(site.url, **SMALL)), farm.redis.client
    earlier = {key: client.dump(key) for key in client.keys(farm.key("*"))}
    finish(farm, take(farm), title="first")
    before = farm.ops.status(batch)
    farm.wipe_redis()
    for key, value in earlier.items():
        client.restore(key, 0, value)
    farm.start_worker()
    assert farm.wait(batch) == before and not site.requests
