"""Planned jobs, sealed in pages, as slots read them. Redis never holds a job's content."""

from collections.abc import Sequence
from datetime import datetime
from functools import partial
from typing import Any

from farm.backends.archive import Archive, Vault
from farm.backends.stored import Pointer, Stored
from farm.model.base import Report
from farm.model.job import Job
from farm.model.plan import PlannedJob

# Few writes for a large batch, and little for a slot to read for one job.
PAGE_JOBS = 500
SUBMISSION = "submission"
LOGIN = "login"


class Rules(Report):
    """What holds for every job of a batch."""

    date: datetime
    guarded: bool
    judged: bool
    login: bool
    against: str | None = None


class Page(Stored):
    rules: Rules
    shapes: list[str]
    """Jobs without their URLs and names. Most of a suite's jobs share one."""
    jobs: list[tuple[int, str, str | None, str, str, str, str, Pointer | None]]
    """Shape, URL, the job's own name, then name, identity, origin, base and baseline."""

    def job(self, number: int) -> tuple[PlannedJob, Pointer | None]:
        shape, url, own_name, name, identity, origin, base, pointer = self.jobs[(number - 1) % PAGE_JOBS]
        job = Job.model_validate_json(self.shapes[shape]).model_copy(update={"url": url, "name": own_name})
        return PlannedJob(job=job, name=name, identity=identity, origin=origin, base=base), pointer


def page_name(token: str, number: int) -> str:
    return f"{token}-{(number - 1) // PAGE_JOBS}"


def put_pages(
    archive: Archive,
    vault: Vault,
    token: str,
    rules: Rules,
    jobs: Sequence[PlannedJob],
    baseline: dict[str, Pointer],
) -> None:
    def put(start: int) -> None:
        shapes: dict[str, int] = {}
        entries: list[Any] = []
        for planned in jobs[start : start + PAGE_JOBS]:
            job = planned.job
            bare = job.model_copy(update={"url": "about:blank", "name": None})
            shape = shapes.setdefault(bare.model_dump_json(exclude_defaults=True), len(shapes))
            placing = (planned.name, planned.identity, planned.origin, planned.base)
            entries.append((shape, job.url, job.name, *placing, baseline.get(planned.identity)))
        vault.put(page_name(token, start + 1), Page(rules=rules, shapes=list(shapes), jobs=entries).encode())

    archive.store.together(partial(put, start) for start in range(0, len(jobs), PAGE_JOBS))
