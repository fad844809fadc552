"""How a recording compares with its baseline."""

from typing import Literal

from farm.model.base import Report
from farm.model.recording import Media

Verdict = Literal["new", "same", "changed", "flaky", "broken"]


class Region(Report):
    """A rectangle as fractions (0 to 1) of the picture, so that it fits clips and checkpoints of any size."""

    x: float
    y: float
    width: float
    height: float


class Difference(Report):
    summary: str
    at_seconds: float
    step: int | None = None
    region: Region | None = None
    checkpoint: str | None = None
    """The checkpoint's name, when it shows in one."""
    clip: str | None = None
    """The id of the clip that it shows in."""


class Comparison(Report):
    reason: str
    """One sentence that explains the verdict."""
    differences: list[Difference] = []
    """Earliest first."""
    noise: list[Difference] = []
    """Where two takes of the same deploy differed."""
    suggested_masks: list[str] = []
    group: str | None = None
    """Equal for jobs that show the same change."""
    baseline_media: list[Media] = []
