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
# Metrics are mapped files, and a full disk kills the process that writes to one.
START_BYTES = 2 * 2**20


def scratch_root(settings: Settings) -> Path:
    return (settings.scratch or Path(tempfile.gettempdir())).absolute()


def make(root: Path, owner: str) -> Path:
    """It stays locked until this process, and every fork of it, has ended."""
    try:
        root.mkdir(parents=True, exist_ok=True)
        if lack_of_room(root, START_BYTES):
            for dead in (each for each, alive in owners(root) if not alive):
                remove(root, dead)
        if lack := lack_of_room(root, START_BYTES):
            raise UnavailableError(lack)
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


@contextmanager
def turn(root: Path, worker: str) -> Iterator[bool]:
    """Gives whether it was had. One slot of a worker has it at a time."""
    with (root / f"{PREFIX}{worker}/turn").open("w") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            had = True
        except BlockingIOError:
            had = False
        yield had


def lack_of_room(folder: Path, needed: int = MIN_FREE_BYTES) -> str | None:
    if shutil.disk_usage(folder).free >= needed:
        return None
    return f"The scratch disk has under {needed // 2**20} MB free. Make room, or set FARM_SCRATCH."
