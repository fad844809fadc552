"""A recording's takes and stills: which frames go on which reel, and the files that come of them."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

import xxhash

from farm.model.recording import FrameDigests, Media
from workers.media.encode import Chapter
from workers.media.pointer import Pointer
from workers.media.reel import Reel
from workers.media.shelf import Shelf
from workers.media.stills import flat_shade, image_size

WHITE = 254


@dataclass
class Take:
    number: int
    size: tuple[int, int] | None
    """None: the size of each tab's first picture."""
    reels: dict[int, Reel] = field(default_factory=dict)
    wanted_from: dict[int, int] = field(default_factory=dict)
    """Tabs whose clip starts at this frame, even if they show only white."""
    chapters: dict[int, Chapter] = field(default_factory=dict)


class Recorder:
    """Frames are numbered on the clock's grid, and tabs from 1."""

    def __init__(self, shelf: Shelf, fps: int, webm: bool, eager: bool) -> None:
        self.shelf = shelf
        self.take: Take | None = None
        self.zero: int | None = None
        """The first frame of the first clip, where the timeline starts."""
        self.pictures: dict[int, bytes] = {}
        """What each tab last showed."""
        self.changed_at = 0
        self.error: Exception | None = None
        self._fps, self._eager = fps, eager
        self._suffixes = [".mp4", ".webm"] if webm else [".mp4"]
        self._takes = 0
        self._ended: list[Take] = []
        self._pointers: dict[int, Pointer] = {}

    def start(self, size: tuple[int, int] | None) -> None:
        self._takes += 1
        self.take = Take(self._takes, size)
        self.pictures.clear()

    def stop(self, frame: int) -> None:
        if self.take:
            for tab in self.take.reels:
                self.end_tab(tab, frame)
            self._ended.append(self.take)
            self.take = None

    def end_tab(self, tab: int, frame: int) -> None:
        if self.take and (reel := self.take.reels.get(tab)) and not reel.frames:
            reel.cut(frame)

    def has_painted(self, tab: int) -> bool:
        return self.take is None or tab in self.take.reels

    def want(self, tab: int, frame: int) -> None:
        """A clip starts when its tab first shows more than white, or from here."""
        if self.take and tab not in self.take.reels:
            self.take.wanted_from[tab] = frame
            if tab in self.pictures:
                self.add(tab, frame, self.pictures[tab])

    def add(self, tab: int, frame: int, jpeg: bytes) -> None:
        if not (take := self.take):
            return
        if jpeg != self.pictures.get(tab):
            self.pictures[tab], self.changed_at = jpeg, frame
        if tab not in take.reels:
            if tab not in take.wanted_from and (flat_shade(jpeg) or 0) >= WHITE:
                return
            try:
                self._load_reel(take, tab, take.wanted_from.get(tab, frame), jpeg)
            except OSError as error:
                self.error = error
        elif not take.reels[tab].frames:
            take.reels[tab].add(frame, jpeg)

    def point(self, tab: int, frame: int, pointer: Pointer) -> None:
        self._pointers[tab] = Pointer(pointer.x, pointer.y, pointer.pixel)
        if self.take and tab in self.take.reels:
            self.take.reels[tab].point(frame, pointer)

    def chapter(self, frame: int, title: str, named: bool = False) -> None:
        """Of the steps that begin on one frame, a `mark` names the chapter, else the last."""
        if self.take and (named or not (frame in self.take.chapters and self.take.chapters[frame].named)):
            self.take.chapters[frame] = Chapter(frame, title, named)

    def keep(self, kind: Literal["screenshot", "checkpoint"], id: str, png: bytes, **facts: object) -> Media:
        width, height = image_size(png)
        return self.shelf.write(id, ".png", png, kind=kind, width=width, height=height, **facts)

    def fingerprint(self) -> str:
        clips = [
            (take.number, tab, reel.size, reel.frames, reel.changes)
            for take in self._ended
            for tab, reel in take.reels.items()
        ]
        stills = [(media.id, media.sha256) for media in self.shelf.media]
        return xxhash.xxh3_128_hexdigest(repr((self._fps, self._suffixes, clips, stills)).encode())

    def develop(self, scrub: Callable[[str], str]) -> None:
        """Blocks until the takes that have ended are files on the shelf."""
        while self._ended:
            take = self._ended.pop(0)
            for tab, reel in sorted(take.reels.items()):
                reel.finish(_chapters(take, reel, scrub))
                try:
                    if reel.error:
                        raise reel.error
                    self._shelve(take.number, tab, reel)
                except Exception as error:
                    self.error = error
                    reel.discard()

    def discard(self) -> None:
        self.stop(0)
        while self._ended:
            for reel in self._ended.pop().reels.values():
                reel.discard()
        self.shelf.clear()

    def _load_reel(self, take: Take, tab: int, first: int, jpeg: bytes) -> None:
        width, height = take.size or image_size(jpeg)
        part = f"take{take.number} " * (take.number > 1) + f"tab{tab}" * (tab > 1)
        paths = [self.shelf.reserve(part, suffix) for suffix in self._suffixes]
        reel = take.reels[tab] = Reel(
            paths, (width + width % 2, height + height % 2), self._fps, first, self._eager
        )
        reel.add(first, jpeg)
        if tab in self._pointers:
            reel.point(first, self._pointers[tab])
        if self.zero is None:
            self.zero = first

    def _shelve(self, take: int, tab: int, reel: Reel) -> None:
        shelf, fps, place = self.shelf, self._fps, {"take": take, "tab": tab}
        lead = not any(media.kind == "video" for media in shelf.media)
        for path, name in zip(reel.paths, ("clip", "webm"), strict=False):
            facts = {
                "width": reel.size[0],
                "height": reel.size[1],
                "fps": fps,
                "duration_seconds": round(reel.frames / fps, 3),
            }
            shelf.enter(
                f"{name}-{take}-{tab}", path, kind="video", at_seconds=reel.first / fps, **facts, **place
            )
        digests = FrameDigests(fps=fps, frames=reel.frames, changes=reel.changes)
        shelf.write(
            f"digests-{take}-{tab}", ".json", digests.model_dump_json().encode(), kind="digests", **place
        )
        if lead:
            for kind, jpeg in (("poster", reel.samples.poster), ("sheet", reel.samples.sheet())):
                width, height = image_size(jpeg)
                shelf.write(kind, ".jpg", jpeg, kind=kind, width=width, height=height, **place)


def _chapters(take: Take, reel: Reel, scrub: Callable[[str], str]) -> list[Chapter]:
    titles = {
        max(0, frame - reel.first): it.title
        for frame, it in take.chapters.items()
        if frame - reel.first < reel.frames
    }
    return (
        [Chapter(frame, scrub(title)) for frame, title in sorted(({0: "start"} | titles).items())]
        if titles
        else []
    )
