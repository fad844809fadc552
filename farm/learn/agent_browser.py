"""Listening to a running agent-browser session through its own event stream."""

import json
import os
import re
import threading
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from websockets.exceptions import WebSocketException
from websockets.sync.client import connect

from farm.errors import InputError, UnavailableError
from farm.learn.actions import Params, carried, output, read_action
from farm.learn.lesson import Lesson

MAX_EVENT_BYTES = 64 * 2**20
RESULT_SECONDS = 3
"""How long a command that is under way when the lesson ends gets for its result."""
QUIET_SECONDS = 0.1
TYPED_PARAMS = ("value", "text", "password", "promptText")


def stream_file(session: str, environ: Mapping[str, str] = os.environ) -> Path:
    if not re.fullmatch(r"[\w.-]{1,100}", session):
        raise InputError("An agent-browser session's name has letters, digits, dots, _ and -.")
    runtime = environ.get("XDG_RUNTIME_DIR")
    default = Path(runtime, "agent-browser") if runtime else Path.home() / ".agent-browser"
    folder = Path(environ.get("AGENT_BROWSER_SOCKET_DIR") or default)
    if namespace := environ.get("AGENT_BROWSER_NAMESPACE"):
        folder = folder / "namespaces" / namespace / "run"
    return folder / f"{session}.stream"


class Events:
    """Pairs commands with their results, and tells the lesson."""

    def __init__(self, lesson: Lesson) -> None:
        self.pending: dict[str, tuple[str, Params]] = {}
        self._lesson = lesson

    def hear(self, message: str | bytes) -> None:
        try:
            event = json.loads(message)
            if event["type"] == "command":
                self._command(str(event["id"]), _named(event), event.get("params") or {})
            elif event["type"] == "result":
                self._result(event)
            elif event["type"] == "tabs" and (active := [tab for tab in event["tabs"] if tab["active"]]):
                self._lesson.see_tabs(_number(active[0]), [_number(tab) for tab in event["tabs"]])
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            self._lesson.gap("an event could not be read")

    def give_up(self, *ids: str) -> None:
        for id in ids:
            action, params = self.pending.pop(id)
            if action != "launch":
                self._lose(params, f"`{action}` got no result, so it is left out")

    def _command(self, id: str, action: str, params: Params) -> None:
        if id in self.pending:
            self.give_up(id)
        self.pending[id] = (action, params)

    def _result(self, event: dict[str, Any]) -> None:
        id = str(event["id"])
        if id not in self.pending:
            if event.get("action") != "launch":
                self._lesson.gap(f"a result of `{_named(event)}` came without its command")
            return
        action, params = self.pending.pop(id)
        # `success` is false even on success.
        ok = event.get("data") is not None and not event.get("error")
        data = event["data"] if ok and isinstance(event["data"], dict) else {}
        for _, value in carried(data):
            self._lesson.hide(value, carried=True)
        if action == "storage_get" and data.get("value"):
            self._lesson.hide(str(data["value"]), carried=True)
        if action == "snapshot" and ok:
            names = {ref: str(about.get("name", "")) for ref, about in data.get("refs", {}).items()}
            self._lesson.see_snapshot(str(data.get("snapshot", "")), names, bool(params.get("selector")))
        if action.startswith("tab_") and "tabId" in data:
            # The command may have named the tab by a label.
            params = params | {"tabId": data["tabId"]}
        try:
            steps = list(read_action(action, params))
        except ValueError:
            self._lose(params, f"`{action}` cannot be replayed" if ok else None)
            return
        for step in steps:
            self._lesson.add(step, ok, output(step, data))

    def _lose(self, params: Params, gap: str | None) -> None:
        for key in TYPED_PARAMS:
            if isinstance(params.get(key), str):
                self._lesson.hide(params[key])
        if gap:
            self._lesson.gap(gap)


def _named(event: dict[str, Any]) -> str:
    return re.sub(r"\W", "", str(event["action"]))[:40]


def _number(tab: dict[str, Any]) -> int:
    return int(tab["tabId"].removeprefix("t"))


class AgentBrowser:
    def __init__(self, session: str, lesson: Lesson, lock: threading.Lock) -> None:
        self._lesson, self._lock, self._events = lesson, lock, Events(lesson)
        self._heard_at = time.monotonic()
        file = stream_file(session)
        try:
            # Video frames wait for an acknowledgement that never comes, and so cannot crowd out events.
            address = f"ws://127.0.0.1:{int(file.read_text())}/?pacing=ack"
            self._socket = connect(address, max_size=MAX_EVENT_BYTES, proxy=None, ping_interval=None)
        except (OSError, ValueError, WebSocketException):
            raise UnavailableError(
                f"No agent-browser session called {session} is running: {file} leads to no event stream. "
                f"Start it with `agent-browser --session {session} open URL`."
            ) from None

    def listen(self) -> None:
        try:
            while True:
                message = self._socket.recv()
                with self._lock:
                    self._events.hear(message)
                self._heard_at = time.monotonic()
        except WebSocketException:
            with self._lock:
                self._events.give_up(*self._events.pending)
                self._lesson.end("agent-browser's event stream closed, and whatever came later is missing")

    def catch_up(self, last: bool) -> None:
        """A command's events may still be on their way when its program has returned."""
        asked = time.monotonic()
        while time.monotonic() - asked < RESULT_SECONDS and (
            time.monotonic() - max(asked, self._heard_at) < QUIET_SECONDS or (last and self._events.pending)
        ):
            time.sleep(0.02)
        if last:
            with self._lock:
                self._events.give_up(*self._events.pending)
