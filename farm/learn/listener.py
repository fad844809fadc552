"""The detached process that holds a lesson. It answers one JSON line on each connection."""

import json
import os
import resource
import socket
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any, Protocol

from farm.embedded.place import Place
from farm.errors import FarmError, InputError
from farm.formats.traces import save_trace
from farm.learn.control import Learned, Progress
from farm.learn.lesson import Lesson
from farm.learn.writing import write_trace
from farm.model.base import Report
from farm.settings import load_settings

IDLE_SECONDS = 24 * 3600
"""A listener that nobody asks anything for this long exits, and takes the typed values with it."""
REQUEST_SECONDS = 5


class Source(Protocol):
    def listen(self) -> None:
        """Tell the lesson what happens, for as long as it can be heard."""

    def catch_up(self, last: bool) -> None:
        """Return once the lesson has what has happened so far. `last`: it is about to end."""


class Listener:
    def __init__(self, name: str) -> None:
        self._name = name
        self._lesson, self._lock = Lesson(), threading.Lock()
        self._source: Source | None = None
        self._session = ""
        self._done = False

    def serve(self, server: socket.socket, place: Place) -> None:
        server.settimeout(IDLE_SECONDS)
        try:
            while not self._done:
                connection = server.accept()[0]
                connection.settimeout(REQUEST_SECONDS)
                try:
                    reply = self._answer(json.loads(connection.makefile("rb").readline()))
                    connection.sendall(json.dumps(reply).encode() + b"\n")
                except (OSError, ValueError):
                    self._done |= self._source is None
                if not self._done:
                    connection.close()
        finally:
            place.remove_sockets()
            # The last connection closes with the process, which is how its caller knows that it is gone.
            os._exit(0)

    def _answer(self, request: dict[str, Any]) -> dict[str, Any]:
        ways: dict[str, Callable[..., Report]] = {
            "start": self._start,
            "status": self._status,
            "stop": self._stop,
            "cancel": self._cancel,
        }
        try:
            report = ways[request.pop("do")](**request)
        except Exception as error:
            self._done = self._source is None
            if isinstance(error, FarmError):
                return {"error": str(error), "code": error.exit_code}
            # Its message might quote a typed value.
            return {"error": f"The listener failed with {type(error).__name__}.", "code": 1}
        return {"report": report.model_dump(mode="json")}

    def _start(self, session: str, ours: bool) -> Progress:
        if ours:
            from farm.learn.farm_session import FarmSession

            self._source = FarmSession(session, self._lesson, self._lock)
        else:
            from farm.learn.agent_browser import AgentBrowser

            self._source = AgentBrowser(session, self._lesson, self._lock)
        self._session = session
        threading.Thread(target=self._source.listen, daemon=True).start()
        return self._status()

    def _status(self) -> Progress:
        assert self._source
        self._source.catch_up(last=False)
        with self._lock:
            lesson = self._lesson
            trace = write_trace(lesson, self._name)
            return Progress(
                name=self._name,
                session=self._session,
                state="ended" if lesson.ended else "waiting" if lesson.url is None else "recording",
                ignored=lesson.ignored,
                steps=[step.model_copy(update={"output": None}) for step in trace.steps],
                inputs=trace.parameters,
                lossy=trace.lossy,
                gaps=trace.gaps,
            )

    def _stop(self, task: str, keep: dict[str, str]) -> Learned:
        assert self._source
        self._source.catch_up(last=True)
        with self._lock:
            if self._lesson.url is None:
                self._done = True
                raise InputError(
                    "Nothing was learned: recording begins after `agent-browser --session "
                    f"{self._session} get url`, and that never came. Start again."
                )
            trace = write_trace(self._lesson, self._name, task, keep)
        path, earlier = save_trace(trace, load_settings().home)
        self._done = True
        return Learned(path=path, earlier=earlier, trace=trace)

    def _cancel(self) -> Progress:
        self._done = True
        return self._status()


def main() -> None:
    # A core dump would put the typed values on disk.
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    place = Place(Path(sys.argv[1]))
    Listener(place.folder.name).serve(socket.socket(fileno=int(sys.argv[2])), place)


if __name__ == "__main__":
    main()
