"""The screens that a job can be recorded on."""

import json
from dataclasses import dataclass, replace
from functools import cache
from importlib.resources import files
from typing import TYPE_CHECKING, Annotated

from pydantic import AfterValidator

from farm.model.problems import unknown

if TYPE_CHECKING:
    from farm.model.job import Job

DESKTOP = "desktop"


@dataclass(frozen=True)
class Screen:
    width: int = 1280
    height: int = 720
    scale: float = 1
    mobile: bool = False
    touch: bool = False
    user_agent: str | None = None
    """None: the browser's own."""


@cache
def devices() -> dict[str, Screen]:
    """`desktop`, and Playwright's devices as scripts/generate_devices.py wrote them."""
    rows = json.loads(files("farm.model").joinpath("devices.json").read_bytes())
    return {DESKTOP: Screen()} | {name: Screen(*row) for name, row in rows.items()}


def device_name(typed: str) -> str:
    """A device's own name, whatever the case and the spacing. Raises ValueError."""
    if typed in devices():
        return typed
    for name in devices():
        if _squeezed(name) == _squeezed(typed):
            return name
    problem = unknown("device", typed, devices())
    raise ValueError(problem if "?" in problem else f"{problem}; try 'desktop', 'iPhone 15' or 'Pixel 7'")


DeviceName = Annotated[str, AfterValidator(device_name)]


def device(name: str) -> Screen:
    return devices()[device_name(name)]


def screen(job: "Job") -> Screen:
    """The job's device, with the job's own viewport, scale and user agent on top."""
    base = device(job.device) if job.device else Screen()
    return replace(
        base,
        width=job.viewport_width or base.width,
        height=job.viewport_height or base.height,
        scale=job.scale or base.scale,
        user_agent=job.user_agent or base.user_agent,
    )


def _squeezed(name: str) -> str:
    return "".join(name.lower().replace("-", " ").replace("_", " ").split())
