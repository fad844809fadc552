"""The object store, be it S3 or a folder."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple, TypeVar

from farm.errors import NotFoundError

T = TypeVar("T")

CHUNK_BYTES = 256 * 1024
# Calls in flight at once. Each mostly waits for the network or the disk.
PARALLEL_CALLS = 8


class Entry(NamedTuple):
    key: str
    size: int
    modified: float


class Store(ABC):
    """A write is atomic: a reader sees all of an object or none. Any failure is an UnavailableError."""

    def __init__(self) -> None:
        self._threads = ThreadPoolExecutor(PARALLEL_CALLS, "store")

    @abstractmethod
    def put(self, key: str, content: bytes | Path, mime_type: str = "application/octet-stream") -> None: ...

    @abstractmethod
    def update(self, key: str, change: Callable[[bytes | None], bytes]) -> None:
        """Rewrite a JSON object, and lose no other farm's update. `change` may be called again."""

    @abstractmethod
    def stream(self, key: str, offset: int = 0, length: int | None = None) -> Iterator[bytes]:
        """Raises NotFoundError for a key that is not there."""

    @abstractmethod
    def size(self, key: str) -> int:
        """Raises NotFoundError for a key that is not there."""

    @abstractmethod
    def entries(self, prefix: str, after: str = "") -> Iterator[Entry]:
        """Everything under a prefix that ends in a slash, in the order of the keys."""

    @abstractmethod
    def delete(self, keys: Iterable[str]) -> None: ...

    @abstractmethod
    def link(self, key: str, seconds: int) -> str: ...

    def get(self, key: str) -> bytes | None:
        try:
            return b"".join(self.stream(key))
        except NotFoundError:
            return None

    def together(self, calls: Iterable[Callable[[], T]]) -> list[T]:
        """Run calls to the store side by side, and raise the first failure."""
        return list(self._threads.map(lambda call: call(), calls))

    def close(self) -> None:
        self._threads.shutdown(cancel_futures=True)


def absent(key: str) -> NotFoundError:
    return NotFoundError(f"{key} is not in the store. `farm prune` may have removed it.")
