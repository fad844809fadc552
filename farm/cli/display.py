"""What a person sees of a batch: its progress, and its outcome."""

import contextlib
import signal
import sys
import threading
import time
from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING

from farm.cli.terminal import inert, plural, print_json, print_line, print_table, say
from farm.delivery.reporting import Delivered
from farm.delivery.waiting import Watcher
from farm.model.recording import Media
from farm.model.result import BatchResult, JobResult, Progress

if TYPE_CHECKING:
    from rich.progress import Progress as Bars

LINE_SECONDS = 10
"""How often a log gets a line of progress, where there is no terminal for a bar."""
GRACE_SECONDS = 1
"""A reason to wait that is gone again this soon is not worth a message."""
MAX_LISTED = 30


@contextlib.contextmanager
def cancel_on_signal() -> Iterator[threading.Event]:
    """The first Ctrl-C or SIGTERM sets the event, and the second raises KeyboardInterrupt."""
    asked = threading.Event()

    def handle(*_: object) -> None:
        if asked.is_set():
            raise KeyboardInterrupt
        asked.set()

    before = {number: signal.signal(number, handle) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield asked
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


class Display(Watcher):
    """Bars on a terminal, and an occasional line elsewhere. A context manager."""

    def __init__(self, cancel: threading.Event | None = None) -> None:
        self._cancel = cancel or threading.Event()
        self._bars = _bars() if sys.stderr.isatty() else None
        self._line_at = time.monotonic()
        self._waiting_since: float | None = None
        self._said: set[str] = set()

    def __enter__(self) -> "Display":
        if self._bars is not None:
            self._bars.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._bars is not None:
            self._bars.stop()

    def submitted(self, batch: str) -> None:
        self._say_once(f"Batch {batch}")

    def progressed(self, progress: Progress) -> None:
        self._show("Recording", progress.done, progress.total, tally(progress))
        if not progress.waiting:
            self._waiting_since = None
        elif self._waiting_since is None:
            self._waiting_since = time.monotonic()
        elif time.monotonic() - self._waiting_since >= GRACE_SECONDS:
            self._say_once(progress.waiting)

    def fetched(self, done: int, total: int) -> None:
        self._show("Fetching", done, total, "")

    def wants_cancel(self) -> bool:
        if self._cancel.is_set():
            self._say_once("Cancelling, and keeping what is recorded. Interrupt again to stop at once.")
        return self._cancel.is_set()

    def _show(self, what: str, done: int, total: int, detail: str) -> None:
        if self._bars is not None:
            known = [task.id for task in self._bars.tasks if task.description == what]
            task = known[0] if known else self._bars.add_task(what, detail="")
            self._bars.update(task, completed=done, total=total or None, detail=detail)
        elif time.monotonic() - self._line_at >= LINE_SECONDS:
            self._line_at = time.monotonic()
            say(f"{what} {done}/{total} {detail}".rstrip() if total else "Getting ready")

    def _say_once(self, message: str) -> None:
        if message in self._said:
            return
        self._said.add(message)
        if self._bars is None:
            say(message)
        else:
            self._bars.console.out(inert(message), highlight=False)


def _bars() -> "Bars":
    from rich import progress
    from rich.console import Console

    return progress.Progress(
        progress.SpinnerColumn(),
        progress.TextColumn("{task.description:9}"),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeElapsedColumn(),
        progress.TextColumn("{task.fields[detail]}"),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
        refresh_per_second=5,
    )


def tally(progress: Progress) -> str:
    return ", ".join(f"{count} {word}" for word, count in progress.shares.items())


def clips(jobs: list[JobResult]) -> list[Media]:
    return [media for job in jobs for media in job.media if media.kind == "video"]


def job_rows(jobs: list[JobResult], missing: list[str]) -> list[list[str]]:
    rows = [[job.verdict or job.state, job.id, job.name, job.device or "", cause(job)] for job in jobs]
    return rows + [["missing", "", identity, "", ""] for identity in missing]


def cause(job: JobResult) -> str:
    if job.error:
        return job.error.message
    return job.comparison.reason if job.comparison and job.verdict not in ("same", "new") else ""


def headline(batch: BatchResult) -> str:
    counts = Counter(job.verdict or job.state for job in batch.jobs)
    parts = [f"{count} {word}" for word, count in counts.most_common()]
    total = plural(len(batch.jobs), "job") + (f" ({', '.join(parts)})" if parts else "")
    missing = f"; {plural(len(batch.missing), 'job')} of the baseline missing" if batch.missing else ""
    return f"Batch {batch.batch} {batch.state}: {total}{missing}"


def say_notices(batch: BatchResult) -> None:
    """Warnings and the batch's error. A warning that many jobs share is said once."""
    for warning in batch.warnings:
        say(warning, "warning")
    shared: dict[str, list[str]] = {}
    for job in batch.jobs:
        for warning in job.warnings:
            shared.setdefault(warning, []).append(job.name)
    for warning, names in list(shared.items())[:MAX_LISTED]:
        say(f"{names[0] if len(names) == 1 else plural(len(names), 'job')}: {warning}", "warning")
    if batch.error:
        say(batch.error, "error")


def conclude(batch: BatchResult, as_json: bool) -> int:
    """Say how a batch went, listing what needs a look, and return the exit code."""
    notable = [
        job for job in batch.jobs if job.state == "failed" or job.verdict in ("changed", "broken", "flaky")
    ]
    rows = job_rows(notable, batch.missing)
    print_table(rows[:MAX_LISTED], err=True)
    if len(rows) > MAX_LISTED:
        say(f"and {len(rows) - MAX_LISTED} more: farm status {batch.batch}")
    say_notices(batch)
    say(headline(batch))
    if as_json:
        print_json(batch)
    return 0 if batch.passed else 1


def announce(batch: Delivered, as_json: bool) -> None:
    """Say where the files are. Without --json, stdout gets a lone job's clips, or else the review page."""
    for problem in batch.unfetched[:MAX_LISTED]:
        say(problem, "error")
    paths = [clip.path for clip in clips(batch.jobs) if clip.path]
    if batch.report:
        say(f"{plural(len(paths), 'clip')} in {batch.report.parent}")
    if not as_json:
        for path in paths if len(batch.jobs) == 1 and batch.suite is None else [str(batch.report)]:
            print_line(path)
