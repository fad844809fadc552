"""Job records in Redis, which are the truth about every unfinished batch. lua/keys.lua maps the keys."""

import math
import secrets
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, get_args

from farm.backends.connection import Connection
from farm.backends.stored import Manifest, StoredBatch, StoredProgress, StoredStatus
from farm.errors import UnavailableError
from farm.model.result import BatchResult, JobResult, JobState, Load, Progress
from farm.model.verdict import Verdict
from farm.settings import Settings

# Jobs read in one call, so that a huge batch's status does not hold Redis up.
DOCUMENTS_PAGE = 2000
OPEN_PAGE = 250
Hold = Literal["held", "cancelled", "lost"]


@dataclass(frozen=True)
class Claim:
    job: str
    lease: str
    attempt: int
    plan: str | None
    waited: float
    last_chance: bool
    """It has met with faults, and one more would end it."""


class Committed(NamedTuple):
    stands: bool
    last: bool
    """The batch has nothing left to run."""


class Swept(NamedTuple):
    requeued: list[str]
    ended: list[str]
    offered: list[str]
    """Jobs whose message had vanished."""


@dataclass(frozen=True)
class OpenBatch:
    manifest: Manifest
    total: int
    counts: dict[JobState, int]
    verdicts: dict[Verdict, int]
    preparing: bool
    cancelled: bool
    error: str | None


class Records:
    def __init__(self, connection: Connection, settings: Settings) -> None:
        self.connection = connection
        self._run, self._key, self._settings = connection.run, connection.key, settings
        self._policy = {"leaseSeconds": settings.lease_seconds, "maxAttempts": settings.max_attempts}

    def create(
        self,
        stored: StoredBatch,
        results: Mapping[str, JobResult] | None = None,
        warnings: Sequence[str] = (),
        cancelled: bool = False,
    ) -> None:
        """Jobs with a result are not run. Does nothing when the batch is open already."""
        manifest = stored.manifest
        self._run(
            "create",
            manifest.encode().decode(),
            batch=manifest.batch,
            created=manifest.created_at.timestamp(),
            warnings=warnings,
            cancelled=cancelled,
            **_jobs(stored, results or {}),
        )

    def batch(self, batch: str) -> OpenBatch | Progress | None:
        """Of a batch that has ended, Redis keeps only its numbers."""
        with self.connection.client() as client:
            fields = client.hgetall(self._key(f"batch:{batch}"))
        if "ended" in fields:
            return StoredProgress.decode(fields["ended"]).progress
        if not fields:
            return None

        def counted(names: Any) -> dict[Any, int]:
            return {name: int(fields[name]) for name in get_args(names) if int(fields.get(name, 0))}

        return OpenBatch(
            manifest=Manifest.decode(fields["manifest"]),
            total=int(fields.get("total", 0)),
            counts=counted(JobState),
            verdicts=counted(Verdict),
            preparing="preparing" in fields,
            cancelled="stopped" in fields,
            error=fields.get("error"),
        )

    def documents(self, batch: str, first: int, last: int) -> str | None:
        """Some jobs' results, or states, as a JSON array. None when the batch has ended meanwhile."""
        pages = []
        for start in range(first, last + 1, DOCUMENTS_PAGE):
            page = self._run(
                "documents", batch=batch, first=start, last=min(start + DOCUMENTS_PAGE - 1, last)
            )
            if page is None:
                return None
            pages.append(page)
        return f"[{','.join(pages)}]"

    def warnings(self, batch: str) -> list[str]:
        with self.connection.client() as client:
            return sorted(client.smembers(self._key(f"warnings:{batch}")))

    def open_batches(self, latest: float = math.inf) -> Iterator[tuple[str, float]]:
        """With the time of each one's creation, newest first from `latest` on."""
        key, bound = self._key("open"), str(latest)
        with self.connection.client() as client:
            while page := client.zrevrangebyscore(key, bound, "-inf", 0, OPEN_PAGE, withscores=True):
                # Pages part between two times, so that no batch is missed when others end meanwhile.
                last = page[-1][1]
                yield from (each for each in page if each[1] > last)
                yield from client.zrevrangebyscore(key, last, last, withscores=True)
                bound = f"({last!r}"

    def cancel(self, batch: str, number: int | None, running: bool) -> int:
        return int(self._run("cancel", batch=batch, number=number, running=running))

    def retry(self, batch: str, numbers: Sequence[int], prepare: bool) -> None:
        self._run("retry", batch=batch, numbers=numbers, prepare=prepare)

    def ending(self) -> set[str]:
        """Open batches that have nothing left to run."""
        with self.connection.client() as client:
            return set(client.smembers(self._key("ending")))

    def outline(self, batch: str) -> BatchResult | None:
        """The status of a batch that has ended, without its jobs."""
        with self.connection.client() as client:
            document = client.hget(self._key(f"batch:{batch}"), "outline")
        return StoredStatus.decode(document).status if document else None

    def ended(self, progress: Progress, final: BatchResult) -> bool:
        outline = StoredStatus(status=final.model_copy(update={"jobs": [], "missing": []})).encode().decode()
        document = StoredProgress(progress=progress).encode().decode()
        return bool(
            self._run(
                "ended",
                document,
                batch=progress.batch,
                outline=outline,
                seconds=self._settings.record_seconds,
            )
        )

    def forget(self, batches: Iterable[str]) -> None:
        """Of batches that have ended."""
        with self.connection.client() as client:
            for batch in batches:
                client.delete(self._key(f"batch:{batch}"), self._key(f"ended:{batch}"))

    def await_end(self, batch: str, seconds: float) -> None:
        with self.connection.client() as client:
            client.xread({self._key(f"ended:{batch}"): 0}, block=max(1, round(seconds * 1000)))

    def claim(self, job: str, slot: str) -> Claim | None:
        """None for a message that is stale or a duplicate."""
        lease = f"{slot}.{secrets.token_hex(6)}"
        reply = self._run("claim", job=job, lease=lease, **self._policy)
        return Claim(job, lease, reply[0], reply[1], float(reply[2]), bool(reply[3])) if reply else None

    def renew(self, claim: Claim, acting: bool = False) -> Hold:
        hold: Hold = self._as_holder("renew", claim, acting=acting)
        return hold

    def release(self, claim: Claim, fault: bool, trouble: str | None = None) -> bool:
        """False when the job may not run again, so that the caller still holds it."""
        return bool(self._as_holder("release", claim, fault=fault, trouble=trouble) != "held")

    def commit(self, claim: Claim, result: JobResult, warnings: Sequence[str] = ()) -> Committed:
        outcome = {"state": result.state, "verdict": result.verdict, "warnings": warnings}
        return Committed(*map(bool, self._as_holder("commit", claim, _document(result), **outcome)))

    def prepared(
        self, claim: Claim, state: JobState, stored: StoredBatch | None = None, error: str | None = None
    ) -> Committed:
        manifest, jobs = (stored.manifest.encode().decode(), _jobs(stored, {})) if stored else ("", {})
        reply = self._as_holder("prepared", claim, manifest, state=state, error=error, **jobs)
        return Committed(*map(bool, reply))

    def sweep(self) -> Swept:
        return Swept(*self._run("sweep", interval=self._settings.sweep_seconds, **self._policy))

    def bury(self, slot: str) -> Swept:
        return Swept(*self._run("bury", slot=slot, **self._policy))

    def present(self, worker: str, slots: int, seconds: float) -> int:
        """Count the worker as alive for so long. Returns how many messages wait for a slot."""
        return int(self._run("present", worker=f"{worker} {slots}", seconds=seconds))

    def load(self) -> Load:
        return Load.model_validate_json(self._run("load"))

    def first_in(self, name: str, seconds: float) -> bool:
        """True for one caller on the farm in each such period."""
        return bool(self._run("lock", name=name, owner="", milliseconds=round(seconds * 1000)))

    def forget_period(self, name: str) -> None:
        self._run("unlock", name=name, owner="")

    @contextmanager
    def lock(self, name: str, wait: float = 0) -> Iterator[bool]:
        """Gives whether it was had. It outlives a dead holder by two leases."""
        owner, deadline = secrets.token_hex(8), time.monotonic() + wait
        life = round(self._settings.lease_seconds * 2000)
        while not self._run("lock", name=name, owner=owner, milliseconds=life):
            if time.monotonic() >= deadline:
                yield False
                return
            time.sleep(0.02)
        try:
            yield True
        finally:
            with suppress(UnavailableError):
                self._run("unlock", name=name, owner=owner)

    def _as_holder(self, operation: str, claim: Claim, blob: str = "", /, **request: object) -> Any:
        return self._run(operation, blob, job=claim.job, lease=claim.lease, **self._policy, **request)


def _document(result: JobResult) -> str:
    return result.model_dump_json(exclude_defaults=True)


def _jobs(stored: StoredBatch, results: Mapping[str, JobResult]) -> dict[str, Any]:
    if not (planning := stored.manifest.planning):
        return {}
    entries = []
    for number, row in enumerate(stored.rows, 1):
        host = row.url.partition("://")[2].partition("/")[0]
        entry: dict[str, object] = {"host": host, "row": row.model_dump_json(exclude_defaults=True)}
        if result := results.get(f"{stored.manifest.batch}-{number}"):
            entry |= {"state": result.state, "attempts": result.attempts, "result": _document(result)}
            entry |= {"verdict": result.verdict} if result.verdict else {}
        entries.append(entry)
    return {"plan": planning.token, "perHost": planning.per_host, "entries": entries}
