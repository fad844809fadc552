"""The recorded site, its jobs, and its own log of what browsers did to it."""

import random
import time
from collections import defaultdict
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from tests.support.site import Handler, Site

SMALL = {"viewportWidth": 320, "viewportHeight": 240, "fps": 10, "tailWaitMs": 300}
PAGE = """<body style="background:rgb{colour}"><style>@keyframes a {{ to {{ translate: 99px }} }}</style>
<button onclick="fetch('/acted?{number}', {{method: 'POST'}}).then(() => out.append('Paid'))">Pay</button>
<p id=out style="animation: a 1s infinite">{number} </p>
<script>setTimeout(() => {{ {script} }}, 100)</script>"""
PAYING = ["click button", "wait --text Paid"]
# Each page's script, and how its job may end. None is success.
HOSTILE: dict[str, tuple[str, set[str | None]]] = {
    "loop": ("for (;;);", {"timeout", "step_failed"}),
    "memory": ("for (let a = []; ; ) a.push(new Uint8Array(1e8).fill(1))", {"page_crashed", "timeout"}),
    "dialogs": ("for (;;) alert('again')", {"timeout", "step_failed"}),
    "popups": ("setInterval(() => open(''), 20)", {None, "timeout"}),
    "download": ("location = '/download'", {None}),
    "crash": ("'x'.repeat(2 ** 28).split('')", {"page_crashed", "timeout"}),
}
# `looks` is alone on the live clock, `suite` is stepped, `clicks` acts and is repeatable, `pays` is not.
GOOD = {"looks": 2, "suite": 5, "clicks": 1, "pays": 2}
HOSTILE_SHARE = 0.036


@dataclass(frozen=True)
class Page:
    number: int
    kind: str

    @property
    def colour(self) -> tuple[int, int, int]:
        """Tells its clip from those of the 511 jobs around it."""
        red, green, blue = (16 + 32 * (self.number >> shift & 7) for shift in (0, 3, 6))
        return red, green, blue


def draw(jobs: int, dice: random.Random, hostile: bool) -> list[str]:
    """The kinds of so many jobs, with each hostile one among them."""
    kinds = list(HOSTILE) * max(1, round(jobs * HOSTILE_SHARE / len(HOSTILE))) * hostile
    kinds += dice.choices(list(GOOD), list(GOOD.values()), k=max(0, jobs - len(kinds)))
    dice.shuffle(kinds)
    return kinds[:jobs]


class Shop:
    def __init__(self, site: Site) -> None:
        self.pages: list[Page] = []
        self.loads: dict[int, list[float]] = defaultdict(list)
        self.acts: dict[int, list[float]] = defaultdict(list)
        self._site = site
        site.routes |= {"/page": self._page, "/acted": self._acted, "/download": self._download}

    def documents(self, kinds: list[str]) -> list[tuple[dict[str, Any], list[Page]]]:
        """New pages, as request bodies: one suite, and lone jobs."""
        pages = [Page(len(self.pages) + at, kind) for at, kind in enumerate(kinds)]
        self.pages += pages
        found = [(self._job(page), [page]) for page in pages if page.kind != "suite"]
        if together := [page for page in pages if page.kind == "suite"]:
            suite = {"name": f"from {pages[0].number}", "jobs": list(map(self._job, together))}
            found.insert(len(found) // 2, (suite, together))
        return found

    def _job(self, page: Page) -> dict[str, Any]:
        job = {"url": f"{self._site.url}/page?{page.number}", "steps": ["wait 500"], **SMALL}
        if page.kind in HOSTILE:
            clock = "stepped" if page.number % 2 else "live"
            return job | {"steps": ["wait 2000", "get title"], "timeoutMs": 15_000, "clock": clock}
        if page.kind in ("clicks", "pays"):
            return job | {"steps": ["wait 300", *PAYING], "repeatable": page.kind == "clicks"}
        return job | ({"steps": ["wait 20000"]} if page.kind == "poison" else {})

    def _page(self, handler: Handler) -> None:
        page = self.pages[int(urlsplit(handler.path).query)]
        self.loads[page.number].append(time.time())
        script = HOSTILE[page.kind][0] if page.kind in HOSTILE else ""
        handler.reply(PAGE.format(colour=page.colour, number=page.number, script=script))

    def _acted(self, handler: Handler) -> None:
        self.acts[int(urlsplit(handler.path).query)].append(time.time())
        handler.reply()

    def _download(self, handler: Handler) -> None:
        handler.reply(bytes(5_000_000), headers={"Content-Disposition": "attachment"})
