"""A process that outlives the command that starts it, and is reached over its place's socket."""

import contextlib
import fcntl
import os
import socket
import subprocess
import sys
import threading
from collections.abc import Callable
from pathlib import Path

from farm.embedded.place import Place
from farm.settings import Settings

# -P: a folder called `farm` or `workers` in the user's directory must not stand in for ours.
PYTHON = (sys.executable, "-P", "-m")


def dial(place: Place, seconds: float) -> socket.socket:
    """Raises OSError when nothing listens."""
    with contextlib.ExitStack() as on_failure:
        connection = on_failure.enter_context(socket.socket(socket.AF_UNIX))
        connection.settimeout(seconds)
        connection.connect(str(place.control_socket))
        on_failure.pop_all()
    return connection


def launch(
    place: Place, module: str, settings: Callable[[], Settings], log: Path, seconds: float
) -> socket.socket | None:
    """A connection to the new process, or None while another one has the place.

    It inherits the lock and the listening socket. `settings` is called once the sockets have their paths.
    """
    with place.lock.open("w") as lock, socket.socket(socket.AF_UNIX) as listener:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return None
        place.prepare_sockets()
        listener.bind(str(place.control_socket))
        listener.listen(128)
        # Connected before the process exists, so that its starter is its first caller.
        connection = dial(place, seconds)
        with log.open("w") as output:
            process = subprocess.Popen(
                [*PYTHON, module, str(place.folder), str(listener.fileno())],
                env=os.environ | settings().environment(),
                pass_fds=(lock.fileno(), listener.fileno()),
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,  # Ctrl-C is for the command, which may still need this process.
            )
    threading.Thread(target=process.wait, daemon=True).start()
    return connection
