"""Attaching to the embedded farm, and starting it."""

import contextlib
import hashlib
import json
import os
import select
import socket
import time
from pathlib import Path
from typing import Self

from farm.embedded.background import dial, launch
from farm.embedded.place import Place
from farm.errors import UnavailableError
from farm.settings import Settings

PATIENCE_SECONDS = 30
"""Longer than a keeper takes to start or to stop."""


class Hold:
    """The embedded farm runs for as long as any process has one of these open."""

    def __init__(self, connection: socket.socket, place: Place, settings: Settings) -> None:
        self._connection = connection
        self._replies = connection.makefile("rb")
        self._place = place
        self.settings = _attached(settings, place)
        """With the farm's Redis, for `connect` and for child processes."""

    def wish(self, slots: int = 0, linger: float | None = None, sessions: int = 0) -> None:
        """Have at least `slots` slots, and one more for each of `sessions`. With `linger`, the farm outlives
        its holders: it finishes its work, and ends once it has been idle for that many seconds."""
        wish = {"slots": slots, "sessions": sessions, "linger": linger}
        with contextlib.suppress(ConnectionError):
            self._connection.sendall(json.dumps(wish).encode() + b"\n")
        self._read_reply()

    def check(self, wait: float | None = 0) -> None:
        """Raise if the farm has failed, or does so within `wait` seconds (None: block until it does)."""
        if select.select([self._connection], [], [], wait)[0]:
            self._read_reply()

    def _read_reply(self) -> None:
        try:
            line = self._replies.readline()
        except OSError:
            line = b""
        if not line:
            raise KeeperGoneError(f"The embedded farm has stopped. Its log is {self._place.log}")
        if problem := json.loads(line):
            raise UnavailableError(f"{problem}\nIts log is {self._place.log}")

    def close(self) -> None:
        """The last holder returns only when everything has stopped."""
        with self._connection, self._replies, contextlib.suppress(OSError):
            self._connection.shutdown(socket.SHUT_WR)
            self._replies.read()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class KeeperGoneError(UnavailableError):
    """The keeper hung up without a word."""


def attach(settings: Settings) -> Hold | None:
    """Hold the embedded farm if it is running."""
    place = _place(settings)
    try:
        hold = Hold(dial(place, PATIENCE_SECONDS), place, settings)
    except OSError:
        return None
    try:
        hold.wish()
    except KeeperGoneError:  # It was just stopping.
        hold.close()
        return None
    return hold


def start(settings: Settings, slots: int, linger: float | None = None) -> Hold:
    """Hold the embedded farm, starting it unless it is running. See `Hold.wish` for the arguments."""
    place = _place(settings)
    deadline = time.monotonic() + PATIENCE_SECONDS
    try:
        _make_private(settings, place)
        while (hold := attach(settings) or _launch(settings, place)) is None:
            if time.monotonic() > deadline:
                raise UnavailableError(f"The embedded farm does not answer. Its log is {place.log}")
            time.sleep(0.05)
    except OSError as error:
        raise UnavailableError(
            f"The embedded farm cannot use {settings.home}: {error.strerror}. "
            "Set FARM_HOME to a folder that you can write to."
        ) from None
    with contextlib.ExitStack() as on_failure:
        on_failure.enter_context(hold).wish(slots, linger)
        on_failure.pop_all()
    return hold


def _place(settings: Settings) -> Place:
    # One farm for each store, or a command would hand its batch to workers that look for it elsewhere.
    store = settings.store_location
    identity = (store if "://" in store else Path(store).resolve(), settings.namespace)
    return Place(settings.home.resolve() / "run" / hashlib.sha256(repr(identity).encode()).hexdigest()[:8])


def _attached(settings: Settings, place: Place) -> Settings:
    return settings.model_copy(update={"redis_url": place.redis_url, "embedded": True})


def _make_private(settings: Settings, place: Place) -> None:
    settings.home.mkdir(mode=0o700, parents=True, exist_ok=True)
    # A folder with other things in it is not ours to close; what the farm puts there is private anyway.
    if settings.home.stat().st_uid == os.geteuid() and not any(settings.home.iterdir()):
        settings.home.chmod(0o700)
    for folder in (settings.home / "store", place.folder.parent, place.folder):
        folder.mkdir(mode=0o700, exist_ok=True)
        folder.chmod(0o700)


def _launch(settings: Settings, place: Place) -> Hold | None:
    """None while another keeper is starting or stopping."""
    from farm.embedded.programs import find_redis

    def keeper_settings() -> Settings:
        return _attached(settings, place).model_copy(update={"log_format": "text"})

    find_redis()
    connection = launch(place, "farm.embedded.keeper", keeper_settings, place.log, PATIENCE_SECONDS)
    return Hold(connection, place, settings) if connection else None
