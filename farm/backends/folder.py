"""A store in a folder."""

import fcntl
import os
import secrets
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from farm.backends.store import CHUNK_BYTES, Entry, Store, absent
from farm.errors import UnavailableError

# Half-written files wait under this prefix, on the same file system, until they are renamed.
INCOMING = "incoming/"
LOCK = "update.lock"


class FolderStore(Store):
    def __init__(self, root: Path) -> None:
        super().__init__()
        self.root = root.expanduser().absolute()

    def put(self, key: str, content: bytes | Path, mime_type: str = "application/octet-stream") -> None:
        target, partial = self._path(key), self._path(INCOMING + secrets.token_hex(12))
        # Recordings may be served by a web server's user. Keys and records are not for other users.
        mode = 0o666 if key.startswith("media/") else 0o660
        with self._translated():
            partial.parent.mkdir(parents=True, exist_ok=True)
            try:
                with open(partial, "xb", opener=lambda path, flags: os.open(path, flags, mode)) as file:
                    if isinstance(content, bytes):
                        file.write(content)
                    else:
                        with content.open("rb") as source:
                            shutil.copyfileobj(source, file, CHUNK_BYTES)
                    file.flush()
                    os.fsync(file.fileno())
                target.parent.mkdir(parents=True, exist_ok=True)
                partial.replace(target)
            except BaseException:
                partial.unlink(missing_ok=True)
                raise

    def update(self, key: str, change: Callable[[bytes | None], bytes]) -> None:
        with self._translated():
            self.root.mkdir(parents=True, exist_ok=True)
            with self._path(LOCK).open("a") as lock:
                fcntl.flock(lock, fcntl.LOCK_EX)
                self.put(key, change(self.get(key)))

    def stream(self, key: str, offset: int = 0, length: int | None = None) -> Iterator[bytes]:
        with self._translated():
            try:
                file = self._path(key).open("rb")
            except (FileNotFoundError, IsADirectoryError):
                raise absent(key) from None
            with file:
                file.seek(offset)
                if length is None:
                    yield from iter(lambda: file.read(CHUNK_BYTES), b"")
                else:
                    yield file.read(length)

    def size(self, key: str) -> int:
        with self._translated():
            if not self._path(key).is_file():
                raise absent(key)
            return self._path(key).stat().st_size

    def entries(self, prefix: str, after: str = "") -> Iterator[Entry]:
        with self._translated():
            try:
                with os.scandir(self._path(prefix)) as found:
                    names = sorted(item.name + "/" * item.is_dir() for item in found)
            except FileNotFoundError:
                return
            for name in names:
                key = prefix + name
                if key.endswith("/"):
                    yield from self.entries(key, after)
                elif key > after:
                    with suppress(FileNotFoundError):
                        stat = self._path(key).stat()
                        yield Entry(key, stat.st_size, stat.st_mtime)

    def delete(self, keys: Iterable[str]) -> None:
        with self._translated():
            for key in keys:
                self._path(key).unlink(missing_ok=True)
                if key.startswith(("media/", "batches/")):
                    self._drop_empty_folders(key)

    def link(self, key: str, seconds: int) -> str:
        return self._path(key).as_uri()

    def _drop_empty_folders(self, key: str) -> None:
        # The top folder stays, since any writer may be about to use it.
        with suppress(OSError):
            for folder in Path(key).parents[:-2]:
                (self.root / folder).rmdir()

    def _path(self, key: str) -> Path:
        return self.root / key

    @contextmanager
    def _translated(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise UnavailableError(
                f"The store folder {self.root} cannot be used: {error.strerror}. Check FARM_STORE."
            ) from error
