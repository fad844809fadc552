"""Batches in the store: all that is needed to finish or read one without Redis."""

import math
import re
import secrets
from collections.abc import Iterable, Iterator
from datetime import datetime
from functools import partial
from typing import TypeVar

from farm.backends import sealing
from farm.backends.store import Store
from farm.backends.stored import Approved, Stored, StoredBatch, StoredProgress, StoredResult, StoredStatus
from farm.errors import FarmError
from farm.model.ids import split_id
from farm.model.result import BatchResult, Progress

T = TypeVar("T", bound=Stored)

# The only prefix that is ever served.
MEDIA = "media/"
KEYS = "keys/"
BATCHES = "batches/"
OPEN = "open/"
INDEX = "index/"


def place(batch: str, name: str = "") -> str:
    return f"{BATCHES}{batch}/{name}"


def index_name(batch: str, created_at: datetime) -> str:
    """Names that put the newest first, since a store lists in one direction only."""
    return f"{10**13 - round(created_at.timestamp() * 1000):013}-{batch}"


def index_time(name: str) -> float:
    """No batch that comes after the name was created later."""
    return (10**13 - int(name[:13]) + 1) / 1000 if re.match("[0-9]{13}", name) else math.inf


class Archive:
    def __init__(self, store: Store) -> None:
        self.store = store

    def read(self, kind: type[T], key: str) -> T | None:
        data = self.store.get(key)
        return None if data is None else kind.decode(data)

    def write(self, key: str, document: Stored) -> None:
        self.store.put(key, document.encode(), "application/json")

    def batch(self, batch: str) -> StoredBatch | None:
        return self.read(StoredBatch, place(batch, "batch.json"))

    def put_batch(self, stored: StoredBatch) -> None:
        self.write(place(stored.manifest.batch, "batch.json"), stored)

    def status(self, batch: str) -> BatchResult | None:
        """As it was when the batch last ended, or was retried."""
        stored = self.read(StoredStatus, place(batch, "status.json"))
        return stored.status if stored else None

    def put_status(self, status: BatchResult) -> None:
        self.write(place(status.batch, "status.json"), StoredStatus(status=status))

    def put_index(self, progress: Progress, created_at: datetime) -> None:
        self.write(INDEX + index_name(progress.batch, created_at), StoredProgress(progress=progress))

    def approved(self, batch: str) -> Approved:
        return self.read(Approved, place(batch, "approved.json")) or Approved()

    def put_approved(self, batch: str, approved: Approved) -> None:
        self.write(place(batch, "approved.json"), approved)

    def result(self, job: str) -> StoredResult | None:
        return self.read(StoredResult, _of_job(job, "results"))

    def put_result(self, stored: StoredResult) -> None:
        self.write(_of_job(stored.result.id, "results"), stored)

    def results(self, batch: str) -> list[StoredResult]:
        keys = [entry.key for entry in self.store.entries(place(batch, "results/"))]
        found = self.store.together(partial(self.read, StoredResult, key) for key in keys)
        return [stored for stored in found if stored]

    def has_acted(self, job: str) -> bool:
        return self.store.get(_of_job(job, "acted")) is not None

    def mark_acted(self, job: str) -> None:
        self.write(_of_job(job, "acted"), Stored())

    def is_cancelled(self, batch: str) -> bool:
        return self.store.get(place(batch, "cancelled.json")) is not None

    def mark_cancelled(self, batch: str) -> None:
        self.write(place(batch, "cancelled.json"), Stored())

    def clear_for_retry(self, batch: str, jobs: Iterable[str]) -> None:
        stale = {place(batch, "cancelled.json")}
        stale.update(_of_job(job, kind) for job in jobs for kind in ("results", "acted"))
        self.store.delete([entry.key for entry in self.store.entries(place(batch)) if entry.key in stale])

    def mark_open(self, farm: str, batch: str) -> None:
        self.write(f"{OPEN}{farm}/{batch}", Stored())

    def is_open(self, farm: str, batch: str) -> bool:
        return self.store.get(f"{OPEN}{farm}/{batch}") is not None

    def unmark_open(self, farm: str, batch: str) -> None:
        self.store.delete([f"{OPEN}{farm}/{batch}"])

    def open_batches(self, farm: str = "") -> Iterator[str]:
        """Of one farm, or of every farm that shares the store."""
        return (entry.key.rpartition("/")[2] for entry in self.store.entries(OPEN + (farm and f"{farm}/")))

    def new_vault(self, batch: str) -> "Vault":
        key = sealing.new_key()
        self.store.put(KEYS + batch, key)
        return Vault(self.store, batch, key)

    def vault(self, batch: str) -> "Vault":
        if (key := self.store.get(KEYS + batch)) is None:
            raise SealedError(
                f"The key of batch {batch} has expired (FARM_RECORD_SECONDS), so its jobs cannot run again. "
                "Submit them anew."
            )
        return Vault(self.store, batch, key)

    def check(self) -> None:
        key = f"incoming/check-{secrets.token_hex(8)}"
        self.write(key, Stored())
        self.store.get(key)
        next(self.store.entries(OPEN), None)
        self.store.delete([key])


class SealedError(FarmError):
    """What was sealed can no longer be had."""


class Vault:
    """One batch's sealed objects."""

    def __init__(self, store: Store, batch: str, key: bytes) -> None:
        self._store, self._batch, self._key = store, batch, key

    def put(self, name: str, content: bytes) -> None:
        key = place(self._batch, f"sealed/{name}")
        self._store.put(key, sealing.seal(self._key, key, content))

    def get(self, name: str) -> bytes:
        key = place(self._batch, f"sealed/{name}")
        if (sealed := self._store.get(key)) is None:
            raise SealedError(f"{key} is not in the store. Is FARM_STORE the same on every machine?")
        return sealing.unseal(self._key, key, sealed)


def _of_job(job: str, kind: str) -> str:
    batch, number = split_id(job)
    return place(batch, f"{kind}/{number}.json")
