"""The files of one recording: their names in the folder, and their entries in the result."""

import contextlib
import hashlib
import itertools
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from farm.model.recording import Media

MIME_TYPES = {
    ".mp4": "video/mp4",
    ".webm": "video/webm",
    ".jpg": "image/jpeg",
    ".png": "image/png",
    ".json": "application/json",
}


def slug(text: str) -> str:
    """Safe in a file name on any system."""
    return re.sub(r"[\W_]+", "-", text).strip("-").encode()[:80].decode(errors="ignore")


def _numbered(name: str) -> Iterator[str]:
    yield name
    yield from (f"{name}-{number}" for number in itertools.count(2))


class Shelf:
    def __init__(self, folder: Path, stem: str) -> None:
        self.media: list[Media] = []
        self._folder = folder
        self._stem = slug(stem) or "clip"

    def reserve(self, part: str, suffix: str) -> Path:
        """A new, empty file. An earlier run's is never taken."""
        self._folder.mkdir(parents=True, exist_ok=True)
        names = _numbered("-".join(filter(None, [self._stem, slug(part)])))
        while True:
            path = self._folder / (next(names) + suffix)
            with contextlib.suppress(FileExistsError):
                path.touch(exist_ok=False)
                return path

    def write(self, id: str, suffix: str, data: bytes, **facts: Any) -> Media:
        path = self.reserve(id, suffix)
        path.write_bytes(data)
        return self.enter(id, path, **facts)

    def enter(self, id: str, path: Path, **facts: Any) -> Media:
        taken = {media.id for media in self.media}
        with path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
        media = Media(
            id=next(it for it in _numbered(id) if it not in taken),
            mime_type=MIME_TYPES[path.suffix],
            file_name=path.name,
            path=str(path),
            size_bytes=path.stat().st_size,
            sha256=digest,
            **facts,
        )
        self.media.append(media)
        return media

    def clear(self) -> None:
        while self.media:
            (self._folder / self.media.pop().file_name).unlink()
