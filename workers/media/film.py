"""Lays a tab's pictures and pointer out on the frame grid and feeds the encoders."""

from collections.abc import Sequence
from pathlib import Path

import av

from workers.media.encode import Chapter, Encoder
from workers.media.picture import Developer
from workers.media.pointer import MARK_SECONDS, MARK_STAGES, Pointer, paint

# Motion softens text a little, and people read it once the page rests. So a rest gets a key frame.
SOFTENING_CHANGES, REST_SECONDS = 45, 0.25


class Film:
    def __init__(self, paths: Sequence[Path], size: tuple[int, int], fps: int) -> None:
        self._encoders = [Encoder(path, size, fps) for path in paths]
        self._developer = Developer(size)
        self._fps = fps
        self._jpeg: bytes | None = None
        self._picture: av.VideoFrame | None = None
        self._pointer: Pointer | None = None
        self._clicked: int | None = None
        self._next = self._changed_at = self._changes = 0
        self._written: tuple[int, Pointer | None, int] = (0, None, 0)

    def change(self, frame: int, item: bytes | Pointer) -> None:
        """From `frame` on, the clip shows this. Of several pictures for one frame, the last counts."""
        self._write_until(frame)
        if isinstance(item, bytes):
            self._jpeg = item
            return
        self._pointer = item
        if item.pressed:
            self._clicked = self._next

    def finish(self, frames: int, chapters: Sequence[Chapter]) -> None:
        self._write_until(frames - 1)
        # Without its last frame, a clip would end where the page last moved.
        self._write_until(frames, always=True)
        for encoder in self._encoders:
            encoder.finish(frames, chapters)

    def _write_until(self, end: int, always: bool = False) -> None:
        for frame in range(self._next, end):
            last, *overlay = self._written
            mark = self._mark(frame)
            if self._jpeg:
                self._changed_at, self._changes = frame, self._changes + 1
            rests = self._changes >= SOFTENING_CHANGES and frame - self._changed_at > REST_SECONDS * self._fps
            # Players seek badly across long gaps, so a still page repeats once a second.
            if always or rests or self._jpeg or overlay != [self._pointer, mark] or frame - last >= self._fps:
                self._write(frame, mark, key=rests)
        self._next = max(self._next, end)

    def _write(self, frame: int, mark: int, key: bool) -> None:
        if key:
            self._changes = 0
        if self._jpeg:
            self._picture, self._jpeg = self._developer.develop(self._jpeg), None
        assert self._picture
        shown = (
            paint(self._picture, self._developer.placement, self._pointer, mark)
            if self._pointer
            else self._picture
        )
        for encoder in self._encoders:
            encoder.write(frame, shown, key)
        self._written = (frame, self._pointer, mark)

    def _mark(self, frame: int) -> int:
        if self._clicked is None:
            return 0
        progress = (frame - self._clicked) / self._fps / MARK_SECONDS
        return 1 + int(progress * MARK_STAGES) if progress < 1 else 0
