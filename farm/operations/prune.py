"""Retention: removing from the store what nothing uses any more."""

import time
from collections import defaultdict
from collections.abc import Iterable, Iterator

from farm.backends.archive import BATCHES, INDEX, KEYS, MEDIA, OPEN
from farm.backends.baselines import PACKS
from farm.backends.folder import INCOMING
from farm.backends.sessions import lapsed, live_sessions
from farm.backends.state import EMBEDDED, State
from farm.backends.store import Entry
from farm.model.result import Pruned
from farm.operations.sweep import expire_keys

# A submission, an approval or a file that is being written is half there for a moment.
SETTLE_SECONDS = 3600


def prune(state: State, dry_run: bool) -> Pruned:
    """Candidates are listed before their users are read, so that whatever is made meanwhile is kept."""
    store, now = state.store, time.time()
    horizon, settled = now - state.settings.retention_days * 86_400, now - SETTLE_SECONDS
    media, packs = list(store.entries(MEDIA)), list(store.entries(PACKS))
    records: dict[str, list[Entry]] = defaultdict(list)
    for prefix in (INDEX, KEYS, BATCHES, OPEN):
        for entry in store.entries(prefix):
            records[_batch_of(entry.key)].append(entry)

    unfinished = {batch for batch, entries in records.items() if _unfinished(entries, min(horizon, settled))}
    unfinished |= dict(state.redis.open_batches() if state.redis else ()).keys()
    expired = {
        batch
        for batch, entries in records.items()
        if batch not in unfinished
        and max(entry.modified for entry in entries)
        <= (horizon if _has_ended(entries) else min(horizon, settled))
    }
    old = [entry for batch in expired for entry in records[batch]]
    if not dry_run:
        # Before baselines are read. An approval that comes later finds its batch gone, and backs out.
        store.delete(entry.key for entry in old)
    used = set(_in_use(state, records.keys() - expired))
    live = live_sessions(state.redis.connection).values() if state.redis else ()
    garbage = [
        *lapsed(store, now - horizon, live),
        *(entry for entry in media if entry.key not in used and _batch_of(entry.key) not in unfinished),
        *(
            entry
            for entry in (*packs, *store.entries(INCOMING))
            if entry.key not in used and entry.modified < settled
        ),
    ]
    if not dry_run:
        store.delete(entry.key for entry in garbage)
        if state.redis:
            state.redis.forget(expired)
        expire_keys(state)
    garbage += old
    return Pruned(batches=len(expired), files=len(garbage), size_bytes=sum(entry.size for entry in garbage))


def _batch_of(key: str) -> str:
    if key.startswith(INDEX):
        return key.rpartition("-")[2]
    return key.split("/")[2 if key.startswith(OPEN) else 1]


def _has_ended(entries: list[Entry]) -> bool:
    return any(entry.key.startswith(INDEX) for entry in entries)


def _unfinished(entries: list[Entry], horizon: float) -> bool:
    """An embedded farm, such as a CI runner's, may never come back for its batch. A shared farm does."""
    alive = max(entry.modified for entry in entries) > horizon
    marks = [entry.key for entry in entries if entry.key.startswith(OPEN)]
    return any(alive or not key.startswith(OPEN + EMBEDDED) for key in marks) or (
        alive and not _has_ended(entries)
    )


def _in_use(state: State, kept: Iterable[str]) -> Iterator[str]:
    whole: set[str] = set()
    for batch in kept:
        if status := state.archive.status(batch):
            yield from (media.key for job in status.jobs for media in job.files if media.key)
        # A batch that is running, or is retried, compares with the baseline that it started with.
        if (stored := state.archive.batch(batch)) and stored.manifest.planning:
            whole.update(stored.manifest.planning.packs)
    lines: dict[str, set[int]] = defaultdict(set)
    for baseline in state.baselines.all():
        for entries in (baseline.entries, *(change.before for change in baseline.history)):
            for pointer in filter(None, entries.values()):
                lines[pointer.pack].add(pointer.offset)
    for pack in whole | lines.keys():
        yield pack
        for offset, recording in state.baselines.unpack(pack):
            if pack in whole or offset in lines[pack]:
                yield from (media.key for media in recording.media if media.key)
