"""Which farm the settings mean, and the way to it."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass

from farm.embedded import hold as embedded
from farm.model.job import Clock
from farm.operations.protocol import Operations
from farm.settings import Settings


@dataclass(frozen=True)
class Line:
    """An open way to a farm."""

    operations: Operations
    hold: embedded.Hold | None = None
    """Set when it is the embedded farm and that is running."""


def is_embedded(settings: Settings) -> bool:
    return not (settings.redis_url or settings.api_url)


def connect(settings: Settings) -> Operations:
    if settings.api_url:
        from farm.operations.remote import Remote

        return Remote(settings)
    from farm.operations import direct

    return direct.connect(settings)


class Route:
    """Keeps connections between calls, but holds the embedded farm only during one."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._connections: dict[str | None, Operations] = {}

    @contextlib.contextmanager
    def open(self, slots: int | None = None, clock: Clock | None = None) -> Iterator[Line]:
        """With `slots`, the embedded farm is started if it is the one that is meant.

        Its slots then warm a browser for `clock`.
        """
        hold = None
        if is_embedded(self._settings):
            wanted = self._settings.model_copy(update={"warm_clock": clock} if clock else {})
            hold = embedded.attach(wanted) if slots is None else embedded.start(wanted, slots)
        with hold or contextlib.nullcontext():
            settings = hold.settings if hold else self._settings
            if settings.redis_url not in self._connections:
                self._connections[settings.redis_url] = connect(settings)
            yield Line(self._connections[settings.redis_url], hold)

    def close(self) -> None:
        while self._connections:
            self._connections.popitem()[1].close()
