"""Baselines in the store. Each is one document, so that one write changes all of it or none."""

import hashlib
import json
import secrets
from collections.abc import Callable, Iterator, Mapping
from typing import TypeVar

from farm.backends.archive import Archive
from farm.backends.stored import MAIN, Baseline, PackedRecording, Pointer
from farm.model.recording import Recording

T = TypeVar("T")

BASELINES = "baselines/"
PACKS = "packs/"


def baseline_key(suite: str | None, name: str) -> str:
    """Names are free text, and a file system may ignore their case, so the key is a digest."""
    return f"{BASELINES}{hashlib.sha256(json.dumps([suite, name]).encode()).hexdigest()[:32]}.json"


class Baselines:
    def __init__(self, archive: Archive) -> None:
        self._archive, self._store = archive, archive.store

    def get(self, suite: str | None, name: str) -> Baseline:
        return self._archive.read(Baseline, baseline_key(suite, name)) or Baseline(suite=suite, name=name)

    def update(self, suite: str | None, name: str, edit: Callable[[Baseline], T]) -> tuple[Baseline, T]:
        """`edit` changes the baseline in place. It is called again if another farm wrote meanwhile."""
        tries: list[tuple[Baseline, T]] = []

        def change(stored: bytes | None) -> bytes:
            baseline = Baseline(suite=suite, name=name) if stored is None else Baseline.decode(stored)
            tries.append((baseline, edit(baseline)))
            return baseline.encode()

        self._store.update(baseline_key(suite, name), change)
        return tries[-1]

    def all(self) -> Iterator[Baseline]:
        found = (self._archive.read(Baseline, entry.key) for entry in self._store.entries(BASELINES))
        return (baseline for baseline in found if baseline)

    def in_force(self, suite: str | None, name: str) -> dict[str, Pointer]:
        """By identity: the named baseline's recording, else that of `main`."""
        entries: dict[str, Pointer | None] = {}
        for each in dict.fromkeys((MAIN, name)):
            entries |= self.get(suite, each).entries
        return {identity: pointer for identity, pointer in entries.items() if pointer}

    def pack(self, recordings: Mapping[str, Recording]) -> tuple[str, dict[str, Pointer]]:
        """Write recordings as the lines of one object. Returns its key, and where each one is."""
        pack, pointers, content = f"{PACKS}{secrets.token_hex(12)}.jsonl", {}, bytearray()
        for identity, recording in recordings.items():
            line = PackedRecording(recording=recording).encode() + b"\n"
            pointers[identity] = Pointer(pack=pack, offset=len(content), length=len(line))
            content += line
        if content:
            self._store.put(pack, bytes(content))
        return pack, pointers

    def recording(self, pointer: Pointer) -> Recording:
        line = b"".join(self._store.stream(pointer.pack, pointer.offset, pointer.length))
        return PackedRecording.decode(line).recording

    def unpack(self, pack: str) -> Iterator[tuple[int, Recording]]:
        """Every recording of a pack, with its offset."""
        offset = 0
        for line in (self._store.get(pack) or b"").splitlines(keepends=True):
            yield offset, PackedRecording.decode(line).recording
            offset += len(line)
