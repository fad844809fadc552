"""Browser sessions in Redis, which has their leases and commands, and in the store, which has the rest.

sessions/names/NAME      the id of the latest session of that name
sessions/ID/state.json   its SessionState, written by its slot
sessions/ID/key          seals what passes through Redis; deleted when the session ends
sessions/ID/media/…      its clips and stills
"""

import base64
import re
import secrets
import time
from collections import defaultdict
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Literal, TypeVar

from farm.backends.connection import Connection
from farm.backends.queue import session_message
from farm.backends.sealing import new_key, seal, unseal
from farm.backends.store import Entry, Store
from farm.model.base import Report
from farm.model.recording import Media
from farm.model.session import Command, Heard, Opening, Reply, SessionState

R = TypeVar("R", bound=Report)

PREFIX = "sessions/"
MEDIA_KEY = re.compile(r"sessions/[\w-]+/media/[\w-]+\.\w+")
MOST_SESSIONS = 1000
MOST_WAITING_COMMANDS = 100
UNREAD_SECONDS = 60
"""How long a reply, or what a listener has not read, stays in Redis."""
MOST_HEARD = 1000
LOST_SECONDS = 86_400
"""A session that still has its key after this long is taken to be lost."""


class Claim(Report):
    """What a slot needs to start a session."""

    opening: Opening
    guarded: bool


class SessionShelf:
    """What outlives Redis."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def latest(self, name: str) -> str | None:
        id = self._store.get(f"{PREFIX}names/{name}")
        return id.decode() if id else None

    def name(self, state: SessionState) -> None:
        self._store.put(f"{PREFIX}names/{state.name}", state.id.encode())

    def load(self, id: str) -> SessionState | None:
        data = self._store.get(f"{PREFIX}{id}/state.json")
        return SessionState.model_validate_json(data) if data else None

    def save(self, state: SessionState) -> None:
        self._store.put(f"{PREFIX}{state.id}/state.json", state.model_dump_json().encode())

    def new_key(self, id: str) -> bytes:
        self._store.put(f"{PREFIX}{id}/key", key := new_key())
        return key

    def key(self, id: str) -> bytes | None:
        return self._store.get(f"{PREFIX}{id}/key")

    def drop_key(self, id: str) -> None:
        self._store.delete([f"{PREFIX}{id}/key"])

    def discard(self, id: str) -> None:
        self._store.delete([entry.key for entry in self._store.entries(f"{PREFIX}{id}/")])

    def upload(self, id: str, media: Media) -> None:
        """Moves its file from this disk to the store."""
        if media.path:
            path = Path(media.path)
            key = f"{PREFIX}{id}/media/{secrets.token_hex(8)}{path.suffix}"
            self._store.put(key, path, media.mime_type)
            media.key, media.path = key, None
            path.unlink()


def lapsed(store: Store, seconds: float, live: Collection[str]) -> Iterator[Entry]:
    """The files of the sessions that have ended and not changed for that long."""
    files: dict[str, list[Entry]] = defaultdict(list)
    for entry in store.entries(PREFIX):
        id = entry.key.split("/")[1]
        files[(store.get(entry.key) or b"").decode() if id == "names" else id].append(entry)
    for id, entries in files.items():
        # One that is being opened has no lease yet, and an embedded farm's is not in this Redis.
        age = time.time() - max(entry.modified for entry in entries)
        has_key = any(entry.key == f"{PREFIX}{id}/key" for entry in entries)
        if id not in live and age >= max(seconds, LOST_SECONDS * has_key):
            yield from entries


def live_sessions(redis: Connection) -> dict[str, str]:
    """Ids by name."""
    return dict(redis.run("session_list"))


def find_session(redis: Connection, name: str) -> str | None:
    id: str | None = redis.run("session_find", name=name)
    return id


def is_unclaimed(redis: Connection, id: str) -> bool:
    return bool(redis.run("session_unclaimed", id=id))


class Channel:
    """One session's way through Redis. All is sealed, as it holds typed values and page text."""

    def __init__(self, redis: Connection, id: str, key: bytes) -> None:
        self.id = id
        self._redis, self._key = redis, key

    def offer(self, claim: Claim, wait: float) -> Literal["queued", "taken", "full"]:
        """Ask for a slot. The session ends unless it has one in `wait` seconds."""
        answer: Literal["queued", "taken", "full"] = self._redis.run(
            "session_open",
            self._sealed("opening", claim),
            id=self.id,
            name=claim.opening.name,
            message=session_message(self.id),
            seconds=wait,
            most=MOST_SESSIONS,
        )
        return answer

    def send(self, command: Command) -> tuple[Literal["sent", "ended", "full"], str]:
        """Also returns the token under which its reply comes."""
        token = secrets.token_hex(8)
        blob = f"{token} {self._sealed(f'command {token}', command)}"
        return self._redis.run("session_send", blob, id=self.id, most=MOST_WAITING_COMMANDS), token

    def reply_to(self, token: str, wait: float) -> Reply | None:
        blob = self._pop(f"reply:{token}", wait)
        return self._unsealed(Reply, f"reply {token}", blob) if blob else None

    def close(self) -> bool:
        """True when that has ended it. Otherwise its slot will."""
        return bool(self._redis.run("session_close", id=self.id))

    def heard(self, after: int, wait: float) -> list[Heard]:
        """Commands are kept for a listener only from its first call on."""
        with self._redis.client() as client:
            client.set(self._name("watched"), 1, ex=UNREAD_SECONDS)
            found = client.xread({self._name("heard"): f"{after}-0"}, block=int(wait * 1000) or None)
        return [self._unsealed(Heard, "heard", fields["sealed"]) for _, each in found for _, fields in each]

    def claim(self, lease: float) -> Claim | None:
        blob = self._redis.run("session_claim", id=self.id, seconds=lease)
        return self._unsealed(Claim, "opening", blob) if blob else None

    def renew(self, lease: float) -> Literal["held", "closing", "lost"]:
        answer: Literal["held", "closing", "lost"] = self._redis.run(
            "session_renew", id=self.id, seconds=lease
        )
        return answer

    def next_command(self, wait: float) -> tuple[str, Command] | Literal["closing"] | None:
        if (blob := self._pop("commands", wait)) is None:
            return None
        token, _, sealed = blob.partition(" ")
        return (token, self._unsealed(Command, f"command {token}", sealed)) if blob else "closing"

    def is_watched(self) -> bool:
        with self._redis.client() as client:
            return bool(client.exists(self._name("watched")))

    def answer(self, token: str, reply: Reply, heard: Heard | None) -> None:
        with self._redis.client() as client, client.pipeline() as steps:
            if heard:
                fields = {"sealed": self._sealed("heard", heard)}
                steps.xadd(self._name("heard"), fields, id=f"{heard.number}-0", maxlen=MOST_HEARD)
                steps.expire(self._name("heard"), UNREAD_SECONDS)
            steps.rpush(self._name(f"reply:{token}"), self._sealed(f"reply {token}", reply))
            steps.expire(self._name(f"reply:{token}"), UNREAD_SECONDS)
            steps.execute()

    def release(self) -> None:
        self._redis.run("session_release", id=self.id)

    def _name(self, part: str) -> str:
        return self._redis.key(f"session:{self.id}:{part}")

    def _pop(self, part: str, wait: float) -> str | None:
        with self._redis.client() as client:
            found = client.blpop([self._name(part)], wait)
        return found[1] if found else None

    def _sealed(self, place: str, content: Report) -> str:
        data = content.model_dump_json(exclude_defaults=True).encode()
        return base64.b64encode(seal(self._key, f"session {place}", data)).decode()

    def _unsealed(self, model: type[R], place: str, blob: str) -> R:
        return model.model_validate_json(unseal(self._key, f"session {place}", base64.b64decode(blob)))
