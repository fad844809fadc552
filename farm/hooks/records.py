"""What the store keeps for a batch's follow-ups. It lies with the batch, and is pruned with it."""

from farm.backends.archive import Archive, SealedError, place
from farm.backends.stored import Stored
from farm.hooks.callbacks import Callback
from farm.model.server import CallbackState
from farm.operations.briefs import Brief, read_brief, write_brief

TRUNKS = "server/trunks/"


class Sending(CallbackState):
    body: str


class _Sendings(Stored):
    sendings: list[Sending] = []


class _Trunk(Stored):
    rank: str = ""
    """Of the latest run that became the baseline."""


class Records:
    def __init__(self, archive: Archive) -> None:
        self._archive = archive

    def brief(self, batch: str) -> Brief | None:
        return read_brief(self._archive, batch)

    def write_brief(self, batch: str, brief: Brief, callback: Callback | None = None) -> None:
        if callback:
            self._archive.vault(batch).put("callback", callback.model_dump_json().encode())
        write_brief(self._archive, batch, brief)

    def callback(self, batch: str) -> Callback | None:
        try:
            return Callback.model_validate_json(self._archive.vault(batch).get("callback"))
        except SealedError:
            return None

    def sendings(self, batch: str) -> dict[str, Sending]:
        stored = self._archive.read(_Sendings, place(batch, "callbacks.json")) or _Sendings()
        return {sending.kind: sending for sending in stored.sendings}

    def write_sendings(self, batch: str, sendings: dict[str, Sending]) -> None:
        self._archive.write(place(batch, "callbacks.json"), _Sendings(sendings=list(sendings.values())))

    def promoted(self, hook: str) -> str:
        return (self._archive.read(_Trunk, TRUNKS + hook) or _Trunk()).rank

    def write_promoted(self, hook: str, rank: str) -> None:
        self._archive.write(TRUNKS + hook, _Trunk(rank=rank))
