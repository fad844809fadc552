"""Following a batch until it ends."""

import time
from collections.abc import Iterator

from farm.errors import FarmError, UnavailableError
from farm.model.result import Progress
from farm.operations.protocol import Operations

POLL_SECONDS = 0.25
OUTAGE_SECONDS = 10
"""A wait that has begun outlasts a restart of Redis or of the server, if it is no longer than this."""


class Watcher:
    """Hears how a wait is going, and can end it. Subclass it and override what you need."""

    def submitted(self, batch: str) -> None:
        """The batch is stored."""

    def progressed(self, progress: Progress) -> None:
        """Called a few times a second."""

    def fetched(self, done: int, total: int) -> None:
        """Called for each file that is on this disk."""

    def wants_cancel(self) -> bool:
        """Asked a few times a second by `run`, which then cancels the batch and delivers what there is."""
        return False


class WaitTimeoutError(FarmError):
    """The batch goes on; only the waiting has ended."""


def follow(operations: Operations, id: str, timeout: float | None = None) -> Iterator[Progress]:
    """Yield the progress a few times a second; the last one has ended."""
    progress = operations.progress(id)
    started = answered = time.monotonic()
    yield progress
    while not progress.ended:
        if timeout is not None and time.monotonic() - started >= timeout:
            raise _timed_out(progress, timeout)
        try:
            progress = operations.progress(id, wait=POLL_SECONDS)
            answered = time.monotonic()
        except UnavailableError:
            if time.monotonic() - answered > OUTAGE_SECONDS:
                raise
            time.sleep(POLL_SECONDS)
        yield progress


def _timed_out(progress: Progress, timeout: float) -> FarmError:
    message = (
        f"Stopped waiting after {timeout:g} s, with {progress.done} of {progress.total} jobs done. "
        f"{progress.waiting or 'The batch goes on.'}"
    )
    return WaitTimeoutError(message) if progress.workers else UnavailableError(message)
