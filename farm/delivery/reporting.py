"""One batch on its way into a folder: its files, then its review page."""

import time
from pathlib import Path

from farm.delivery.fetching import Fetcher
from farm.delivery.folder import Folder
from farm.delivery.waiting import Watcher
from farm.model.result import BatchResult, Progress
from farm.operations.protocol import Operations

REPORT = "index.html"
STATUS_SHARE = 0.1
"""A status costs time in step with the batch's size; reading it takes at most this share of a wait."""


class Delivered(BatchResult):
    """A batch whose files are on this disk."""

    report: Path | None = None
    """The review page."""
    unfetched: list[str] = []
    """Files that could not be fetched, each with the reason."""

    @property
    def passed(self) -> bool:
        return super().passed and not self.unfetched


class Delivery:
    """Leaves a review page of what has arrived, however its `with` block ends."""

    def __init__(self, operations: Operations, id: str, batch: str, output: Path) -> None:
        self._operations = operations
        self._id = id
        self._folder = Folder(output, batch)
        self._fetcher = Fetcher(operations.read, self._folder)
        self._seen = 0
        self._next_look = 0.0
        self.result = Delivered(batch=batch, state="preparing")

    def keep_up(self, progress: Progress) -> None:
        """Start fetching the jobs that have ended, while others still run."""
        if progress.done != self._seen and not progress.ended and time.monotonic() >= self._next_look:
            self._seen = progress.done
            self.look()

    def look(self) -> None:
        began = time.monotonic()
        self.result = Delivered.model_construct(**dict(self._operations.status(self._id)))
        self._fetcher.add(self.result)
        self._next_look = began + (time.monotonic() - began) / STATUS_SHARE

    def complete(self, watcher: Watcher) -> None:
        self.look()
        self._fetcher.wait(watcher.fetched)

    def __enter__(self) -> "Delivery":
        return self

    def __exit__(self, *_: object) -> None:
        from farm.review import write_report

        try:
            self.result.unfetched = self._fetcher.settle(self.result)
            self._folder.make_way(REPORT, owner=self._id)
            self.result.report = write_report(self.result, self._folder.root)
        finally:
            self._folder.close()


def write_summaries(batch: BatchResult, junit: Path | None, summary: Path | None) -> None:
    from farm import review

    for path, render in ((junit, review.junit), (summary, review.markdown)):
        if path is not None:
            path.write_text(render(batch), encoding="utf-8")
