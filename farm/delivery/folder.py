"""An output folder. Nothing in it is overwritten, and nothing is written outside it.

Names come from results, so they are untrusted. A ledger in `.farm/` notes which files belong to a batch:
that is how fetching again finds them, and how another batch's files are never taken for its own.
"""

import contextlib
import fcntl
import hashlib
import itertools
import json
import re
import tempfile
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from farm.errors import InputError

DEFAULT_FOLDER = Path("recordings")
MAX_NAME_BYTES = 150
"""File systems take 255; this leaves room for a number and a suffix."""


def prepare(folder: Path) -> Path:
    """Create the folder and prove that it can be written, before anything is recorded for it."""
    try:
        folder = folder.expanduser().resolve()
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except FileExistsError:
        raise InputError(f"Cannot write to {folder}: it is a file. Name a folder.") from None
    except OSError as error:
        raise InputError(f"Cannot write to {folder}: {error.strerror}. Name another folder.") from None
    return folder


def file_name(name: str) -> str:
    """One harmless path component that is as much like `name` as it can be."""
    stem, suffix = re.fullmatch(r"(?s)(.*?)(\.[A-Za-z0-9]{1,8})?", name).groups("")  # type: ignore[union-attr]
    stem = re.sub(r"[^\w .@+=()-]+", "-", stem).encode()[:MAX_NAME_BYTES].decode(errors="ignore")
    return (stem.strip(" .-") or "file") + suffix


def folder_name(name: str) -> str:
    return file_name(re.sub(r"\W+", "-", name).strip("-") or "home")


def _digest(key: str) -> str:
    return hashlib.sha256(key.encode(errors="replace")).hexdigest()[:24]


class Folder:
    """One batch's share of an output folder. Safe to use from several threads."""

    def __init__(self, root: Path, batch: str) -> None:
        self.root = prepare(root)
        self._state = self.root / ".farm"
        if self._state.is_symlink():
            raise InputError(f"{self._state} is a link. Remove it, or name another folder.")
        self._state.mkdir(exist_ok=True)
        self._ledger = (self._state / f"{_digest(batch)}.jsonl").open("a+", buffering=1)
        # Two fetches of one batch take turns, since they would share partial files.
        fcntl.flock(self._ledger, fcntl.LOCK_EX)
        self._ledger.seek(0)
        self._paths: dict[str, str] = {}
        for line in self._ledger:
            with contextlib.suppress(ValueError):  # A line that a crash cut short.
                entry = json.loads(line)
                self._paths[entry["key"]] = entry["path"]
        self._numbers: defaultdict[Path, Iterator[int]] = defaultdict(partial(itertools.count, 1))
        self._lock = threading.Lock()

    def find(self, key: str) -> Path | None:
        """What an earlier `keep` or `subfolder` made for this key, if it is still there."""
        if key not in self._paths:
            return None
        path = (self.root / self._paths[key]).resolve()
        return path if path.is_relative_to(self.root) and path.exists() else None

    def partial(self, key: str) -> Path:
        """Where a download grows, and stays if it is interrupted."""
        return self._state / f"{_digest(key)}.part"

    def subfolder(self, key: str, parent: Path, name: str) -> Path:
        with self._lock:
            return self.find(key) or self._claim(key, parent / folder_name(name), Path.mkdir)

    def keep(self, key: str, parent: Path, name: str) -> Path:
        """Give a finished download the first free name."""
        with self._lock:
            path = self._claim(key, parent / file_name(name), partial(Path.touch, exist_ok=False))
        return self.partial(key).replace(path)

    def make_way(self, name: str, owner: str) -> None:
        """Free a fixed name, such as the report's. A file that another owner left there is renamed."""
        path, note = self.root / name, self._state / f"{name}.owner"
        mine = note.exists() and note.read_text() == _digest(owner) and not path.is_symlink()
        if not mine and (path.is_symlink() or path.exists()):
            with self._lock:
                path.replace(self._claim(f"earlier {name}", path, partial(Path.touch, exist_ok=False)))
        note.write_text(_digest(owner))

    def _claim(self, key: str, wanted: Path, create: Callable[[Path], None]) -> Path:
        while True:
            number = next(self._numbers[wanted])
            path = wanted if number == 1 else wanted.with_stem(f"{wanted.stem}-{number}")
            with contextlib.suppress(FileExistsError):
                create(path)
                break
        self._paths[key] = str(path.relative_to(self.root))
        self._ledger.write(json.dumps({"formatVersion": 1, "key": key, "path": self._paths[key]}) + "\n")
        return path

    def close(self) -> None:
        self._ledger.close()
