"""Downloading a batch's files: in parallel, resumably, and checked against their digests."""

import hashlib
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from pathlib import Path

from farm.delivery.folder import Folder
from farm.errors import FarmError, UnavailableError
from farm.model.recording import Media
from farm.model.result import ENDED, BatchResult, JobResult

THREADS = 8
Read = Callable[[Media, int], Iterator[bytes]]


@dataclass(frozen=True)
class Item:
    job: JobResult
    media: Media
    of_baseline: bool

    @property
    def key(self) -> str:
        return (
            f"{self.job.id} {'baseline' if self.of_baseline else 'own'} {self.media.id} {self.media.sha256}"
        )


def items(batch: BatchResult) -> Iterator[Item]:
    """Every file of the jobs that have ended, with what their baselines show."""
    for job in batch.jobs:
        if job.state in ENDED:
            yield from (Item(job, media, False) for media in job.media)
            for media in job.comparison.baseline_media if job.comparison else []:
                if media.kind != "digests":
                    yield Item(job, media, True)


class Fetcher:
    """A lone job's files go straight into the folder; in a larger batch each job gets a subfolder."""

    def __init__(self, read: Read, folder: Folder) -> None:
        self._read = read
        self._folder = folder
        self._pool = ThreadPoolExecutor(THREADS, thread_name_prefix="fetch")
        self._downloads: dict[str, Future[Path]] = {}
        self._abandoned = threading.Event()

    def add(self, batch: BatchResult) -> None:
        """Start on whatever is new in this status, and again on whatever failed."""
        lone = len(batch.jobs) == 1 and batch.state != "preparing"
        for item in items(batch):
            earlier = self._downloads.get(item.key)
            if earlier is None or (earlier.done() and earlier.exception()):
                self._downloads[item.key] = self._pool.submit(self._fetch, item, lone)

    def wait(self, on_file: Callable[[int, int], None]) -> None:
        """Block until every download has ended. Raises at once when the store is unreachable."""
        for done, download in enumerate(as_completed(self._downloads.values()), 1):
            if isinstance(error := download.exception(), UnavailableError | OSError):
                raise error
            on_file(done, len(self._downloads))

    def settle(self, batch: BatchResult) -> list[str]:
        """Stop, set `path` on the media that arrived, and return why others did not."""
        self._abandoned.set()
        self._pool.shutdown(cancel_futures=True)
        problems = []
        for item in items(batch):
            download = self._downloads.get(item.key)
            item.media.path = None
            if download is None or download.cancelled():
                continue
            if (error := download.exception()) is None:
                item.media.path = str(download.result())
            else:
                problems.append(f"{item.job.name}: {item.media.file_name} was not fetched: {error}")
        return problems

    def _fetch(self, item: Item, lone: bool) -> Path:
        if (earlier := self._folder.find(item.key)) and _is_whole(earlier, item.media):
            return earlier
        partial = self._folder.partial(item.key)
        # The second round starts from nothing, in case the part that was kept is at fault.
        for _ in range(2):
            self._download(item.media, partial)
            if _is_whole(partial, item.media):
                return self._folder.keep(item.key, self._parent(item, lone), item.media.file_name)
            partial.unlink()
        raise FarmError("its checksum is wrong, so the stored file is damaged.")

    def _download(self, media: Media, partial: Path) -> None:
        with partial.open("ab") as file:
            if file.tell() >= media.size_bytes:
                return
            for chunk in self._read(media, file.tell()):
                file.write(chunk)
                if self._abandoned.is_set():
                    raise FarmError("the download was interrupted.")
                if file.tell() > media.size_bytes:
                    return

    def _parent(self, item: Item, lone: bool) -> Path:
        job, parent = item.job, self._folder.root
        if not lone:
            device = "" if not job.device or job.device in job.name else job.device
            name = job.name.split("://")[-1].strip("/") or "home"
            parent = self._folder.subfolder(job.id, parent, f"{name} {device}")
        if item.of_baseline:
            parent = self._folder.subfolder(f"{job.id} baseline", parent, "baseline")
        return parent


def _is_whole(path: Path, media: Media) -> bool:
    if not path.is_file() or path.stat().st_size != media.size_bytes:
        return False
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest() == media.sha256
