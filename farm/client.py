"""The farm from Python. The commands of the same names are thin shells over these methods."""

import contextlib
import time
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from pydantic.alias_generators import to_camel

from farm.delivery.fetching import items
from farm.delivery.folder import DEFAULT_FOLDER, folder_name, prepare
from farm.delivery.reporting import Delivered, Delivery, write_summaries
from farm.delivery.waiting import WaitTimeoutError, Watcher, follow
from farm.errors import FarmError, InputError, UnavailableError
from farm.model.result import Approval, BatchPage, BatchResult, Progress, Pruned
from farm.model.server import Deliveries
from farm.model.session import DEFAULT_NAME, SessionState
from farm.route import Line, Route, is_embedded
from farm.sessions.session import Session, embedded_settings
from farm.settings import Settings, load_settings

if TYPE_CHECKING:
    from farm.formats.inputs import Source
    from farm.model.plan import Plan
    from farm.model.submission import Submission

StrPath = str | Path
BATCH_OPTIONS = {"base_url", "against", "baseline", "name", "include", "exclude", "per_host"}
CANCEL_SECONDS = 30
"""How long a cancelled run waits for running jobs to deliver their clips."""
SILENT = Watcher()


class Client:
    """Reaches the farm that the FARM_* variables, or `settings`, name. An `id` is a batch's or a job's.

    Methods raise InputError for what cannot be used and UnavailableError when the farm cannot be
    reached. A job that failed is a result, not an exception: see `BatchResult.passed`.
    """

    def __init__(self, settings: Settings | None = None) -> None:
        self.settings = settings or load_settings()
        self._route = Route(self.settings)
        self._local = Route(embedded_settings(self.settings))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._route.close()
        self._local.close()

    @staticmethod
    def read(*inputs: "Source | Submission", **options: Any) -> "Submission":
        """Read and check URLs, files, jobs or mappings. What this returns is an input too, alone.

        `options` are BATCH_OPTIONS, and job keys such as `fps=10`, which apply to every job. With `gate`,
        or a `baseline`, the batch fails when there is nothing to compare it with.
        """
        from farm.formats.inputs import read_inputs
        from farm.model.submission import Submission

        gate = bool(options.pop("gate", False) or options.get("baseline"))
        sources = [source for source in inputs if not isinstance(source, Submission)]
        match inputs:
            case [Submission() as submission] if not options:
                return submission.model_copy(update={"gate": gate or submission.gate})
            case _ if len(sources) < len(inputs):
                raise InputError("A submission goes alone. Give other inputs and options to `read`.")
        own = {key: options.pop(key) for key in BATCH_OPTIONS & options.keys()}
        overrides = {to_camel(key): value for key, value in options.items()}
        return read_inputs(sources, overrides=overrides, gate=gate, **own)

    def plan(self, *inputs: "Source | Submission", **options: Any) -> "Plan":
        """What would be recorded, with sitemaps read from this machine. It needs no farm."""
        from farm.model.plan import plan
        from farm.operations.sitemaps import add_sitemaps

        submission = self.read(*inputs, **options)
        planned = plan(submission)
        try:
            add_sitemaps(submission, planned, rule=None)
        except FarmError as error:
            if not planned.login:
                raise
            planned.warnings.append(f"The sitemap's pages are left out, as only a run logs in first. {error}")
        return planned

    def submit(
        self,
        *inputs: "Source | Submission",
        idempotency_key: str | None = None,
        callback: str | None = None,
        **options: Any,
    ) -> str:
        """Queue a batch on a running farm and return its id. `options` are those of `read`.

        The server posts to the URL `callback` when the batch has ended, signed with FARM_CALLBACK_SECRET.
        """
        submission = self.read(*inputs, **options)
        with self._route.open() as line:
            if callback is not None:
                return self._submit_with_callback(line, submission, idempotency_key, callback)
            self._require_running(line)
            if line.hold:
                line.hold.wish(linger=0)  # The `farm run` that started it may end first.
            return line.operations.submit(submission, idempotency_key)

    def run(
        self,
        *inputs: "Source | Submission",
        output: StrPath | None = None,
        junit: StrPath | None = None,
        summary: StrPath | None = None,
        slots: int | None = None,
        timeout: float | None = None,
        watcher: Watcher = SILENT,
        **options: Any,
    ) -> Delivered:
        """Submit, fetch while the batch runs, and write `index.html`. `options` are those of `read`.

        It starts the embedded farm if no other is configured. A timeout or KeyboardInterrupt cancels
        the batch; the page then shows what finished.
        """
        from farm.model.plan import plan

        submission = self.read(*inputs, **{"gate": junit is not None, **options})
        planned = plan(submission)
        if output is None and submission.lone:
            output = planned.jobs[0].job.output_dir
        prepare(Path(output or DEFAULT_FOLDER))
        files = _summary_files(junit, summary)
        slots = slots or _slots_for(None if planned.sitemaps else len(planned.jobs))
        with self._route.open(slots, planned.jobs[0].job.clock if planned.jobs else "stepped") as line:
            id = line.operations.submit(submission)
            watcher.submitted(id)
            with self._delivery(line, id, id, output, files) as delivery:
                try:
                    _see_through(line, id, delivery, watcher, timeout)
                except KeyboardInterrupt:
                    with contextlib.suppress(FarmError):
                        line.operations.cancel(id)
                        delivery.complete(watcher)
                    raise
                delivery.complete(watcher)
        return delivery.result

    def status(self, id: str) -> BatchResult:
        with self._route.open() as line:
            return line.operations.status(id)

    def batches(self, limit: int = 20, before: str | None = None) -> BatchPage:
        """Recent batches, newest first."""
        with self._route.open() as line:
            return line.operations.batches(limit, before)

    def wait(self, id: str, timeout: float | None = None, *, watcher: Watcher = SILENT) -> BatchResult:
        """Block until it has ended. After `timeout` seconds it raises, and the batch goes on."""
        with self._route.open() as line:
            if not line.operations.progress(id).ended:
                self._require_running(line)
                for _ in _watch(line, id, watcher, timeout):
                    pass
            return line.operations.status(id)

    def fetch(
        self,
        id: str,
        output: StrPath | None = None,
        *,
        junit: StrPath | None = None,
        summary: StrPath | None = None,
        watcher: Watcher = SILENT,
    ) -> Delivered:
        """Download the files of the jobs that have ended, and write `index.html`. It can resume."""
        with self._route.open() as line:
            batch = line.operations.progress(id).batch
            with self._delivery(line, id, batch, output, _summary_files(junit, summary)) as delivery:
                delivery.complete(watcher)
        return delivery.result

    def links(self, id: str) -> BatchResult:
        """The status, with a link in each `Media.url`."""
        with self._route.open() as line:
            batch = line.operations.status(id)
            for item in items(batch):
                item.media.url = line.operations.link(item.media)
        return batch

    def cancel(self, id: str) -> int:
        """Returns how many jobs it reached. Running ones still deliver their clips."""
        # A killed run's batch would otherwise go on with the next embedded farm.
        with self._route.open(slots=0) as line:
            return line.operations.cancel(id)

    def retry(self, id: str) -> int:
        """Queue failed and cancelled jobs again, and return how many.

        The embedded farm is started for them if need be, and stops by itself when they are done.
        """
        with self._route.open(slots=0) as line:
            count = line.operations.retry(id)
            if count and line.hold:
                line.hold.wish(_slots_for(count), linger=0)
        return count

    def approve(self, id: str, *more: str, baseline: str | None = None) -> Approval:
        """Make a batch, or jobs of one batch, the baseline."""
        with self._route.open() as line:
            if not more:
                return line.operations.approve(id, baseline)
            return line.operations.approve(line.operations.progress(id).batch, baseline, [id, *more])

    def undo_approval(self, id: str, *, baseline: str | None = None) -> Approval:
        with self._route.open() as line:
            return line.operations.undo_approval(id, baseline)

    def deliveries(self, hook: str | None = None, limit: int = 20) -> Deliveries:
        """What came to the server's hooks, newest first."""
        with self._route.open() as line:
            return line.operations.deliveries(hook, limit)

    def prune(self, *, dry_run: bool = False) -> Pruned:
        """Delete batches older than FARM_RETENTION_DAYS. Files that a baseline uses are kept."""
        from farm.operations.direct import Direct

        with self._route.open() as line:
            if not isinstance(line.operations, Direct):
                raise InputError(
                    "Pruning needs the store. Run it where FARM_STORE is set, without FARM_API_URL."
                )
            return line.operations.prune(dry_run=dry_run)

    def session(self, name: str = DEFAULT_NAME) -> Session:
        """A browser session, by its name. `Session.open` starts it."""
        return Session(name, self.settings, lambda local: self._local if local else self._route)

    def sessions(self) -> list[SessionState]:
        """The browser sessions that have not ended, with those that were opened as `local`."""
        found = []
        for route in [self._route] if is_embedded(self.settings) else [self._route, self._local]:
            with route.open() as line:
                found += line.operations.sessions.all()
        return found

    def _submit_with_callback(self, line: Line, submission: "Submission", key: str | None, url: str) -> str:
        from farm.operations.remote import Remote

        if not isinstance(line.operations, Remote):
            raise InputError("The server sends callbacks, so set FARM_API_URL and FARM_TOKEN to give one.")
        if not (secret := self.settings.callback_secret):
            raise InputError(
                "A callback is signed. Set FARM_CALLBACK_SECRET to a secret that its receiver has too, "
                "such as the output of `echo whsec_$(openssl rand -base64 32)`."
            )
        return line.operations.submit(submission, key, {"url": url, "secret": secret})

    def _require_running(self, line: Line) -> None:
        if is_embedded(self.settings) and line.hold is None:
            raise UnavailableError(
                "No farm is running. `farm run` starts one for its batch and `farm up` keeps one running; "
                "for a shared farm, set FARM_REDIS_URL or FARM_API_URL."
            )

    @contextlib.contextmanager
    def _delivery(
        self, line: Line, id: str, batch: str, output: StrPath | None, files: list[Path | None]
    ) -> Iterator[Delivery]:
        delivery = Delivery(line.operations, id, batch, Path(output or DEFAULT_FOLDER / folder_name(batch)))
        try:
            with delivery:
                yield delivery
        finally:
            write_summaries(delivery.result, *files)


def _summary_files(*names: StrPath | None) -> list[Path | None]:
    return [None if name is None else prepare(Path(name).parent) / Path(name).name for name in names]


def _slots_for(jobs: int | None) -> int:
    from farm.capacity import default_slots

    return min(default_slots(), jobs or default_slots())


def _watch(line: Line, id: str, watcher: Watcher, timeout: float | None) -> Iterator[Progress]:
    for progress in follow(line.operations, id, timeout):
        if line.hold:
            line.hold.check()
            if not progress.workers:
                progress.waiting = None  # Its worker is starting; `check` tells when that fails.
        watcher.progressed(progress)
        yield progress


def _see_through(line: Line, id: str, delivery: Delivery, watcher: Watcher, timeout: float | None) -> None:
    """Follow a batch to its end, or cancel it and give its running jobs time to deliver."""
    started = time.monotonic()
    for progress in _watch(line, id, watcher, None):
        if progress.ended:
            return
        if watcher.wants_cancel() or (timeout is not None and time.monotonic() - started > timeout):
            break
        delivery.keep_up(progress)
    line.operations.cancel(id)
    with contextlib.suppress(WaitTimeoutError):
        for progress in _watch(line, id, watcher, CANCEL_SECONDS):
            delivery.keep_up(progress)
