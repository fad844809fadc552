"""`farm worker`: a Celery main process, its slots and its caretaker."""

import gc
import logging
import multiprocessing
import os
import secrets
import signal
import time
from collections.abc import Callable
from contextlib import closing, suppress
from typing import Any, cast

import psutil

from farm import logs
from farm.backends.address import redis_address
from farm.backends.state import State
from farm.capacity import default_slots
from farm.egress.rule import Rule
from farm.settings import Settings
from workers import metrics, scratch, tasks
from workers.browser.executable import find_chromium
from workers.caretaker import STOP, Caretaker
from workers.health import Health, open_port, shared_pulse

log = logging.getLogger(__name__)

# Even a worker that quits at once gives browser sessions this long to store their takes.
SESSION_QUIT_SECONDS = 6


def run(settings: Settings, slots: int | None = None) -> int:
    """Call it in a process's main thread.

    SIGTERM or SIGINT lets running jobs finish. SIGQUIT, or a second SIGINT, hands them back at once.
    """
    _check(settings)
    logs.configure(settings)
    slots, name, pulse = slots or default_slots(), secrets.token_hex(4), shared_pulse()
    health = Health(settings, pulse, slots)
    port = open_port(settings, health)
    folder = scratch.make(scratch.scratch_root(settings), name)
    metrics.share_through(folder)
    # Celery's pool would make a temp folder of its own, which nobody removes after a kill.
    cast(Any, multiprocessing.current_process())._config["tempdir"] = str(folder)
    parent = os.getpid()
    # What has been loaded so far then stays shared between the forks.
    gc.freeze()
    caretaker = _Fork(lambda: Caretaker(settings, name, slots, health).run(parent, port))

    def tick(held: int, taken: int) -> None:
        pulse.beats, pulse.held, pulse.taken = pulse.beats + 1, held, taken
        if not pulse.draining:
            caretaker.tend()

    def on_signal(number: int, frame: object) -> None:
        if os.getpid() != parent:
            return
        if number == signal.SIGQUIT or (number == signal.SIGINT and pulse.draining):
            pulse.draining = True
            _let_sessions_end(settings, name)
            _quit(caretaker)
        pulse.draining = True
        tasks.drain()

    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGQUIT):
        signal.signal(number, on_signal)
    log.info("worker started", extra={"worker": name, "slots": slots})
    try:
        tasks.consume(settings, redis_address(settings), name, slots, tick, pulse)
    finally:
        caretaker.stop()
    log.info("worker stopped", extra={"worker": name})
    return 0 if pulse.draining else 1


def _check(settings: Settings) -> None:
    """A worker that could only fail jobs must not take any."""
    Rule.parse(settings.allow_hosts)
    with closing(State(settings)) as state:
        state.records.load()
        next(state.archive.open_batches(state.name), None)
    find_chromium(settings)


class _Fork:
    def __init__(self, body: Callable[[], None]) -> None:
        self._body = body
        self._start()

    def tend(self) -> None:
        if os.waitpid(self.pid, os.WNOHANG)[0]:
            log.error("caretaker died, and is started again")
            self._start()

    def stop(self) -> None:
        with suppress(ProcessLookupError, ChildProcessError):
            os.kill(self.pid, STOP)
            os.waitpid(self.pid, 0)

    def _start(self) -> None:
        # It leaves only when the worker has, whatever is sent to the process group.
        held = [STOP, signal.SIGTERM, signal.SIGINT, signal.SIGQUIT, signal.SIGHUP]
        before = signal.pthread_sigmask(signal.SIG_BLOCK, held)
        self.pid = os.fork()
        if not self.pid:
            try:
                self._body()
            except Exception:
                log.exception("caretaker failed")
            finally:
                os._exit(0)
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _let_sessions_end(settings: Settings, worker: str) -> None:
    deadline = time.monotonic() + SESSION_QUIT_SECONDS
    while scratch.has_sessions(scratch.scratch_root(settings), worker) and time.monotonic() < deadline:
        time.sleep(0.05)


def _quit(caretaker: _Fork) -> None:
    for child in psutil.Process().children(recursive=True):
        if child.pid != caretaker.pid:
            with suppress(psutil.Error):
                child.kill()
    caretaker.stop()
    os._exit(0)
