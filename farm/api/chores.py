"""What a server does between requests."""

import contextlib
import logging
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor

from farm.api.services import Services
from farm.errors import UnavailableError
from farm.hooks.follow_ups import BusyError, FollowUps

log = logging.getLogger(__name__)

SENDERS = 16
"""Batches that are followed up at once. A receiver that is slow holds one for 15 s."""
AGAIN_SECONDS = 2


@contextlib.contextmanager
def chores(services: Services) -> Iterator[None]:
    stop = threading.Event()
    follow_ups = services.follow_ups
    with ThreadPoolExecutor(SENDERS, "follow-up") as pool:
        schedule: list[tuple[Callable[[], object], float]] = [
            (services.operations.sweep, services.settings.sweep_seconds),
            (_Dispatcher(follow_ups, pool), 0.2),
            (follow_ups.agenda.restore, 30),
            (services.tokens.drop_old_sign_ins, 3600),
        ]
        threads = [threading.Thread(target=_repeat, args=(*each, stop), daemon=True) for each in schedule]
        for thread in threads:
            thread.start()
        try:
            yield
        finally:
            stop.set()
            for thread in threads:
                thread.join()


def _repeat(chore: Callable[[], object], seconds: float, stop: threading.Event) -> None:
    failing = False
    while not stop.is_set():
        try:
            chore()
            failing = False
        except Exception as error:
            if not failing:
                log.warning("%s", error, exc_info=not isinstance(error, UnavailableError))
            failing = True
        stop.wait(AGAIN_SECONDS if failing else seconds)


class _Dispatcher:
    """Takes only as many batches as it can start on, and leaves the rest to other servers."""

    def __init__(self, follow_ups: FollowUps, pool: ThreadPoolExecutor) -> None:
        self._follow_ups, self._pool = follow_ups, pool
        self._running: list[Future[None]] = []

    def __call__(self) -> None:
        self._running = [each for each in self._running if not each.done()]
        if free := SENDERS - len(self._running):
            self._running += [
                self._pool.submit(self._follow, id) for id in self._follow_ups.agenda.take(free)
            ]

    def _follow(self, batch: str) -> None:
        try:
            self._follow_ups.follow(batch)
        except (BusyError, UnavailableError):
            with contextlib.suppress(UnavailableError):
                self._follow_ups.agenda.look_at(batch, time.time() + AGAIN_SECONDS)
        except Exception:
            log.exception("batch %s could not be followed up; it is tried again", batch)
