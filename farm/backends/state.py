"""One farm's backends, opened from its settings."""

import fcntl
import secrets
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path

from farm.backends.address import redis_address
from farm.backends.archive import Archive
from farm.backends.baselines import Baselines
from farm.backends.connection import Connection
from farm.backends.folder import FolderStore
from farm.backends.records import Records
from farm.backends.s3 import S3Store
from farm.backends.store import Store
from farm.errors import InputError, UnavailableError
from farm.settings import Settings

LOCK_WAIT_SECONDS = 10
EMBEDDED = "embedded-"


class State:
    """Connects to nothing until it is used."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.store = _open_store(settings)
        self.archive = Archive(self.store)
        self.baselines = Baselines(self.archive)
        self.redis: Records | None = None
        if settings.redis_url:
            self.redis = Records(Connection(redis_address(settings), settings.namespace), settings)

    @property
    def records(self) -> Records:
        if not self.redis:
            raise UnavailableError(
                "No farm is running. Use `farm run`, which starts one, or `farm up`, or set FARM_REDIS_URL."
            )
        return self.redis

    @cached_property
    def name(self) -> str:
        """Farms may share a store, as CI runners do, and each must resume only its own batches."""
        if self.settings.redis_url and not self.settings.embedded:
            return self.settings.namespace
        path = self.settings.home / "farm-id"
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            with (
                tempfile.NamedTemporaryFile("w", dir=path.parent, buffering=1) as file,
                suppress(FileExistsError),
            ):
                print(secrets.token_hex(8), file=file)
                path.hardlink_to(file.name)
        return EMBEDDED + path.read_text().strip()

    @contextmanager
    def exclusive(self, name: str) -> Iterator[None]:
        """Against others on this farm; with no Redis, against others on this machine."""
        if self.redis:
            with self.redis.lock(name, LOCK_WAIT_SECONDS) as had:
                if not had:
                    raise UnavailableError("Another command is changing the same thing. Try again.")
                yield
        else:
            self.settings.home.mkdir(parents=True, exist_ok=True)
            with (self.settings.home / "store.lock").open("w") as file:
                fcntl.flock(file, fcntl.LOCK_EX)
                yield

    def close(self) -> None:
        self.store.close()
        if self.redis:
            self.redis.connection.close()


def _open_store(settings: Settings) -> Store:
    location = settings.store_location
    if location.startswith("s3://"):
        return S3Store(location, settings.store_public_url)
    if "://" in location:
        raise InputError(
            "FARM_STORE must be s3://bucket/prefix or a folder. An endpoint goes in AWS_ENDPOINT_URL."
        )
    return FolderStore(Path(location))
