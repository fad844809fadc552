"""A recording's stills and clips, fetched and decoded only when they are asked for."""

from bisect import bisect_right
from collections.abc import Callable, Iterator
from pathlib import Path

import av
import numpy as np
from PIL import Image

from farm.model.recording import FrameDigests, Media, Recording
from workers.media.compare.cells import Pixels, Planes
from workers.media.picture import planes

# A seek goes back to a key frame, so it pays only across a longer gap than lies between two of those.
SEEK_FRAMES = 300


class Footage:
    def __init__(self, recording: Recording, fetch: Callable[[Media], Path]) -> None:
        self.recording = recording
        self.clips = {it.id: it for it in recording.media if it.mime_type == "video/mp4"}
        self.stills = {it.id: it for it in recording.media if it.kind in ("checkpoint", "screenshot")}
        self.has_checkpoints = any(it.kind == "checkpoint" for it in recording.media)
        self._fetch = fetch
        self._fetched: dict[str, Path] = {}

    def path(self, media: Media) -> Path:
        if media.id not in self._fetched:
            self._fetched[media.id] = Path(media.path) if media.path else self._fetch(media)
        return self._fetched[media.id]

    def pixels(self, still: str) -> Pixels:
        with Image.open(self.path(self.stills[still])) as image:
            return np.asarray(image.convert("RGBA")).view(np.uint32)[..., 0]

    def track(self, clip: str) -> "Track":
        place = ("digests", self.clips[clip].take, self.clips[clip].tab)
        digests = next(it for it in self.recording.media if (it.kind, it.take, it.tab) == place)
        return Track(
            FrameDigests.model_validate_json(self.path(digests).read_bytes()),
            lambda: self.path(self.clips[clip]),
        )

    def step_at(self, seconds: float) -> int | None:
        """The step that led to the picture at that time. What a step does shows a frame after it starts."""
        begun = [it.step for it in self.recording.steps if it.at_seconds < seconds - 0.002]
        return begun[-1] if begun else None


class Track:
    """One clip. Past its end, it shows its last frame."""

    def __init__(self, digests: FrameDigests, path: Callable[[], Path]) -> None:
        self.fps, self.frames = digests.fps, digests.frames
        self.starts = [frame for frame, _ in digests.changes]
        self._digests = [digest for _, digest in digests.changes]
        self._path = path
        self._file: av.container.InputContainer | None = None
        self._decoded: Iterator[av.VideoFrame] = iter(())
        self._shown: av.VideoFrame | None = None
        self._next: av.VideoFrame | None = None

    def digest(self, frame: int) -> str:
        return self._digests[bisect_right(self.starts, frame) - 1]

    def held(self, frame: int) -> tuple[int, int]:
        """When the picture of that frame came and went."""
        at = bisect_right(self.starts, frame)
        return self.starts[at - 1], self.starts[at] if at < len(self.starts) else self.frames

    def shows(self, digest: str, start: int, end: int) -> bool:
        first = max(0, bisect_right(self.starts, start) - 1)
        return digest in self._digests[first : bisect_right(self.starts, end)]

    def picture(self, frame: int) -> Planes:
        """Frames must be asked for in order."""
        if not self._file or (self._next and frame - self._number(self._next) > SEEK_FRAMES):
            self._seek(frame)
        while self._next and (not self._shown or self._number(self._next) <= frame):
            self._shown, self._next = self._next, next(self._decoded, None)
        assert self._shown
        return planes(self._shown)

    def close(self) -> None:
        if self._file:
            self._file.close()

    def _seek(self, frame: int) -> None:
        if not self._file:
            self._file = av.open(str(self._path()))
            self._file.streams.video[0].thread_count = 1
        self._file.seek(min(frame, self.frames - 1) * av.time_base // self.fps)
        self._decoded = self._file.decode(video=0)
        self._shown, self._next = None, next(self._decoded)

    def _number(self, picture: av.VideoFrame) -> int:
        return round(picture.time * self.fps)
