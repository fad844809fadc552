"""The limit on requests a second, kept by each server for itself so that it holds without Redis."""

import time
from collections import OrderedDict

BURST_SECONDS = 5
MAX_CALLERS = 50_000


class Rates:
    """A token bucket for each caller. Use it from the event loop only."""

    def __init__(self, per_second: float) -> None:
        self.per_second = per_second
        self._full_at: OrderedDict[str, float] = OrderedDict()

    def admit(self, caller: str, now: float | None = None, weight: float = 1) -> bool:
        now = time.monotonic() if now is None else now
        full_at = max(now, self._full_at.get(caller, now)) + weight / self.per_second
        if full_at - now > BURST_SECONDS:
            return False
        self._full_at[caller] = full_at
        self._full_at.move_to_end(caller)
        if len(self._full_at) > MAX_CALLERS:
            self._full_at.popitem(last=False)
        return True
