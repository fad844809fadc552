"""The process that runs an embedded farm for as long as somebody holds it.

A holder sends JSON lines of wishes (`slots`, `sessions`, `linger`) and gets a line back for each: empty, or
why the farm failed. The keeper hangs up on a holder that has finished sending; on the last, by exiting.
"""

import contextlib
import json
import os
import select
import signal
import socket
import sys
import time
from collections import Counter
from pathlib import Path

from farm.embedded.place import Place
from farm.embedded.programs import Program, start_redis, start_worker, stop_everything
from farm.errors import FarmError, UnavailableError

TICK_SECONDS = 0.25


class Keeper:
    def __init__(self, place: Place, listener: socket.socket) -> None:
        self._place = place
        self._listener = listener
        self._holders: list[socket.socket] = []
        self._workers: list[Program] = []
        self._slots: Counter[str] = Counter()
        self._linger: float | None = None
        self._used_at = time.monotonic()
        self._backlog: Backlog | None = None

    def run(self) -> None:
        try:
            self._holders.append(self._listener.accept()[0])
            self._serve(start_redis(self._place))
        except FarmError as error:
            self._tell(self._holders, f"{error}\n{self._place.last_words()}")
        finally:
            signal.signal(signal.SIGTERM, signal.SIG_IGN)
            self._listener.close()
            stop_everything(self._workers)
            self._place.remove_sockets()

    def _serve(self, redis: Program) -> None:
        while self._holders or self._lingers():
            for ready in select.select([self._listener, *self._holders], [], [], TICK_SECONDS)[0]:
                self._used_at = time.monotonic()
                if ready is self._listener:
                    self._holders.append(self._listener.accept()[0])
                elif not self._grant(ready):
                    if self._holders == [ready] and not self._lingers():
                        return
                    self._holders.remove(ready)
                    ready.close()
            for program in (redis, *self._workers):
                program.tend()

    def _grant(self, holder: socket.socket) -> bool:
        """False when the holder has let go."""
        try:
            line = holder.recv(4096)
        except ConnectionError:
            return False
        if not line:
            return False
        wish = json.loads(line)
        had = self._slots.total()
        self._slots |= Counter(jobs=wish["slots"], sessions=wish["sessions"])
        if more := self._slots.total() - had:
            self._workers.append(start_worker(more, first=not self._workers))
        if wish["linger"] is not None:
            self._linger = max(self._linger or 0, wish["linger"])
        self._tell([holder], "")
        return True

    def _lingers(self) -> bool:
        if self._linger is None:
            return False
        self._backlog = self._backlog or Backlog()
        if self._backlog.exists():
            self._used_at = time.monotonic()
            return True
        return time.monotonic() - self._used_at < self._linger

    @staticmethod
    def _tell(holders: list[socket.socket], problem: str) -> None:
        for holder in holders:
            with contextlib.suppress(OSError):
                holder.sendall(json.dumps(problem).encode() + b"\n")


class Backlog:
    """The farm's unfinished work. Its imports are slow, and most farms never linger."""

    def __init__(self) -> None:
        from farm.operations.direct import connect
        from farm.settings import load_settings

        self._operations = connect(load_settings())

    def exists(self) -> bool:
        from farm.backends.sessions import live_sessions

        try:
            load, sessions = self._operations.load(), live_sessions(self._operations.state.records.connection)
        except UnavailableError:
            return True  # Redis is being started again; if it cannot be, the keeper ends anyway.
        return load.queued + load.running + len(sessions) > 0


def main() -> None:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    keeper = Keeper(Place(Path(sys.argv[1])), socket.socket(fileno=int(sys.argv[2])))
    keeper.run()
    # Not an orderly exit, which would hang up on the last holder while this process still exists.
    os._exit(0)


if __name__ == "__main__":
    main()
