"""Bringing a session's clips and stills to the caller's disk."""

import contextlib
import tempfile
from datetime import datetime
from pathlib import Path

from farm.delivery.fetching import Fetcher, Read
from farm.delivery.folder import Folder
from farm.errors import FarmError
from farm.model.recording import Media
from farm.model.result import BatchResult, JobResult


def private_folder(home: Path, name: str) -> Path:
    parent = home.resolve() / "recordings"
    parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    return Path(tempfile.mkdtemp(prefix=f"{name}-{datetime.now():%Y-%m-%d-%H%M%S}-", dir=parent))


def bring(read: Read, session: str, media: list[Media], folder: Path) -> None:
    """Set each one's `path`. Raises FarmError or OSError."""
    job = JobResult(id=session, name="session", url="", state="succeeded", media=media)
    batch = BatchResult(batch=session, state="finished", jobs=[job])
    with contextlib.closing(Folder(folder, session)) as target:
        fetcher = Fetcher(read, target)
        try:
            fetcher.add(batch)
            fetcher.wait(lambda done, total: None)
        finally:
            problems = fetcher.settle(batch)
    if problems:
        raise FarmError(problems[0].removeprefix("session: "))
