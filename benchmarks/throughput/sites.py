"""The real sites that are recorded, and the choice of their pages."""

import contextlib
import random
from collections.abc import AsyncIterator
from dataclasses import dataclass
from pathlib import Path

from playwright.async_api import async_playwright

from benchmarks.throughput.server import Server, serve
from farm.errors import UnavailableError

PAGES = 30
# A glide of 1500 px must have room in a viewport of 1080.
LEAST_HEIGHT = 2600
# A few outsize pages would decide a short trial by whether it reached them.
MOST_BYTES = 150_000


@dataclass(frozen=True)
class Site:
    package: str
    root: Path
    pattern: str
    field: str
    link: str

    def require(self) -> None:
        if not self.root.is_dir():
            raise UnavailableError(f"{self.root} is missing. Install Debian's {self.package}.")


SITES = {
    # Dense text and code.
    "python": Site(
        "python3.11-doc",
        Path("/usr/share/doc/python3.11/html"),
        "library/*.html",
        field="div.related input[name=q]",
        link="div.related a[accesskey=N]",
    ),
    # A Bootstrap gallery of photographs and plots. The link leads to a page of some 100 thumbnails.
    "skimage": Site(
        "python-skimage-doc",
        Path("/usr/share/doc/python-skimage-doc/html"),
        "auto_examples/*/plot_*.html",
        field="input[name=q]",
        link=".navbar .nav li:nth-child(2) a",
    ),
}


@dataclass(frozen=True)
class Served:
    site: Site
    server: Server
    urls: list[str]


@contextlib.asynccontextmanager
async def served(site: Site, chromium: str) -> AsyncIterator[Served]:
    site.require()
    with serve(site.root) as server:
        yield Served(site, server, await _tall_pages(site, server, chromium))


async def _tall_pages(site: Site, server: Server, chromium: str) -> list[str]:
    files = sorted(file for file in site.root.glob(site.pattern) if file.stat().st_size <= MOST_BYTES)
    random.Random(1).shuffle(files)
    urls: list[str] = []
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=chromium)
        page = await browser.new_page(viewport={"width": 1920, "height": 1080})
        for file in files:
            await page.goto(f"{server.url}/{file.relative_to(site.root)}")
            if await page.evaluate("document.documentElement.scrollHeight") >= LEAST_HEIGHT:
                urls.append(page.url)
            if len(urls) == PAGES:
                break
        await browser.close()
    return urls
