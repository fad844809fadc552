"""Scratch folders. Each is locked by the process that uses it, so a lock that is free marks a dead one."""

import fcntl
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from farm.errors import UnavailableError
from farm.settings import Settings

PREFIX = "farm+"
# With less than this free, a slot takes no job.
MIN_FREE_BYTES = 100 * 2**20


def scratch_root(settings: Settings) -> Path:
    return (settings.scratch or Path(tempfile.gettempdir())).absolute()


def make(root: Path, owner: str) -> Path:
    """It stays locked until this process, and every fork of it, has ended."""
    try:
        root.mkdir(parents=True, exist_ok=True)
        # Named only once it is locked, or another worker might take it for a dead one.
        unnamed = Path(tempfile.mkdtemp(prefix="farm-new-", dir=root))
        fcntl.flock(os.open(unnamed, os.O_RDONLY), fcntl.LOCK_EX)
        return unnamed.rename(root / f"{PREFIX}{owner}")
    except OSError as error:
        raise UnavailableError(
            f"No scratch folder can be made in {root}: {error.strerror}. Set FARM_SCRATCH."
        ) from None


def owners(root: Path) -> Iterator[tuple[str, bool]]:
    """The owner of each of this user's folders, and whether it is alive."""
    for folder in root.glob(f"{PREFIX}*"):
        try:
            descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
        except OSError:
            continue
        try:
            if os.fstat(descriptor).st_uid != os.getuid():
                continue
            fcntl.flock(descriptor, fcntl.LOCK_SH | fcntl.LOCK_NB)
            alive = False
        except BlockingIOError:
            alive = True
        finally:
            os.close(descriptor)
        yield folder.name.removeprefix(PREFIX), alive


def remove(root: Path, owner: str) -> None:
    shutil.rmtree(root / f"{PREFIX}{owner}", ignore_errors=True)


@contextmanager
def session_mark(folder: Path) -> Iterator[None]:
    """Tells the slot's worker that a browser session is there, which cannot be handed back."""
    (folder / "session").touch()
    try:
        yield
    finally:
        (folder / "session").unlink()


def has_sessions(root: Path, worker: str) -> bool:
    return any(root.glob(f"{PREFIX}{worker}-*/session"))


def is_full(folder: Path) -> bool:
    return shutil.disk_usage(folder).free < MIN_FREE_BYTES
