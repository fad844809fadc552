"""A whole farm on loopback: Redis, S3, a server, workers, the recorded site and a producer."""

import contextlib
import signal
import subprocess
import tempfile
import threading
import time
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any

import httpx
import psutil

from benchmarks.chaos import processes
from benchmarks.chaos.pages import Page, Shop
from farm.backends.archive import place
from farm.errors import UnavailableError
from tests.support.server import Server
from tests.support.services import Farm, RedisServer, S3Server, Worker
from tests.support.site import Site

SCRATCH_SIZE = "300m"


def within(seconds: float, condition: Callable[[], object]) -> bool:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.1)
    return True


class Machine:
    """A worker and its scratch folder, which stays when the worker is started again."""

    def __init__(self, farm: Farm, scratch: Path, slots: int) -> None:
        self.scratch, self.slots, self._farm = scratch, slots, farm
        self.start()

    def start(self) -> None:
        folder = str(self.scratch)
        self.worker: Worker = self._farm.start_worker(self.slots, FARM_SCRATCH=folder, TMPDIR=folder)
        # Until then a signal simply kills it, and an outage makes it exit, as it should.
        within(60, lambda: self.worker.events("worker started"))

    def terminate(self) -> int:
        """Gives the exit code."""
        self.worker.process.terminate()
        return self.worker.process.wait(120)

    def family(self) -> list[psutil.Process]:
        return [psutil.Process(self.worker.process.pid), *self.worker.family()]

    def running(self) -> dict[psutil.Process, str]:
        """Each busy slot's job. The log only aims a fault; no check reads it."""
        last = {event["pid"]: event for event in self.worker.events() if "attempt" in event}
        busy = {pid: event["job"] for pid, event in last.items() if event["event"] == "job started"}
        return {process: busy[process.pid] for process in self.worker.family() if process.pid in busy}


class Rig(contextlib.ExitStack):
    def __init__(self, folder: Path, workers: int, slots: int, tmpfs: bool) -> None:
        super().__init__()
        self.problems: list[str] = []
        self.accepted: dict[str, Page] = {}
        """By job id."""
        self.batches: dict[str, dict[str, Any]] = {}
        """What was submitted, by batch id."""
        self.endings: dict[str, dict[bytes, float]] = defaultdict(dict)
        """By job id: each result that the store has held for it, and when that was first seen."""
        self.ended: set[str] = set()
        self.reruns: list[tuple[str, float, list[str]]] = []
        """A fault, its time, and the jobs whose slots it took."""
        self.woken: set[str] = set()
        self._over = threading.Event()
        self._sent: list[Future[None]] = []
        processes.become_init()
        with contextlib.ExitStack() as stack:
            stack.callback(lambda: processes.send(psutil.Process().children(recursive=True), signal.SIGKILL))
            self.shop = Shop(stack.enter_context(Site()))
            self.redis = stack.enter_context(RedisServer("--appendonly", "yes"))
            self.s3 = stack.enter_context(S3Server())
            scratches = [_scratch(stack, tmpfs) for _ in range(workers)]
            self.farm = stack.enter_context(Farm(folder, self.redis, self.s3))
            self.state = self.farm.ops.state
            self.machines = [Machine(self.farm, scratch, slots) for scratch in scratches]
            self.server = Server(self.farm)
            self.server.start()
            stack.callback(self.server.kill)
            self._token = self.server.token("write")
            self._http = stack.enter_context(httpx.Client(timeout=90))
            self._producer = stack.enter_context(ThreadPoolExecutor(1))
            self._watcher = stack.enter_context(ThreadPoolExecutor(1)).submit(self._watch)
            stack.callback(self._over.set)
            self.push(stack.pop_all())

    def submit(self, kinds: list[str], pause: float = 0) -> None:
        """In the background, as a careful client does: again and again, under one idempotency key."""
        for document, pages in self.shop.documents(kinds):
            self._sent.append(self._producer.submit(self._post, document, pages, pause))

    def submitted(self) -> bool:
        return all(sent.done() and not sent.result() for sent in self._sent)

    def unfinished(self) -> list[str]:
        if self._watcher.done():
            self._watcher.result()
        jobs = list(self.accepted)
        return [job for job in jobs if job not in self.endings and job.partition("-")[0] not in self.ended]

    def orphans(self) -> list[psutil.Process]:
        own = (self.redis, self.s3, self.server, *self.farm.workers)
        return processes.orphans(each.process.pid for each in own)

    def _post(self, document: dict[str, Any], pages: list[Page], pause: float) -> None:
        headers = {"Authorization": f"Bearer {self._token}", "Idempotency-Key": str(pages[0].number)}
        while not self._over.wait(pause):
            with contextlib.suppress(httpx.TransportError, httpx.UnsupportedProtocol):
                answer = self._http.post(f"{self.server.url}/v1/batches", json=document, headers=headers)
                if answer.status_code != 503:
                    batch = answer.raise_for_status().json()["batch"]
                    self.accepted |= {f"{batch}-{at}": page for at, page in enumerate(pages, 1)}
                    self.batches[batch] = document
                    return
            pause = 0.5

    def _watch(self) -> None:
        """Reads results as they land, so that one that is later replaced shows."""
        store, seen = self.state.store, set()
        while not self._over.wait(1):
            with contextlib.suppress(UnavailableError):
                for batch in set(self.batches) - self.ended:
                    entries = list(store.entries(place(batch)))
                    for entry in entries:
                        if "/results/" in entry.key and entry not in seen and (body := store.get(entry.key)):
                            self.endings[f"{batch}-{Path(entry.key).stem}"].setdefault(body, time.time())
                            seen.add(entry)
                    if any(entry.key.endswith("/status.json") for entry in entries):
                        self.ended.add(batch)


def _scratch(stack: contextlib.ExitStack, tmpfs: bool) -> Path:
    # A short name, or browsers would keep their sockets, and profiles, somewhere else.
    folder = stack.enter_context(tempfile.TemporaryDirectory(prefix=""))
    if tmpfs:
        subprocess.run(["mount", "-t", "tmpfs", "-o", f"size={SCRATCH_SIZE}", "tmpfs", folder], check=True)
        stack.callback(subprocess.run, ["umount", "--lazy", folder], check=True)
    return Path(folder)
