"""The connection to Redis, and the script that runs on it."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.resources import files
from typing import Any

import orjson
import redis
from redis.backoff import NoBackoff
from redis.retry import Retry
from redis.sentinel import Sentinel

from farm.backends.address import RedisAddress
from farm.backends.queue import LOW_PRIORITY_SUFFIX, message_template
from farm.errors import UnavailableError

CONNECT_SECONDS = 2
REPLY_SECONDS = 5
# These go through all of a batch's jobs, which takes seconds for the largest. Redis finishes them whether
# or not anybody waits, so giving up early would report a refusal of what was done.
BULK_OPERATIONS, BULK_REPLY_SECONDS = {"create", "prepared", "cancel", "retry"}, 25
ACTED = (
    "Its worker was lost after it had begun to click, type or run script, so it was not run again. "
    "Use `farm retry`, or set `repeatable: true`, if running it twice is harmless."
)
# When no sentinel answers, redis-py puts a kilobyte of each one's options before its error.
_CLIENT_REPR = re.compile(r"<redis\.client\.Redis\(.*?> - ")
_SCRIPT_FILES = ("keys", "schedule", "jobs", "batches", "sessions", "upkeep")


class Connection:
    def __init__(self, address: RedisAddress, namespace: str) -> None:
        self._address, self._namespace = address, namespace
        self._client, self._bulk_client = (
            _client(address, REPLY_SECONDS),
            _client(address, BULK_REPLY_SECONDS),
        )
        self._script = self._client.register_script(_script())

    def key(self, name: str) -> str:
        return f"{self._namespace}:{name}"

    def run(self, operation: str, blob: str = "", /, **request: object) -> Any:
        """Call one of the script's `operations`. `blob` is a value that it stores without reading."""
        given = {name: value for name, value in request.items() if value is not None}
        client = self._bulk_client if operation in BULK_OPERATIONS else self._client
        with self.client():
            return self._script(args=[self._namespace, operation, orjson.dumps(given), blob], client=client)

    @contextmanager
    def client(self) -> Iterator[Any]:
        try:
            yield self._client
        except redis.OutOfMemoryError as error:
            raise UnavailableError(
                f"Redis at {self._address} is full. Let the queue drain, or raise its maxmemory."
            ) from error
        except redis.RedisError as error:
            cause = _CLIENT_REPR.sub("", str(error)).rstrip(".")
            raise UnavailableError(
                f"Redis at {self._address} cannot be used: {cause}. Check FARM_REDIS_URL."
            ) from error

    def warnings(self) -> list[str]:
        """What in the server's configuration puts queued work at risk."""
        with self.client() as client:
            info = client.info()
        risks = {
            "Redis may evict job records. Set `maxmemory-policy noeviction`.": (
                info.get("maxmemory_policy", "noeviction") != "noeviction"
            ),
            "Redis keeps no log, so a restart makes running jobs start again. Set `appendonly yes`.": (
                not info.get("aof_enabled", True)
            ),
        }
        return [warning for warning, applies in risks.items() if applies]

    def close(self) -> None:
        for client in (self._client, self._bulk_client):
            client.connection_pool.disconnect()


def _client(address: RedisAddress, reply_seconds: float) -> Any:
    # No hidden retries: a caller that can wait does so itself, and the rest should hear at once.
    patience: dict[str, Any] = {
        "socket_timeout": reply_seconds,
        "socket_connect_timeout": CONNECT_SECONDS,
        "retry": Retry(NoBackoff(), 0),
    }
    options: dict[str, Any] = {
        "db": address.db,
        "username": address.username,
        "password": address.password,
        "decode_responses": True,
        "protocol": 2,
        "max_connections": 10_000,
        **patience,
        **address.tls_options,
    }
    if address.socket:
        return redis.Redis(unix_socket_path=address.socket, **options)
    if address.master:
        sentinel: Any = Sentinel
        sentinels = sentinel(address.hosts, sentinel_kwargs={**address.sentinel_options, **patience})
        return sentinels.master_for(address.master, **options)
    return redis.Redis(*address.hosts[0], **options)


def _script() -> str:
    constants = {"MESSAGE": message_template(), "LOW_PRIORITY_SUFFIX": LOW_PRIORITY_SUFFIX, "ACTED": ACTED}
    folder = files("farm.backends") / "lua"
    return "\n".join(
        [
            *(f"local {name} = [=[{value}]=]" for name, value in constants.items()),
            *((folder / f"{name}.lua").read_text() for name in _SCRIPT_FILES),
            "return operations[ARGV[2]]()",
        ]
    )
