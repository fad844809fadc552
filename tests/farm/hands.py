"""A slot's moves on real Redis and a real store, made by hand so that a test decides their order."""

import json

from farm.backends.stored import StoredResult
from farm.model.recording import Failure, Media
from farm.model.result import JobResult
from farm.model.submission import Submission
from farm.operations.ending import end_batch


def suite(pages, base="http://site.test", baseline=None, gate=False, **keys):
    paths = [f"/{number}" for number in range(pages)] if isinstance(pages, int) else pages
    return Submission(
        suite={"name": "site", "baseUrl": base, "jobs": paths, **keys}, baseline=baseline, gate=gate
    )


def lone(url="http://site.test/", **keys):
    return Submission(jobs=[{"url": url, **keys}])


def take(farm, slot="slot"):
    """Claim the job of the next message, as Celery would hand it out."""
    while popped := farm.redis.client.rpop(farm.key("queue")) or farm.redis.client.rpop(farm.key("queue#9")):
        if claim := farm.ops.state.records.claim(json.loads(json.loads(popped)["body"])[0][0], slot):
            return claim
    return None


def finish(farm, claim, fail=False, **fields):
    state = farm.ops.state
    key = f"media/{claim.job.replace('-', '/')}/{claim.lease.rpartition('.')[2]}.mp4"
    state.store.put(key, b"clip")
    clip = Media(
        kind="video", id="clip", mime_type="video/mp4", file_name="a.mp4", size_bytes=4, sha256="", key=key
    )
    job = farm.ops.status(claim.job).jobs[0]
    result = JobResult(
        **job.model_dump(include={"id", "name", "url", "identity"}),
        state="failed" if fail else "succeeded",
        error=Failure(code="step_failed", message="No such button.") if fail else None,
        attempts=claim.attempt,
        media=[clip],
        **fields,
    )
    return commit(farm, claim, result)


def commit(farm, claim, result):
    state = farm.ops.state
    committed = state.records.commit(claim, result)
    if committed.stands:
        state.archive.put_result(StoredResult(result=result))
    if committed.last:
        end_batch(state, claim.job.partition("-")[0])
    return committed.stands


def run(farm, submission, failing=()):
    batch = farm.ops.submit(submission)
    while claim := take(farm):
        finish(farm, claim, fail=farm.ops.status(claim.job).jobs[0].name in failing)
    return farm.ops.status(batch)


def lose_lease(farm, claim):
    return farm.ops.state.records.bury(claim.lease.partition(".")[0])


def everything_stored(farm):
    """Every byte in Redis, and in the store outside the keys."""
    client, store = farm.redis.client, farm.ops.state.store
    readers = {
        "hash": client.hgetall,
        "set": client.smembers,
        "string": client.get,
        "stream": client.xrange,
        "list": lambda key: client.lrange(key, 0, -1),
        "zset": lambda key: client.zrange(key, 0, -1),
    }
    values = [(key, readers.get(client.type(key), str)(key)) for key in client.keys(farm.key("*"))]
    return repr(values).encode() + b"".join(store.get(entry.key) or b"" for entry in store.entries(""))
