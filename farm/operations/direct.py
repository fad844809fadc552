"""Operations on Redis and the store themselves."""

import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from farm.backends.archive import MEDIA
from farm.backends.deliveries import DeliveryLog
from farm.backends.state import State
from farm.errors import NotFoundError
from farm.model.ids import split_id
from farm.model.recording import Media
from farm.model.result import Approval, BatchPage, BatchResult, Load, Progress, Pruned
from farm.model.server import Deliveries
from farm.operations import approving, prune, status, steering, submit, sweep
from farm.operations.reconsider import reconsider
from farm.operations.sessions import DirectSessions
from farm.settings import Settings

if TYPE_CHECKING:
    from farm.model.submission import Submission

_SERVED = re.compile(rf"{MEDIA}[\w-]+(/[\w-][\w.-]*)+")


class Direct:
    """Satisfies Operations. With no Redis it still reads and approves batches in the store."""

    def __init__(self, settings: Settings) -> None:
        self.state = State(settings)
        self.sessions = DirectSessions(self.state)

    def submit(
        self, submission: "Submission", idempotency_key: str | None = None, *, remote: bool = False
    ) -> str:
        """`remote`: it came over HTTP, so it is guarded on the embedded farm too."""
        return submit.submit(
            self.state, submission, idempotency_key, remote or not self.state.settings.embedded
        )

    def status(self, id: str) -> BatchResult:
        return status.status(self.state, id)

    def progress(self, id: str, wait: float = 0) -> Progress:
        return status.progress(self.state, id, wait)

    def batches(self, limit: int = 20, before: str | None = None) -> BatchPage:
        return status.batches(self.state, limit, before)

    def cancel(self, id: str, *, running: bool = True) -> int:
        return steering.cancel(self.state, id, running)

    def retry(self, id: str) -> int:
        count = steering.retry(self.state, id)
        reconsider(self.state, split_id(id)[0], retried=count > 0)
        return count

    def approve(self, id: str, baseline: str | None = None, jobs: Sequence[str] = ()) -> Approval:
        approval = approving.approve(self.state, id, baseline, jobs)
        reconsider(self.state, approval.batch)
        return approval

    def undo_approval(self, id: str, baseline: str | None = None) -> Approval:
        approval = approving.undo(self.state, id, baseline)
        reconsider(self.state, approval.batch)
        return approval

    def read(self, media: Media, offset: int = 0, length: int | None = None) -> Iterator[bytes]:
        return self.state.store.stream(_served(media), offset, length)

    def link(self, media: Media) -> str:
        return self.state.store.link(_served(media), self.state.settings.link_seconds)

    def deliveries(self, hook: str | None, limit: int) -> Deliveries:
        return Deliveries(deliveries=DeliveryLog(self.state.records.connection).recent(hook, limit))

    def load(self) -> Load:
        return self.state.records.load()

    def sweep(self) -> None:
        """One round. Call it every `settings.sweep_seconds`."""
        sweep.sweep_store(self.state, sweep.sweep_records(self.state).ended)

    def prune(self, dry_run: bool = False) -> Pruned:
        return prune.prune(self.state, dry_run)

    def check_redis(self) -> list[str]:
        return self.state.records.connection.warnings()

    def check_store(self) -> None:
        self.state.archive.check()

    def close(self) -> None:
        self.state.close()


def connect(settings: Settings) -> Direct:
    return Direct(settings)


def _served(media: Media) -> str:
    if not media.key or not _SERVED.fullmatch(media.key):
        raise NotFoundError(f"{media.file_name} is not a recording in the store.")
    return media.key
