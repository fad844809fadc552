"""A slot's hold on one job: renewed from a thread, and asked before anything that cannot be taken back."""

import logging
import math
import os
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Self, TypeVar

from farm.backends.records import Claim, Hold
from farm.backends.state import State
from farm.errors import UnavailableError
from farm.model.ids import split_id
from workers.limits import longest_attempt_seconds

T = TypeVar("T")
log = logging.getLogger(__name__)

# A thread that wakes this late was not just waiting its turn: its process was frozen, or swapped out.
STALL_SECONDS = 3


class LeaseLostError(Exception):
    """The job is no longer this slot's."""


class Lease:
    def __init__(self, state: State, claim: Claim) -> None:
        self.claim = claim
        self.batch, number = split_id(claim.job)
        self.number = number or 0
        self.fields = {"batch": self.batch, "job": claim.job, "attempt": claim.attempt}
        self.started = time.monotonic()
        self.allowance = longest_attempt_seconds(state.settings)
        """Seconds after which the slot counts as stuck."""
        self.hold: Hold = "held"
        self._state = state
        self._patience = state.settings.store_patience_seconds
        self._over = threading.Event()
        self._due, self._stalled = math.inf, False

    def __enter__(self) -> Self:
        threading.Thread(target=self._keep, name="lease", daemon=True).start()
        return self

    def __exit__(self, *error: object) -> None:
        self._over.set()

    def stopped(self) -> bool:
        return self.hold != "held"

    def stalled(self) -> bool:
        return time.monotonic() - self._due > STALL_SECONDS or self._stalled

    def confirm(self, acting: bool = False) -> None:
        self.hold = self.patiently(lambda: self._state.records.renew(self.claim, acting))
        if self.hold == "lost":
            raise LeaseLostError

    def patiently(self, call: Callable[[], T], *, while_held: bool = True) -> T:
        """Wait out an outage of Redis or the store. All of an attempt's waits share one budget."""
        pause = 0.1
        while True:
            began = time.monotonic()
            try:
                return call()
            except UnavailableError as error:
                if self._patience <= 0 or (while_held and self.hold == "lost"):
                    raise
                log.warning("waiting for a service", extra={**self.fields, "error": str(error)})
                time.sleep(pause)
                self._patience -= time.monotonic() - began
                pause = min(pause * 2, 3)

    def _rest(self, seconds: float) -> bool:
        self._due = time.monotonic() + seconds
        over = self._over.wait(seconds)
        self._stalled, self._due = self.stalled(), math.inf
        return not over

    def _keep(self) -> None:
        while self._rest(self._state.settings.sweep_seconds):
            if time.monotonic() - self.started > self.allowance:
                log.error("slot is stuck, and ends itself", extra=self.fields)
                os._exit(1)
            # While Redis is away the job goes on, and nobody else can take it either.
            with suppress(UnavailableError):
                self.hold = self._state.records.renew(self.claim)
