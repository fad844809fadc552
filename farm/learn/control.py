"""Starting a listener, and talking to it over its unix socket."""

import contextlib
import json
import os
import socket
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

from farm.embedded.background import dial, launch
from farm.embedded.place import Place
from farm.errors import FarmError, InputError, NotFoundError, UnavailableError
from farm.model.base import Report
from farm.model.trace import Parameter, Trace, TraceStep, plain_name
from farm.settings import Settings

PATIENCE_SECONDS = 90
ERRORS = {kind.exit_code: kind for kind in (FarmError, InputError, UnavailableError)}


class Progress(Report):
    """It holds no typed value."""

    name: str
    session: str
    state: Literal["waiting", "recording", "ended"]
    """`waiting` for the marker; `ended` when the browser can no longer be heard."""
    ignored: int
    """Commands that came before the marker."""
    steps: list[TraceStep]
    inputs: list[Parameter]
    lossy: bool
    gaps: list[str]


class Learned(Report):
    path: Path
    earlier: Path | None
    """Where an earlier trace of this name now is."""
    trace: Trace


class Listeners:
    """The listeners of one FARM_HOME."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings.model_copy(update={"home": settings.home.resolve()})
        self._folder = self._settings.home / "learn"

    def start(self, name: str, session: str, *, ours: bool = False) -> Progress:
        """Listen to an agent-browser session or, with `ours`, to a browser session of the farm."""
        place = self._place(name)
        for folder in (self._settings.home, self._folder, place.folder):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        place.folder.chmod(0o700)
        # It keeps no log, since it hears what is typed.
        log = Path(os.devnull)
        connection = launch(place, "farm.learn.listener", lambda: self._settings, log, PATIENCE_SECONDS)
        if not connection:
            raise InputError(
                f"{name} is being learned already. End it with `farm learn stop` or `farm learn cancel`."
            )
        return Progress.model_validate(_exchange(connection, do="start", session=session, ours=ours))

    def status(self, name: str) -> Progress:
        return Progress.model_validate(self._ask(name, do="status"))

    def all(self) -> list[Progress]:
        found = []
        for folder in sorted(self._folder.glob("*/")):
            with contextlib.suppress(InputError):
                found.append(self.status(folder.name))
        return found

    def stop(self, name: str, task: str, keep: Mapping[str, str] | None = None) -> Learned:
        """Write the trace. `keep` maps inputs to the names that they are kept under."""
        return Learned.model_validate(self._ask(name, do="stop", task=task, keep=dict(keep or {})))

    def cancel(self, name: str) -> None:
        self._ask(name, do="cancel")

    def _place(self, name: str) -> Place:
        return Place(self._folder / plain_name(name, "trace"))

    def _ask(self, name: str, **request: Any) -> Any:
        try:
            connection = dial(self._place(name), PATIENCE_SECONDS)
        except (FileNotFoundError, ConnectionRefusedError):
            raise NotFoundError(
                f"Nothing is being learned as {name}. Begin with `farm learn start {name}`."
            ) from None
        return _exchange(connection, **request)


def _exchange(connection: socket.socket, **request: Any) -> Any:
    try:
        with connection, connection.makefile("rb") as replies:
            connection.sendall(json.dumps(request).encode() + b"\n")
            reply = json.loads(replies.read())
    except (OSError, ValueError):
        raise UnavailableError("The listener does not answer. Begin again with `farm learn start`.") from None
    if "error" in reply:
        raise ERRORS[reply["code"]](reply["error"])
    return reply["report"]
