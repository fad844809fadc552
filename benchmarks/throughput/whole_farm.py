"""The whole farm: a Client, Redis, a `farm worker` process and an S3 server."""

import asyncio
import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchmarks.throughput.contender import Clip, real_time_guess
from benchmarks.throughput.meter import CORES, Meter
from benchmarks.throughput.workloads import Case
from farm import Client, Job
from farm.capacity import default_slots
from farm.errors import UnavailableError
from farm.model.job import Clock
from farm.model.result import JobResult
from tests.support.services import Farm, RedisServer, S3Server

# Batches are submitted as the queue runs low, so what submitting and closing them costs is counted too.
BATCH_JOBS = 30
POLL_SECONDS = 0.1
COUNTED = ("succeeded", "failed")


class Services(contextlib.ExitStack):
    def __init__(self) -> None:
        super().__init__()
        self.redis, self.s3 = RedisServer("--appendonly", "yes"), S3Server()

    def __enter__(self) -> "Services":
        self.enter_context(self.redis)
        self.enter_context(self.s3)
        return self

    @property
    def pids(self) -> list[int]:
        return [service.process.pid for service in (self.redis, self.s3) if service.process]

    @contextlib.contextmanager
    def farm(self, folder: Path, **settings: Any) -> Iterator[Farm]:
        """An empty one, so there is no baseline to reuse."""
        with Farm(folder, self.redis, self.s3, log_level="info", **settings) as farm:
            yield farm


class WholeFarm:
    fps = 30

    def __init__(self, services: Services, clock: Clock, guard: bool) -> None:
        self._services, self._clock, self._guard = services, clock, guard

    def first_guess(self, case: Case) -> int:
        return default_slots() if self._clock == "stepped" else real_time_guess(case, CORES)

    async def run(self, case: Case, concurrency: int, folder: Path, meter: Meter) -> list[Clip]:
        # Only an embedded farm runs jobs without the guard.
        settings = {"embedded": not self._guard, "per_host": concurrency}
        with self._services.farm(folder, **settings) as farm, Client(farm.settings) as client:
            worker = farm.start_worker(concurrency)
            batches: list[str] = []
            done = 0
            while not meter.enough.is_set():
                if worker.process.poll() is not None:
                    raise UnavailableError(f"The worker exited: {farm.logs()[-1000:]}")
                while (first := len(batches) * BATCH_JOBS) - done < 3 * concurrency:
                    jobs = [self._job(case, number) for number in range(first, first + BATCH_JOBS)]
                    batches.append(client.submit({"name": f"from-{first}", "jobs": jobs}))
                await asyncio.sleep(POLL_SECONDS)
                before, done = done, sum(farm.ops.progress(batch).done for batch in batches)
                for _ in range(done - before):
                    meter.count()
            ended = {job.id for it in batches for job in client.status(it).jobs if job.state in COUNTED}
            for batch in batches:
                client.cancel(batch)
            fetched = [client.fetch(batch, folder / batch) for batch in batches]
            return [self._clip(job) for batch in fetched for job in batch.jobs if job.id in ended]

    def _job(self, case: Case, number: int) -> dict[str, Any]:
        workload = case.workload
        viewport = {"viewport_width": workload.width, "viewport_height": workload.height}
        screen: dict[str, Any] = {"device": workload.device} if workload.device else viewport
        job = Job(
            name=str(number),
            url=case.url(number),
            steps=[*case.steps],
            clock=self._clock,
            tail_wait_ms=0,
            timeout_ms=600_000,
            **screen,
        )
        return job.model_dump(by_alias=True, exclude_unset=True, exclude_none=True)

    def _clip(self, job: JobResult) -> Clip:
        number = int(job.name)
        if job.error:
            return Clip(number, None, job.error.message)
        if job.clock != self._clock:
            return Clip(number, None, f"not stepped: {job.clock_reason}")
        return Clip(number, video(job))


def video(job: JobResult) -> Path:
    return next(Path(str(media.path)) for media in job.media if media.kind == "video")
