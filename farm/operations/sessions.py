"""Browser sessions, over Redis and the store."""

import re
import secrets
import time
from collections.abc import Iterator
from datetime import UTC, datetime
from functools import lru_cache

from farm.backends.sessions import (
    MEDIA_KEY,
    MOST_SESSIONS,
    MOST_WAITING_COMMANDS,
    Channel,
    Claim,
    SessionShelf,
    find_session,
    is_unclaimed,
    live_sessions,
)
from farm.backends.state import State
from farm.errors import InputError, NotFoundError, UnavailableError
from farm.model.result import Load
from farm.model.session import Command, Hearing, Opening, Reply, SessionState
from farm.model.trace import plain_name

SLOT_WAIT_SECONDS = 120
"""After this, a browser would open for somebody who has gone."""
LOOK_EVERY_SECONDS = 0.05
MAX_WAIT_SECONDS = 2
ID = re.compile(r"\d{8}-\d{6}-[0-9a-f]{12}")


class DirectSessions:
    def __init__(self, state: State) -> None:
        self._farm, self._shelf = state, SessionShelf(state.store)
        self._redis = state.redis.connection if state.redis else None
        self._channel = lru_cache(MOST_SESSIONS)(self._new_channel)

    def open(self, opening: Opening, *, remote: bool = False) -> SessionState:
        """`remote`: it came over HTTP, so even an embedded farm keeps it off private addresses."""
        opening.planned()
        redis, now = self._farm.records.connection, datetime.now(UTC)
        state = SessionState(
            id=f"{now:%Y%m%d-%H%M%S}-{secrets.token_hex(6)}", name=opening.name, created_at=now
        )
        self._shelf.save(state)
        channel = Channel(redis, state.id, self._shelf.new_key(state.id))
        claim = Claim(opening=opening, guarded=remote or not self._farm.settings.embedded)
        if (answer := channel.offer(claim, SLOT_WAIT_SECONDS)) != "queued":
            self._shelf.discard(state.id)
            if answer == "full":
                raise UnavailableError(f"The farm has {MOST_SESSIONS} sessions already. Close some.")
            raise InputError(
                f"A session called {opening.name} is open already. Close it, or give this one another --name."
            )
        self._shelf.name(state)
        return state

    def state(self, name: str, wait: float = 0) -> SessionState:
        deadline = time.monotonic() + min(wait, MAX_WAIT_SECONDS)
        while (state := self._state(name)).state == "queued" and time.monotonic() < deadline:
            time.sleep(LOOK_EVERY_SECONDS)
        if state.state == "queued":
            # In this order, or the slot that it has just been given would count as one that it waits for.
            load = self._farm.records.load()
            state.waiting = (
                _why_no_slot(load) if is_unclaimed(self._farm.records.connection, state.id) else None
            )
        return state

    def all(self) -> list[SessionState]:
        return [self.state(name) for name in sorted(live_sessions(self._redis) if self._redis else ())]

    def send(self, name: str, command: Command) -> Reply:
        id = self._live(name)
        if id and (channel := self._channel(id)):
            answer, token = channel.send(command)
            if answer == "full":
                raise UnavailableError(
                    f"Session {name} has {MOST_WAITING_COMMANDS} commands waiting already."
                )
            while answer == "sent":
                # Looked at first: a slot that has let go may have replied just before.
                lives = self._live(name) == id
                if reply := channel.reply_to(token, 0.25 if lives else 0.01):
                    return reply
                if not lives:
                    break
        reply = self._last_words(name, id)
        return reply.model_copy(update={"ok": False, "error": reply.ended})

    def close(self, name: str) -> Reply:
        id = self._live(name)
        if id and (channel := self._channel(id)) and channel.close():
            state = self._stored(name, id)
            self._shelf.save(state.model_copy(update={"state": "ended", "ended_by": "close"}))
            self._shelf.drop_key(id)
        return self._last_words(name, id)

    def heard(self, name: str, after: int, wait: float = 0) -> Hearing:
        if not (id := self._live(name)) or not (channel := self._channel(id)):
            id = self._stored(name, id).id
            channel, wait = self._channel(id), 0
        commands = channel.heard(after, min(wait, MAX_WAIT_SECONDS)) if channel else []
        return Hearing(session=id, commands=commands, ended=not commands and self._live(name) != id)

    def read(self, key: str, offset: int = 0) -> Iterator[bytes]:
        if not MEDIA_KEY.fullmatch(key):
            raise NotFoundError("That is no file of a session.")
        return self._farm.store.stream(key, offset)

    def _live(self, name: str) -> str | None:
        plain_name(name, "session")
        if not self._redis:
            return None
        if ID.fullmatch(name):
            return name if name in live_sessions(self._redis).values() else None
        return find_session(self._redis, name)

    def _new_channel(self, id: str) -> Channel | None:
        key = self._shelf.key(id)
        return Channel(self._redis, id, key) if self._redis and key else None

    def _stored(self, name: str, id: str | None) -> SessionState:
        id = id or (name if ID.fullmatch(name) else self._shelf.latest(name))
        if not (state := self._shelf.load(id) if id else None):
            raise NotFoundError(f"No session is called {name}. `farm session open` starts one.")
        return state

    def _state(self, name: str) -> SessionState:
        # The lease says whether it lives. A slot writes its last state before it gives that up.
        id = self._live(name)
        state = self._stored(name, id)
        if id is None:
            return _over(state)
        if state.state == "ended":
            state.state = "queued" if state.ended_by == "unstarted" else "open"
        return state

    def _last_words(self, name: str, id: str | None) -> Reply:
        while id and self._live(name) == id:
            time.sleep(LOOK_EVERY_SECONDS)
        state = _over(self._stored(name, id))
        return Reply(
            session=state.id, takes=state.takes[state.told :], ended=state.ending, ended_by=state.ended_by
        )


def _over(state: SessionState) -> SessionState:
    ended_by = state.ended_by or ("unstarted" if state.state == "queued" else "lost")
    return state.model_copy(update={"state": "ended", "ended_by": ended_by})


def _why_no_slot(load: Load) -> str | None:
    if not load.workers:
        return "No worker is alive. Start one with `farm worker`."
    if load.sessions + load.running < load.slots or not load.sessions + load.running:
        return None
    return f"Waiting for a slot: of {load.slots}, jobs have {load.running} and sessions have {load.sessions}."
