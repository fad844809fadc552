"""What every route to a farm offers, be it Redis and the store or HTTP."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Protocol

from farm.errors import InputError, UnavailableError
from farm.model.recording import Media
from farm.model.result import Approval, BatchPage, BatchResult, Progress
from farm.model.server import Deliveries

if TYPE_CHECKING:
    from farm.model.session import Command, Hearing, Opening, Reply, SessionState
    from farm.model.submission import Submission


class SessionOperations(Protocol):
    """Browser sessions. A `name` means the latest session that had it. It may be a session's id too."""

    def open(self, opening: "Opening") -> "SessionState":
        """Returns at once, with the session still queued."""

    def state(self, name: str, wait: float = 0) -> "SessionState":
        """Blocks for up to `wait` seconds while it is queued."""

    def all(self) -> "list[SessionState]":
        """Those that have not ended."""

    def send(self, name: str, command: "Command") -> "Reply":
        """Blocks until the command is done, or the session has ended."""

    def close(self, name: str) -> "Reply": ...

    def heard(self, name: str, after: int, wait: float = 0) -> "Hearing":
        """The commands after that number. They are kept only while somebody keeps asking."""

    def read(self, key: str, offset: int = 0) -> Iterator[bytes]: ...


class QueueFullError(UnavailableError):
    """The farm takes no more jobs for now."""


class KeyReusedError(InputError):
    def __init__(self, batch: str) -> None:
        super().__init__(
            f"That idempotency key was used for batch {batch}, which is different. Use a new key."
        )
        self.batch = batch


class Operations(Protocol):
    """An `id` is a batch's or a job's. Methods may be called from several threads at once.

    They raise NotFoundError for an unknown id, InputError for what cannot be done, and
    UnavailableError, within seconds, when the farm cannot be reached.
    """

    @property
    def sessions(self) -> SessionOperations: ...

    def submit(self, submission: "Submission", idempotency_key: str | None = None) -> str:
        """Store and enqueue a batch, and return its id. The same key gives the same batch again."""

    def status(self, id: str) -> BatchResult:
        """A job's id gives its batch with only that job, and with a state that follows the job's."""

    def progress(self, id: str, wait: float = 0) -> Progress:
        """Cheap at any size. Blocks for up to `wait` seconds, and returns as soon as it has ended."""

    def batches(self, limit: int = 20, before: str | None = None) -> BatchPage: ...

    def cancel(self, id: str, *, running: bool = True) -> int:
        """Cancel queued jobs and, with `running`, ask running ones to stop. Returns how many."""

    def retry(self, id: str) -> int:
        """Queue failed and cancelled jobs again. Returns how many."""

    def approve(self, id: str, baseline: str | None = None, jobs: Sequence[str] = ()) -> Approval:
        """Make recordings the baseline (default: the batch's own). `jobs` picks some of a batch by id."""

    def undo_approval(self, id: str, baseline: str | None = None) -> Approval:
        """Put back what the latest approval of this batch or job replaced."""

    def deliveries(self, hook: str | None, limit: int) -> Deliveries:
        """What came to one hook, or to all, newest first."""

    def read(self, media: Media, offset: int = 0) -> Iterator[bytes]: ...

    def link(self, media: Media) -> str:
        """A signed link, or a `file:` URL when the store is a folder."""

    def close(self) -> None: ...
