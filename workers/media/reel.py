"""The frames of one tab in one take, from capture to finished clip."""

import os
import sys
import threading
from collections.abc import Sequence
from pathlib import Path

import xxhash

from workers.media.encode import Chapter, EncodeError
from workers.media.film import Film
from workers.media.pointer import Pointer
from workers.media.spool import Spool
from workers.media.stills import Samples

ENCODER_NICENESS = 10
# Frames encoded in a row find the encoder in the cache, and cost a quarter less than one at a time.
BURST = 45


class Reel:
    """Frames are numbered on the clock's grid; `first` is the clip's frame 0."""

    def __init__(
        self, paths: Sequence[Path], size: tuple[int, int], fps: int, first: int, eager: bool
    ) -> None:
        """When `eager`, encoding runs behind the capture. Otherwise it waits for `finish`."""
        self.paths, self.size, self.first = paths, size, first
        self.changes: list[tuple[int, str]] = []
        self.samples = Samples(fps)
        self.frames = 0
        self.error: Exception | None = None
        self._fps = fps
        self._spool = Spool(paths[0].parent)
        self._film: Film | None = None
        self._wake = threading.Event()
        self._behind = threading.Thread(target=self._encode_behind, daemon=True) if eager else None
        if self._behind:
            self._behind.start()

    def add(self, frame: int, jpeg: bytes) -> None:
        digest = xxhash.xxh3_64_hexdigest(jpeg)
        if self.changes and digest == self.changes[-1][1]:
            return
        at = max(frame - self.first, self.changes[-1][0]) if self.changes else 0
        if self.changes and self.changes[-1][0] == at:
            self.changes.pop()
        self.changes.append((at, digest))
        self.samples.offer(at, jpeg)
        self._put(at, jpeg)

    def point(self, frame: int, pointer: Pointer) -> None:
        self._put(frame - self.first, pointer)

    def cut(self, end: int) -> None:
        """End the clip before frame `end`, or after its last picture if that is later."""
        self.frames = max(end - self.first, self.changes[-1][0] + 1)

    def finish(self, chapters: Sequence[Chapter]) -> None:
        """Blocks. What the niced thread has left is encoded here, at full priority."""
        self._stop_behind()
        try:
            while not self.error and self._encode_one():
                pass
            if self._film and not self.error:
                self._film.finish(self.frames, chapters)
        except (OSError, EncodeError) as error:
            self.error = error
        finally:
            self._spool.close()
            self._film = None

    def discard(self) -> None:
        self._stop_behind()
        self._spool.close()
        self._film = None
        for path in self.paths:
            path.unlink(missing_ok=True)

    def _put(self, at: int, item: bytes | Pointer) -> None:
        try:
            self._spool.put(at, item)
        except OSError as error:
            self.error = error
        if len(self._spool) >= BURST:
            self._wake.set()

    def _encode_one(self) -> bool:
        entry = self._spool.take()
        if entry:
            self._film = self._film or Film(self.paths, self.size, self._fps)
            self._film.change(*entry)
        return entry is not None

    def _encode_behind(self) -> None:
        if sys.platform == "linux":  # Elsewhere a priority belongs to the whole process.
            mine = os.getpriority(os.PRIO_PROCESS, 0)
            os.setpriority(os.PRIO_PROCESS, threading.get_native_id(), max(mine, ENCODER_NICENESS))
        try:
            while self._behind:
                if not self._encode_one():
                    self._wake.wait()
                    self._wake.clear()
        except Exception as error:
            self.error = error

    def _stop_behind(self) -> None:
        thread, self._behind = self._behind, None
        if thread:
            self._wake.set()
            thread.join()
