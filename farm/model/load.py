"""How much one batch may hold. Devices and defaults multiply, so a small suite can ask for a great deal."""

from farm.model.layers import STEPS, Keys
from farm.model.suite import MAX_JOBS

MAX_BATCH_STEPS = 500_000
MAX_BATCH_BYTES = 2**30


class Load:
    """Counts jobs as written, before the cost of building them."""

    def __init__(self, shared: Keys) -> None:
        self._shared_steps, self._shared_bytes = _steps(shared), len(repr(shared))
        self._jobs = self._steps = self._bytes = 0

    def add(self, keys: Keys, times: int) -> None:
        """Raises ValueError."""
        self._jobs += times
        self._steps += times * (self._shared_steps + _steps(keys))
        self._bytes += times * (self._shared_bytes + len(repr(keys)))
        for total, limit, unit in (
            (self._jobs, MAX_JOBS, "jobs"),
            (self._steps, MAX_BATCH_STEPS, "steps"),
            (self._bytes, MAX_BATCH_BYTES, "bytes of uploads, storage state and other settings"),
        ):
            if total > limit:
                raise ValueError(f"a batch may have {limit:,} {unit}, counting each device; split it")


def _steps(keys: Keys) -> int:
    return sum(len(steps) for key in STEPS if isinstance(steps := keys.get(key), list))
