"""Browser sessions, over a farm's HTTP API."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import httpx

from farm.model.session import Command, Hearing, Opening, Reply, SessionList, SessionState
from farm.model.trace import plain_name

if TYPE_CHECKING:
    from farm.operations.remote import Remote

JSON = {"Content-Type": "application/json"}
# The server answers when the command has ended, and a slot sets that a limit of its own.
UNTIL_DONE = httpx.Timeout(1800, connect=5)


class RemoteSessions:
    def __init__(self, remote: "Remote") -> None:
        self._remote = remote

    def open(self, opening: Opening) -> SessionState:
        body = opening.model_dump_json(exclude_none=True)
        return self._remote.call(SessionState, "POST", "/v1/sessions", content=body, headers=JSON)

    def state(self, name: str, wait: float = 0) -> SessionState:
        return self._remote.call(SessionState, "GET", _path(name), params={"wait": wait})

    def all(self) -> list[SessionState]:
        return self._remote.call(SessionList, "GET", "/v1/sessions").sessions

    def send(self, name: str, command: Command) -> Reply:
        body = command.model_dump_json(exclude_defaults=True)
        path = f"{_path(name)}/commands"
        return self._remote.call(Reply, "POST", path, content=body, headers=JSON, timeout=UNTIL_DONE)

    def close(self, name: str) -> Reply:
        return self._remote.call(Reply, "DELETE", _path(name), timeout=UNTIL_DONE)

    def heard(self, name: str, after: int, wait: float = 0) -> Hearing:
        params = {"after": after, "wait": wait}
        return self._remote.call(Hearing, "GET", f"{_path(name)}/commands", params=params)

    def read(self, key: str, offset: int = 0) -> Iterator[bytes]:
        with self._remote.answer(
            "GET", "/v1/session-files", params={"key": key, "offset": offset}
        ) as response:
            yield from response.iter_bytes()


def _path(name: str) -> str:
    return f"/v1/sessions/{plain_name(name, 'session')}"
