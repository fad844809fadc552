"""What Redis remembers of hooks. Keys, each after the namespace and a colon:

server:deliveries:KIND:HOOK   list    recent deliveries, newest first
server:hooks                  set     the names of the hooks that have any
server:deploys:HOOK:BRANCH    zset    the branch's batches that have not been superseded, oldest first
"""

from farm.backends.connection import Connection
from farm.model.server import Delivery

KEPT = 1000
# Anybody can send what is not verified, so it must not push the rest out.
KINDS = ("verified", "unverified")
MEMORY_SECONDS = 7 * 86_400


class DeliveryLog:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def add(self, delivery: Delivery, *, verified: bool = True) -> None:
        key = self._key(f"deliveries:{KINDS[not verified]}:{delivery.hook}")
        with self._connection.client() as redis:
            steps = redis.pipeline().lpush(key, delivery.model_dump_json()).ltrim(key, 0, KEPT - 1)
            steps.sadd(self._key("hooks"), delivery.hook).execute()

    def recent(self, hook: str | None, limit: int) -> list[Delivery]:
        with self._connection.client() as redis:
            lists = redis.pipeline()
            for name in [hook] if hook else redis.smembers(self._key("hooks")):
                for kind in KINDS:
                    lists.lrange(self._key(f"deliveries:{kind}:{name}"), 0, limit - 1)
            found = [Delivery.model_validate_json(each) for some in lists.execute() for each in some]
        return sorted(found, key=lambda delivery: delivery.at, reverse=True)[:limit]

    def superseded(self, hook: str, branch: str, rank: str) -> list[str]:
        """Enter a deploy by its rank, and return every rank but the highest. It may be among them."""
        key = self._key(f"deploys:{hook}:{branch}")
        with self._connection.client() as redis:
            steps = redis.pipeline().zadd(key, {rank: 0}).expire(key, MEMORY_SECONDS).zrange(key, 0, -2)
            return list(steps.execute()[-1])

    def forget(self, hook: str, branch: str, rank: str) -> None:
        with self._connection.client() as redis:
            redis.zrem(self._key(f"deploys:{hook}:{branch}"), rank)

    def _key(self, name: str) -> str:
        return self._connection.key(f"server:{name}")
