"""A slot's warm browsers: one for each mode in use, launched on first need and retired when worn."""

import logging
import os

from playwright.async_api import Playwright, async_playwright

from farm.errors import UnavailableError
from farm.settings import Settings
from workers.browser.chromium import Chromium
from workers.browser.executable import find_chromium
from workers.browser.flags import Mode

log = logging.getLogger(__name__)

# A launch costs about as much as one short job.
JOBS_A_BROWSER = 200
# An idle browser holds about 60 MB of its own.
IDLE_MEMORY_LIMIT = 300 * 1024**2
JOBS_BETWEEN_WEIGHINGS = 10


class Pool:
    def __init__(self, settings: Settings) -> None:
        self.launches = 0
        self.sandbox_problem = "it does not start as root: use another user" if os.geteuid() == 0 else None
        self._settings = settings
        self._playwright: Playwright | None = None
        self._browsers: dict[Mode, Chromium] = {}

    async def get(self, mode: Mode) -> Chromium:
        if (chromium := self._browsers.get(mode)) and _worn(chromium):
            await self.retire(mode)
        if mode not in self._browsers:
            self._browsers[mode] = await self._launch(mode)
            self.launches += 1
        return self._browsers[mode]

    async def retire(self, mode: Mode) -> None:
        if chromium := self._browsers.pop(mode, None):
            await chromium.close()

    async def close(self) -> None:
        """The pool can be used again afterwards, with a new driver."""
        for mode in list(self._browsers):
            await self.retire(mode)
        playwright, self._playwright = self._playwright, None
        if playwright:
            await playwright.stop()

    async def _launch(self, mode: Mode) -> Chromium:
        executable = find_chromium(self._settings, headed=mode == "headed")
        self._playwright = self._playwright or await async_playwright().start()
        if self.sandbox_problem is None:
            try:
                return await Chromium.launch(self._playwright, executable, mode, sandbox=True)
            except UnavailableError as error:
                if "sandbox" not in str(error).lower() and "namespace" not in str(error).lower():
                    raise
                self.sandbox_problem = "this system does not let it start: allow unprivileged user namespaces"
        if not self.launches:
            log.info("Chromium's sandbox is off: %s", self.sandbox_problem)
        return await Chromium.launch(self._playwright, executable, mode, sandbox=False)


def _worn(chromium: Chromium) -> bool:
    if not chromium.alive or chromium.jobs >= JOBS_A_BROWSER:
        return True
    return chromium.jobs % JOBS_BETWEEN_WEIGHINGS == 0 and chromium.memory() > IDLE_MEMORY_LIMIT
