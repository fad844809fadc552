"""A worker's side process: presence, the sweep, the metrics port, and clearing up after the dead.

It is a process so that the worker, which forks slots, has no threads, and so that it outlives a
worker that is killed for long enough to hand its jobs back and remove its files.
"""

import logging
import os
import signal
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from http.server import ThreadingHTTPServer
from queue import SimpleQueue

from farm.backends.records import Swept
from farm.backends.state import State
from farm.errors import UnavailableError
from farm.operations import sweep
from farm.settings import Settings
from workers import metrics, scratch
from workers.health import Health

log = logging.getLogger(__name__)

STOP = signal.SIGUSR1
WATCH_SECONDS = 0.2
# How long dead slots' browsers get to notice, before their folders are given up on.
CLEAR_SECONDS = 5


class Caretaker:
    def __init__(self, settings: Settings, worker: str, slots: int, health: Health) -> None:
        self._settings, self._worker, self._slots, self._health = settings, worker, slots, health
        self._state = State(settings)
        self._metrics = metrics.Metrics()
        self._root = scratch.scratch_root(settings)
        self._ended: SimpleQueue[str] = SimpleQueue()
        self._stopping = threading.Event()
        self._turn = threading.Lock()

    def run(self, parent: int, port: ThreadingHTTPServer | None) -> None:
        """Until the worker sends STOP, which must be blocked already, or is gone."""
        # The store has a thread of its own, so that leases are swept while it is away.
        for chore in (self._tend_records, self._tend_store):
            threading.Thread(target=self._repeat, args=(chore,), daemon=True).start()
        if port:
            threading.Thread(target=port.serve_forever, daemon=True).start()
        signal.signal(STOP, _leave)
        with suppress(SystemExit):
            signal.pthread_sigmask(signal.SIG_UNBLOCK, [STOP])
            while os.getppid() == parent:
                time.sleep(WATCH_SECONDS)
        self._stopping.set()
        self._clear_up()

    def _repeat(self, chore: Callable[[], None]) -> None:
        complaint = None
        while not self._stopping.is_set():
            try:
                chore()
                complaint = None
            except UnavailableError as error:
                if complaint != str(error):
                    log.error("sweep is waiting for a service", extra={"error": (complaint := str(error))})
            except Exception:
                log.exception("sweep failed")
            self._stopping.wait(self._settings.sweep_seconds)

    def _tend_records(self) -> None:
        waiting = None
        try:
            with self._turn:
                if self._stopping.is_set():
                    return
                seconds = 0 if self._health.stuck else self._settings.lease_seconds
                waiting = self._state.records.present(self._worker, self._slots, seconds)
        finally:
            self._health.observe(waiting)
            self._bury_dead()
        self._count(sweep.sweep_records(self._state))

    def _tend_store(self) -> None:
        sweep.sweep_store(self._state, [self._ended.get() for _ in range(self._ended.qsize())])

    def _bury_dead(self) -> None:
        """Other workers' too, since a worker and its caretaker may die together."""
        for owner, alive in scratch.owners(self._root):
            if not alive:
                worker, _, pid = owner.partition("-")
                if worker == self._worker:
                    metrics.forget(pid)
                with suppress(UnavailableError):
                    self._count(sweep.bury(self._state, owner))
                scratch.remove(self._root, owner)

    def _count(self, swept: Swept) -> None:
        self._metrics.retries.labels("worker_lost").inc(len(swept.requeued))
        self._metrics.jobs.labels("failed", "worker_lost").inc(len(swept.ended))
        self._metrics.messages_replaced.inc(len(swept.offered))
        for job in swept.ended:
            self._ended.put(job)

    def _clear_up(self) -> None:
        deadline = time.monotonic() + CLEAR_SECONDS
        own = f"{self._worker}-"
        while slots := [each for each in scratch.owners(self._root) if each[0].startswith(own)]:
            for owner, alive in slots:
                if alive:
                    with suppress(ProcessLookupError):
                        os.kill(int(owner.removeprefix(own)), signal.SIGKILL)
            time.sleep(0.02)
            self._bury_dead()
            if time.monotonic() > deadline:
                break
        with self._turn, suppress(UnavailableError):
            self._state.records.present(self._worker, self._slots, 0)
        scratch.remove(self._root, self._worker)


def _leave(*_: object) -> None:
    raise SystemExit
