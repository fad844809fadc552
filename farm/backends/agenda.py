"""The batches that the servers still owe something for, such as a callback.

The store is the truth: `server/owed/BATCH` exists until nothing is owed. Redis only says when to look,
and `restore` rebuilds that. Keys, each after the namespace and a colon:

server:due       zset    batches, by when to look at them
server:awaited   zset    batches to look at once they have left `open`
"""

import time

from farm.backends.connection import Connection
from farm.backends.store import Store

OWED = "server/owed/"


class Agenda:
    def __init__(self, connection: Connection, store: Store) -> None:
        self._connection, self._store = connection, store
        self._due, self._awaited = connection.key("server:due"), connection.key("server:awaited")

    def owe(self, batch: str) -> None:
        self._store.put(OWED + batch, b"")

    def settle(self, batch: str) -> None:
        self._store.delete([OWED + batch])

    def look_at(self, batch: str, when: float = 0) -> None:
        """An earlier time that is set already stands."""
        with self._connection.client() as redis:
            redis.zadd(self._due, {batch: when}, lt=True)

    def look_when_ended(self, *batches: str) -> None:
        with self._connection.client() as redis:
            redis.zadd(self._awaited, dict.fromkeys(batches, 0))

    def restore(self) -> None:
        if owed := [entry.key.removeprefix(OWED) for entry in self._store.entries(OWED)]:
            self.look_when_ended(*owed)

    def take(self, limit: int) -> list[str]:
        """Each goes to one server. If that dies, `restore` brings it back."""
        with self._connection.client() as redis:
            if ended := redis.zdiff([self._awaited, self._connection.key("open")]):
                steps = redis.pipeline().zadd(self._due, dict.fromkeys(ended, 0), nx=True)
                steps.zrem(self._awaited, *ended).execute()
            due = redis.zrangebyscore(self._due, "-inf", time.time(), 0, limit)
            return [batch for batch in due if redis.zrem(self._due, batch)]
