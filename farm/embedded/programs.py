"""The programs of an embedded farm: how each is found, started and stopped."""

import contextlib
import ctypes
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil

from farm.embedded.background import PYTHON
from farm.embedded.place import Place
from farm.errors import UnavailableError

PR_SET_PDEATHSIG = 1
PR_SET_CHILD_SUBREAPER = 36
STOP_SECONDS = 8
"""How long a worker gets to hand its jobs back before it is killed."""
MAX_RESTARTS = 3


def find_redis() -> str:
    # Beside the interpreter too, where `make demo` links it for a user who is not root.
    path = os.pathsep.join([*os.get_exec_path(), str(Path(sys.executable).parent)])
    if found := shutil.which("redis-server", path=path) or shutil.which("valkey-server", path=path):
        return found
    raise UnavailableError(
        "The embedded farm needs redis-server or valkey-server on PATH. Install one (`apt-get install "
        "redis-server`, `brew install valkey`), or name a running farm in FARM_REDIS_URL or FARM_API_URL."
    )


def _prctl(option: int, value: int) -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(option, value)


def _die_with_keeper() -> None:
    _prctl(PR_SET_PDEATHSIG, signal.SIGKILL)


class Program:
    """A child of the keeper, started again when it crashes."""

    def __init__(self, name: str, command: list[str], env: dict[str, str], stop: signal.Signals) -> None:
        self._name, self._command, self._env, self._stop = name, command, env, stop
        self._restarts = 0
        self._start()

    def _start(self) -> None:
        self._process = subprocess.Popen(self._command, env=self._env, preexec_fn=_die_with_keeper)

    def tend(self) -> None:
        if (code := self._process.poll()) is None:
            return
        # A program that exits with an error of its own has said why, and would only say it again.
        if code > 0 or self._restarts == MAX_RESTARTS:
            raise UnavailableError(f"The embedded farm's {self._name} stopped with code {code}.")
        self._restarts += 1
        self._start()

    def ask_to_stop(self) -> None:
        self._process.send_signal(self._stop)

    def wait(self, deadline: float) -> None:
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(max(0, deadline - time.monotonic()))


def start_redis(place: Place) -> Program:
    # No persistence: every batch is in the store, from which a new farm takes up what is unfinished.
    options = {
        "port": "0",
        "unixsocket": str(place.redis_socket),
        "unixsocketperm": "700",
        "dir": str(place.folder),
        "save": "",
        "appendonly": "no",
        "maxmemory-policy": "noeviction",
        "loglevel": "warning",
    }
    arguments = [word for name, value in options.items() for word in (f"--{name}", value)]
    redis = Program("Redis", [find_redis(), *arguments], dict(os.environ), signal.SIGKILL)
    while not place.redis_socket.exists():
        redis.tend()
        time.sleep(0.005)
    return redis


def start_worker(slots: int, first: bool) -> Program:
    env = {name: value for name, value in os.environ.items() if first or name != "FARM_METRICS_PORT"}
    return Program("worker", [*PYTHON, "farm", "worker", "--slots", str(slots)], env, signal.SIGQUIT)


def stop_everything(workers: list[Program]) -> None:
    """Let workers hand their jobs back, then kill whatever descends from this process."""
    # A browser whose slot has gone then stays a descendant.
    _prctl(PR_SET_CHILD_SUBREAPER, 1)
    family = psutil.Process().children(recursive=True)  # For systems without that.
    deadline = time.monotonic() + STOP_SECONDS
    for worker in workers:
        worker.ask_to_stop()
    for worker in workers:
        worker.wait(deadline)
    with contextlib.suppress(ChildProcessError):  # None is left.
        while True:
            for process in [*family, *psutil.Process().children(recursive=True)]:
                with contextlib.suppress(psutil.Error):
                    process.kill()
            os.wait()
