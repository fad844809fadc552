"""Celery's part: it forks the slots, replaces dead ones, and hands each message to a free one."""

import logging
import os
import signal
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from celery import signals
from celery.worker import state as celery_state

from farm.backends.address import RedisAddress
from farm.backends.queue import SESSION_TASK, TASK, celery_app
from farm.errors import FarmError
from farm.settings import Settings
from workers import limits
from workers.attempt import UNFIT_SWEEPS, attempt
from workers.health import Pulse
from workers.sessions.slot import hold_session
from workers.slot import Slot

log = logging.getLogger(__name__)

# A slot reports for work only once its browser is warm, which takes a while on a loaded machine.
SLOT_START_SECONDS = 120


def consume(
    settings: Settings,
    address: RedisAddress,
    worker: str,
    slots: int,
    tick: Callable[[int, int], None],
    pulse: Pulse,
) -> None:
    """Until `drain`. The event loop calls `tick` with how many messages it holds and has ever taken."""
    app = celery_app(
        address,
        settings.namespace,
        task_soft_time_limit=limits.soft_seconds(settings),
        task_time_limit=limits.hard_seconds(settings),
        worker_proc_alive_timeout=SLOT_START_SECONDS,
        worker_pool_start_method="fork",
    )
    own: list[Slot] = []

    def ready_slot() -> Slot | None:
        """One that cannot start, as on a full disk, tries again with each message."""
        if not own:
            try:
                own.append(Slot(settings, worker))
            except (FarmError, OSError) as error:
                log.error("slot cannot start", extra={"error": str(error)})
                time.sleep(settings.sweep_seconds * UNFIT_SWEEPS)
                return None
        return own[0]

    def start_slot(**_: object) -> None:
        # A SIGTERM for the worker's whole process group would otherwise end Playwright's driver mid-job.
        os.setpgid(0, 0)
        if slot := ready_slot():
            slot.warm()

    def stop_slot(**_: object) -> None:
        for slot in own:
            slot.pipeline.close()

    def run(job: str) -> None:
        with _despite_sigterm():
            if slot := ready_slot():
                attempt(slot, job)

    def hold(session: str) -> None:
        with _despite_sigterm():
            if slot := ready_slot():
                hold_session(slot, session, stopping=lambda: bool(pulse.draining))

    def ready(consumer: Any) -> None:
        controller.hub.call_repeatedly(
            settings.sweep_seconds,
            lambda: tick(len(celery_state.reserved_requests), celery_state.all_total_count[0]),
        )

    app.task(name=TASK, shared=False)(run)
    longest = limits.session_hard_seconds(settings)
    app.task(name=SESSION_TASK, shared=False, soft_time_limit=longest, time_limit=longest + 1)(hold)
    # Having a receiver stops Celery from setting up logging itself.
    signals.setup_logging.connect(lambda **_: None, weak=False)
    signals.worker_process_init.connect(start_slot, weak=False)
    signals.worker_process_shutdown.connect(stop_slot, weak=False)
    controller = app.WorkController(
        hostname=worker,
        concurrency=slots,
        pool_cls="prefork",
        ready_callback=ready,
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
    )
    controller.start()


@contextmanager
def _despite_sigterm() -> Iterator[None]:
    """One that is sent to every process by name must not cost the work. Hard limits go on to SIGKILL."""
    before = signal.signal(signal.SIGTERM, lambda *_: None)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)


def drain() -> None:
    """Take no more messages, and return from `consume` when the running jobs have ended."""
    celery_state.should_stop = 0
