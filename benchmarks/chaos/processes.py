"""Standing in for init, so that every process that the farm starts, or leaves, is this one's descendant."""

import contextlib
import ctypes
import os
import signal
import sys
from collections.abc import Iterable

import psutil

PR_SET_CHILD_SUBREAPER = 36


def enter_own_mounts() -> None:
    """Start again in a mount namespace: a tmpfs then needs no root, and cannot outlive the run."""
    if not os.environ.get("CHAOS_UNSHARED"):
        command = ["unshare", "--map-root-user", "--mount", *sys.orig_argv]
        os.execvpe(command[0], command, {**os.environ, "CHAOS_UNSHARED": "1"})


def become_init() -> None:
    """Adopt orphans, and clear up on SIGTERM as on Ctrl-C."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def orphans(own: Iterable[int]) -> list[psutil.Process]:
    """The living children that were adopted. The dead ones are reaped."""
    own = set(own)
    adopted = [child for child in psutil.Process().children() if child.pid not in own]
    return [child for child in adopted if not os.waitpid(child.pid, os.WNOHANG)[0]]


def send(processes: Iterable[psutil.Process], number: signal.Signals) -> None:
    for process in processes:
        with contextlib.suppress(psutil.Error):
            process.send_signal(number)


def command_line(process: psutil.Process) -> str:
    with contextlib.suppress(psutil.Error):
        return " ".join(process.cmdline())
    return ""


def zombies(processes: Iterable[psutil.Process]) -> set[psutil.Process]:
    found = set()
    for process in processes:
        with contextlib.suppress(psutil.Error):
            if process.status() == psutil.STATUS_ZOMBIE:
                found.add(process)
    return found
