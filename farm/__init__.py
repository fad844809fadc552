"""Record URLs and flows as true MP4 clips, at scale, and see what changed."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from farm.client import Client
    from farm.model.job import Job

__all__ = ["Client", "Job"]

# Loaded on first use, so that `farm --help` pays for neither.
_HOMES = {"Client": "farm.client", "Job": "farm.model.job"}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'farm' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
