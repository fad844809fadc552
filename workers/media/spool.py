"""A queue of frames on disk, so that capture never waits for the encoder and memory stays flat."""

import os
import tempfile
import threading
from collections import deque
from pathlib import Path

from workers.media.pointer import Pointer

Entry = tuple[int, bytes | Pointer]


class Spool:
    def __init__(self, folder: Path) -> None:
        self._file = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115 - lives until close()
        self._entries: deque[tuple[int, Pointer | tuple[int, int]]] = deque()
        self._end = 0
        self._lock = threading.Lock()

    def __len__(self) -> int:
        return len(self._entries)

    def put(self, frame: int, item: bytes | Pointer) -> None:
        with self._lock:
            if isinstance(item, Pointer):
                self._entries.append((frame, item))
                return
            if not self._entries:
                self._end = 0
            self._file.seek(self._end)
            self._file.write(item)
            self._file.flush()
            self._entries.append((frame, (len(item), self._end)))
            self._end += len(item)

    def take(self) -> Entry | None:
        """For one reader. The entry stays queued while it is read, which keeps `put` off its bytes."""
        if not self._entries:
            return None
        frame, item = self._entries[0]
        entry = (frame, item if isinstance(item, Pointer) else os.pread(self._file.fileno(), *item))
        self._entries.popleft()
        return entry

    def close(self) -> None:
        self._file.close()
