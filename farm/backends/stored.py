"""The documents that the farm keeps in the store. docs/formats.md describes them."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import Literal, Self

from pydantic import ValidationError

from farm.errors import FarmError
from farm.model.base import Report
from farm.model.recording import Recording
from farm.model.result import BatchResult, JobResult, Progress

MAIN = "main"


@contextmanager
def in_bulk() -> Iterator[None]:
    """Reading thousands of results makes no garbage, and looking for some would take most of the time."""
    collecting = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if collecting:
            gc.enable()


class Stored(Report):
    format_version: Literal[1] = 1

    def encode(self) -> bytes:
        fields = self.model_dump_json(exclude_defaults=True).encode()[1:]
        return b'{"formatVersion":1' + (b"," if len(fields) > 1 else b"") + fields

    @classmethod
    def decode(cls, data: bytes | str) -> Self:
        try:
            with in_bulk():
                return cls.model_validate_json(data)
        except ValidationError as error:
            problem = error.errors()[0]
            if problem["loc"] == ("formatVersion",):
                raise FarmError(
                    "The store was written by a newer version of farm. Upgrade this one."
                ) from None
            raise FarmError(f"A document in the store is damaged: {cls.__name__}: {problem['msg']}") from None


class Row(Report):
    """What may be shown of a job before it has run."""

    name: str
    url: str
    device: str | None = None
    identity: str


class Planning(Report):
    """What became known when a batch was expanded into jobs."""

    token: str
    """Names the sealed pages of its jobs."""
    per_host: int
    login: bool = False
    warnings: list[str] = []
    missing: list[str] = []
    error: str | None = None
    """Why the batch fails even if every job succeeds."""
    packs: list[str] = []
    """The baseline packs that its jobs compare with."""


class Manifest(Stored):
    batch: str
    created_at: datetime
    suite: str | None = None
    baseline: str | None = None
    against: bool = False
    guarded: bool
    """Whether its pages are kept off private networks."""
    digest: str | None = None
    """Of the submission and its idempotency key."""
    planning: Planning | None = None
    """None until its sitemap has been read and its login has run."""


class StoredBatch(Stored):
    manifest: Manifest
    rows: list[Row] = []


class StoredResult(Stored):
    result: JobResult
    batch_warnings: list[str] = []


class StoredStatus(Stored):
    status: BatchResult


class StoredProgress(Stored):
    progress: Progress


class Approved(Stored):
    """What of one batch has been approved, for its status."""

    jobs: list[str] = []
    missing: list[str] = []


class Pointer(Report):
    """Where one approved recording is."""

    pack: str
    offset: int
    length: int


class PackedRecording(Stored):
    recording: Recording


class Change(Report):
    """One approval, with what it takes to undo it."""

    batch: str
    at: datetime
    pack: str
    jobs: dict[str, str] = {}
    """Job id by identity."""
    removed: list[str] = []
    before: dict[str, Pointer | None] = {}
    """An identity that is not here had no entry."""


class Baseline(Stored):
    suite: str | None = None
    name: str
    entries: dict[str, Pointer | None] = {}
    """None hides an identity that `main` has."""
    history: list[Change] = []
