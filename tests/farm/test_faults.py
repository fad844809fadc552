"""Real workers under faults. No accepted job is lost, and none acts twice."""

import os
import signal
import threading

import httpx
import psutil
import pytest

from tests.farm.hands import lone
from tests.support.services import RedisServer, free_port, until

QUICK = {"lease_seconds": 4, "warm_clock": "none"}
SMALL = {"viewportWidth": 320, "viewportHeight": 240, "tailWaitMs": 0}


class Gate:
    """A page that does not answer until the test lets it."""

    def __init__(self, site):
        self.site, self.url, self.opened = site, f"{site.url}/gate", threading.Event()
        site.routes["/gate"] = lambda handler: self.opened.wait(100) and handler.reply("<h1>Through</h1>")

    def job(self, before=(), url=None):
        start = url or self.site.add("/", "<button onclick=\"fetch('/acted')\">Pay</button>")
        return lone(
            start, steps=[*before, f"open {self.url}"], stepTimeoutMs=90_000, requestTimeoutMs=90_000, **SMALL
        )

    def reached(self, times=1):
        until(lambda: len(self.site.hits("/gate")) >= times)


@pytest.fixture
def gate(site):
    gate = Gate(site)
    yield gate
    gate.opened.set()


def kill_slot(worker):
    os.kill(worker.events("job started")[-1]["pid"], signal.SIGKILL)


def gone(processes):
    def alive(process):
        try:
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
        except psutil.Error:
            return False

    return not any(map(alive, processes))


def test_a_job_that_kills_every_slot_stops_at_the_cap_and_harms_no_other(make_farm, gate, site):
    farm = make_farm(max_attempts=2, **QUICK)
    worker = farm.start_worker()
    poison = farm.ops.submit(gate.job())
    for attempt in (1, 2):
        gate.reached(attempt)
        kill_slot(worker)
    job = farm.wait(poison).jobs[0]
    assert (job.state, job.error.code, job.attempts) == ("failed", "worker_lost", 2)
    assert farm.wait(farm.ops.submit(lone(site.url, **SMALL))).passed


def test_a_killed_worker_leaves_nothing_and_its_job_runs_elsewhere(make_farm, gate):
    farm = make_farm(**QUICK)
    worker, batch = farm.start_worker(TMPDIR=str(farm.scratch)), farm.ops.submit(gate.job())
    gate.reached()
    family = worker.family()
    worker.process.kill()
    worker.process.wait()
    until(lambda: gone(family))
    assert not list(farm.scratch.iterdir()) and farm.ops.load().workers == 0
    gate.opened.set()
    farm.start_worker()
    assert [(job.state, job.attempts) for job in farm.wait(batch).jobs] == [("succeeded", 2)]


def test_a_worker_frozen_past_its_lease_cannot_change_the_result(make_farm, gate):
    farm = make_farm(**QUICK)
    frozen, batch = farm.start_worker(), farm.ops.submit(gate.job())
    gate.reached()
    frozen.signal_all(signal.SIGSTOP)
    gate.opened.set()
    farm.start_worker()
    result = farm.wait(batch)
    assert result.passed and result.jobs[0].attempts == 2
    frozen.signal_all(signal.SIGCONT)
    until(lambda: frozen.events("lease lost, result dropped"))
    assert farm.ops.status(batch) == result


def test_deleted_messages_are_replaced_and_metrics_tell(make_farm, site):
    farm = make_farm(metrics_port=free_port(), **QUICK)
    batch = farm.ops.submit(lone(site.add("/", "<h1>Hello</h1>"), **SMALL))
    assert farm.redis.client.delete(farm.key("queue"))
    worker = farm.start_worker()
    assert farm.wait(batch).passed
    port = f"http://127.0.0.1:{farm.settings.metrics_port}"
    until(lambda: "farm_busy_slots 0.0" in httpx.get(f"{port}/metrics").text)
    lines = (
        line.rpartition(" ") for line in httpx.get(f"{port}/metrics").text.splitlines() if line[0] != "#"
    )
    metrics = {name: float(value) for name, _, value in lines}
    assert metrics['farm_jobs_total{code="none",outcome="succeeded"}'] == 1
    for name in ("messages_replaced_total", "uploaded_bytes_total", "queue_wait_seconds_count", "slots"):
        assert metrics[f"farm_{name}"] >= 1
    assert metrics['farm_stage_seconds_count{stage="upload"}'] == 1 and site.url not in str(metrics)
    assert httpx.get(f"{port}/healthz").status_code == 200
    worker.process.send_signal(signal.SIGSTOP)
    until(lambda: httpx.get(f"{port}/healthz").status_code == 503)


def test_after_redis_comes_back_empty_work_resumes_and_nothing_acts_twice(make_farm, gate, site):
    with RedisServer() as server:
        farm = make_farm(server, **QUICK)
        farm.start_worker(TMPDIR=str(farm.scratch))
        paying = farm.ops.submit(gate.job(["click button", "wait 300"]))
        gate.reached()
        until(lambda: site.hits("/acted"))
        looking = farm.ops.submit(lone(site.url, **SMALL))
        server.stop()
        server.start()
        gate.opened.set()
        # Read from the store, since asking the farm would itself resume them.
        archive = farm.ops.state.archive
        until(lambda: archive.status(paying) and archive.status(looking), what=farm.logs)
        assert archive.status(looking).passed
        assert archive.status(paying).jobs[0].error.code == "worker_lost"
        assert len(site.hits("/acted")) == 1
        assert all(path.name.startswith("farm+") for path in farm.scratch.iterdir())


def test_a_job_outlasts_a_store_outage_and_a_sigterm(make_farm, gate):
    farm = make_farm(**QUICK)
    worker, batch = farm.start_worker(), farm.ops.submit(gate.job())
    gate.reached()
    waiting = farm.ops.submit(gate.job())
    (blocked := farm.folder / "store/media").write_text("A file stands where the folder belongs.")
    os.killpg(worker.process.pid, signal.SIGTERM)
    gate.opened.set()
    until(lambda: worker.events("waiting for a service"), what=farm.logs)
    blocked.unlink()
    assert worker.process.wait(60) == 0
    assert [(job.state, job.attempts) for job in farm.ops.status(batch).jobs] == [("succeeded", 1)]
    assert farm.ops.progress(waiting).counts == {"queued": 1}
    assert not list(farm.scratch.iterdir())


def test_a_failed_upload_is_never_a_success(make_farm, site):
    farm = make_farm(store_patience_seconds=0, max_attempts=2, **QUICK)
    batch = farm.ops.submit(lone(site.add("/", "<h1>Hello</h1>"), **SMALL))
    (farm.folder / "store/media").write_text("A file stands where the folder belongs.")
    farm.start_worker()
    job = farm.wait(batch).jobs[0]
    assert (job.state, job.error.code, job.attempts, job.media) == ("failed", "upload_failed", 2, [])
