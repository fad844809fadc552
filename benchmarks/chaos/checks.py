"""What must hold afterwards. The evidence is the store, the site's log and the process table."""

import hashlib
import io
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import av

from benchmarks.chaos.faults import RERUN_SECONDS
from benchmarks.chaos.pages import HOSTILE, Page
from benchmarks.chaos.processes import command_line
from benchmarks.chaos.rig import Rig, within
from farm.backends.archive import INDEX, MEDIA
from farm.backends.stored import MAIN, StoredResult
from farm.model.recording import FARM_FAULTS, Recording
from farm.model.result import ENDED, JobResult
from farm.model.submission import Submission
from tests.support.clips import near, videos


def results(rig: Rig) -> dict[str, JobResult]:
    statuses = filter(None, map(rig.state.archive.status, list(rig.batches)))
    return {job.id: job for status in statuses for job in status.jobs if job.state in ENDED}


def jobs(rig: Rig, ended: dict[str, JobResult]) -> Iterator[str]:
    """Every accepted job ended once, and as its page deserves."""
    listed = {entry.key.rpartition("-")[2] for entry in rig.state.store.entries(INDEX)}
    for batch in (listed | set(rig.state.archive.open_batches())) - rig.batches.keys():
        yield f"batch {batch} was never accepted"
    for id, page in rig.accepted.items():
        found = _job(rig, ended[id], page) if id in ended else ["never ended"]
        yield from (f"{id} ({page.kind}) {problem}" for problem in found)


def _job(rig: Rig, job: JobResult, page: Page) -> Iterator[str]:
    code, loads, acts = job.error and job.error.code, rig.shop.loads[page.number], rig.shop.acts[page.number]
    seen = rig.endings.get(job.id, {})
    stored = [StoredResult.decode(body).result for body in seen] + [
        each.result for each in [rig.state.archive.result(job.id)] if each
    ]
    if any(result != job for result in stored):
        yield "had more than one result"
    if seen and loads and loads[-1] > min(seen.values()) and job.id not in rig.woken:
        yield "ran after it had ended"
    if (job.state == "succeeded") != (not code) or (job.error and not job.error.message):
        yield f"is {job.state}, with the error {job.error}"
    if page.kind == "pays" and len(acts) not in ((0, 1) if code else (1,)):
        yield f"acted {len(acts)} times"
    if page.kind == "poison" and len(loads) > rig.farm.settings.max_attempts:
        yield f"ran {len(loads)} times"
    endings = {kind: codes for kind, (_, codes) in HOSTILE.items()}
    endings |= {"pays": {None, *FARM_FAULTS}, "poison": {"worker_lost"}}
    if code not in endings.get(page.kind, {None}):
        yield f"ended with {job.error!r} at attempt {job.attempts}"
    yield from _files(rig, job, page)


def _files(rig: Rig, recording: Recording, page: Page) -> Iterator[str]:
    clips = videos(recording)
    if not clips and not recording.error:
        yield "has no clip"
    for media in recording.media:
        content = rig.state.store.get(media.key or "") or b""
        if hashlib.sha256(content).hexdigest() != media.sha256:
            yield f"has lost {media.key}"
        elif media in clips:
            with av.open(io.BytesIO(content)) as container:
                *_, last = container.decode(video=0)
            shown = last.to_ndarray(format="rgb24")[150:]
            if media is clips[0] and not recording.error and not near(shown, page.colour):
                yield "has a clip of something else"


def rerun_seconds(rig: Rig, ended: dict[str, JobResult]) -> dict[str, float]:
    """By fault, the longest that the site waited to see a lost job again."""
    longest: dict[str, float] = {}
    for fault, at, lost in rig.reruns:
        for job in lost:
            again = [load for load in rig.shop.loads[rig.accepted[job].number] if load > at]
            if again and job in ended and ended[job].attempts > 1:
                longest[fault] = max(longest.get(fault, 0), again[0] - at)
    return longest


def reruns(longest: dict[str, float]) -> Iterator[str]:
    return (
        f"{fault}: a job waited {it:.0f} s to run again"
        for fault, it in longest.items()
        if it > RERUN_SECONDS
    )


def leftovers(rig: Rig) -> Iterator[str]:
    """Stops the workers."""
    for machine in rig.machines:
        yield from (f"an idle worker keeps {path}" for path in machine.scratch.glob("*/job"))
        if code := machine.terminate():
            yield f"a worker exited {code}"
    within(10, lambda: not rig.orphans())
    yield from (f"a process is left: {command_line(process)[:150]}" for process in rig.orphans())
    yield from (f"a file is left: {path}" for machine in rig.machines for path in machine.scratch.iterdir())


def approve_and_run_again(rig: Rig, ended: dict[str, JobResult]) -> tuple[str, str] | None:
    """Gives a suite's name, and a batch whose results use the files of that suite's baseline."""
    for batch, document in rig.batches.items():
        if "jobs" in document and f"{batch}-1" in ended:
            rig.farm.ops.approve(batch)
            return document["name"], rig.farm.wait(rig.farm.ops.submit(Submission(suite=document))).batch
    return None


def wipe_and_prune(rig: Rig, ended: dict[str, JobResult], suite: str, again: str) -> Iterator[str]:
    ops, baselines = rig.farm.ops, rig.state.baselines
    rig.redis.client.flushall()
    kept = {job.id: job for batch in (*rig.batches, again) for job in ops.status(batch).jobs}
    if any(kept[id].model_copy(update={"approved": False}) != job for id, job in ended.items()):
        yield "after a wipe, finished batches read differently"
    approved = list(map(baselines.recording, baselines.in_force(suite, MAIN).values()))
    if not approved:
        yield "after a wipe, the baseline is empty"
    for days, users in ((30, [*kept.values(), *approved]), (0, approved)):
        before = {entry.key for entry in rig.state.store.entries(MEDIA)}
        environment = rig.farm.env | {"FARM_RETENTION_DAYS": str(days)}
        subprocess.run(
            [sys.executable, "-m", "farm", "prune"], env=environment, check=True, capture_output=True
        )
        after = {entry.key for entry in rig.state.store.entries(MEDIA)}
        used = {media.key for recording in users for media in recording.media}
        print(f"prune, keeping {days} days: removed {len(before - after)} recorded files, kept {len(after)}")
        yield from (f"prune removed {key}, which is in use" for key in used - after)
        yield from (f"prune left {key}" for key in after - used)
    if ops.batches().batches:
        yield "prune left expired batches"
    for pointer in baselines.in_force(suite, MAIN).values():
        recording = baselines.recording(pointer)
        page = rig.shop.pages[int((recording.final_url or "").rpartition("?")[2])]
        yield from (f"the baseline {problem}" for problem in _files(rig, recording, page))


def verdict(problems: list[str], logs: Path) -> int:
    print(*(f"PROBLEM: {problem}" for problem in problems), sep="\n")
    print(f"{len(problems)} problems. The logs are in {logs}." if problems else "No problems.")
    return 1 if problems else 0
