"""What every contender is asked to record."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from benchmarks.throughput.sites import Served, Site
from farm.model.steps import Click, Scroll, Type, Wait

Step = Wait | Type | Click | Scroll
WIDTH, HEIGHT = 1280, 720
GLIDE_PIXELS = 1500


@dataclass(frozen=True)
class Workload:
    steps: Callable[[Site], list[Step]]
    seconds: float
    """The clip's length, if loading took no time."""
    moving_seconds: float = 0
    """For how long on end every frame differs from the one before."""
    query: str = ""
    rests_at: int | None = None
    """Where the page is scrolled to in the last frame. None: its picture quality is not measured."""
    width: int = WIDTH
    height: int = HEIGHT
    device: str | None = None


def _flow(site: Site) -> list[Step]:
    typing = Type(selector=site.field, text="decimal", delay_ms=100)
    return [Wait(ms=1000), typing, Wait(ms=1000), Click(selector=site.link), Wait(ms=2000)]


def _scroll(site: Site, direction: Literal["down", "up"] = "down") -> list[Step]:
    return [Wait(ms=1000), Scroll(direction=direction, pixels=GLIDE_PIXELS, ms=3000), Wait(ms=1000)]


WORKLOADS = {
    "glance": Workload(lambda site: [Wait(ms=3000)], 3, rests_at=0),
    "flow": Workload(_flow, 4.7),
    "scroll": Workload(_scroll, 5, moving_seconds=3, rests_at=GLIDE_PIXELS),
    "motion": Workload(lambda site: [Wait(ms=4000)], 4, moving_seconds=4, query="?motion"),
}
EXTRAS = {
    "1080p": Workload(_scroll, 5, moving_seconds=3, width=1920, height=1080),
    "phone": Workload(_scroll, 5, moving_seconds=3, device="iPhone 15"),
    "minute": Workload(lambda site: (_scroll(site) + _scroll(site, "up")) * 6, 60, moving_seconds=3),
}
"""For the farm alone."""


@dataclass(frozen=True)
class Case:
    """A workload on a site. Every contender takes its pages in the same order."""

    served: Served
    workload: Workload

    def url(self, number: int) -> str:
        return self.served.urls[number % len(self.served.urls)] + self.workload.query

    @property
    def steps(self) -> list[Step]:
        return self.workload.steps(self.served.site)


def glide_script(step: Scroll) -> str:
    """The peers have no glide of their own. It starts one and returns at once, as the farm's does."""
    pixels = step.pixels if step.direction == "down" else -step.pixels
    return f"""(() => {{
        const from = scrollY, start = performance.now();
        const glide = (now) => {{
            const part = Math.min(1, Math.max(0, now - start) / {step.ms});
            scrollTo({{top: from + Math.round({pixels} * part), behavior: "instant"}});
            if (part < 1) requestAnimationFrame(glide);
        }};
        requestAnimationFrame(glide);
    }})()"""
