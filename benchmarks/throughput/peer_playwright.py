"""Playwright's `record_video_dir` in a warm browser, then ffmpeg to H.264."""

import asyncio
import contextlib
import os
import re
import shutil
from collections.abc import AsyncIterator, Callable, Iterator
from pathlib import Path
from typing import Any
from unittest import mock

from playwright.async_api import Browser, Error, Page, async_playwright

from benchmarks.throughput.contender import Clip, execute, real_time_guess, run_lanes
from benchmarks.throughput.meter import CORES, Meter
from benchmarks.throughput.workloads import Case, Step, glide_script
from farm.model.steps import Click, Scroll, Type, Wait

X264 = ["-c:v", "libx264", "-preset", "veryfast", "-pix_fmt", "yuv420p", "-movflags", "+faststart"]


class PlaywrightPeer:
    fps = 25

    def __init__(self, chromium: str) -> None:
        self._chromium = chromium

    def first_guess(self, case: Case) -> int:
        return real_time_guess(case, CORES)

    async def run(self, case: Case, concurrency: int, folder: Path, meter: Meter) -> list[Clip]:
        async with contextlib.AsyncExitStack() as stack:
            # Sharing a browser is cheapest, but one driver's thread would hold back a large machine.
            count = min(concurrency, max(1, CORES // 2))
            browsers = [await stack.enter_async_context(self._browser(folder)) for _ in range(count)]

            async def lane(index: int, numbers: Iterator[int], deliver: Callable[[Clip], None]) -> None:
                async def convert(number: int, webm: Path) -> None:
                    mp4 = folder / f"{number}.mp4"
                    error = await execute("nice", "-19", "ffmpeg", "-v", "error", "-i", webm, *X264, mp4)
                    deliver(Clip(number, None if error else mp4, error))

                # One conversion runs behind the next recording, at low priority so that it costs no frames.
                async with asyncio.TaskGroup() as group:
                    converting = None
                    for number in numbers:
                        try:
                            webm = await _record(browsers[index % count], case, number, folder)
                        except Error as error:
                            deliver(Clip(number, None, error.message))
                            continue
                        if converting:
                            await converting
                        converting = group.create_task(convert(number, webm))

            return await run_lanes(lane, case, concurrency, meter)

    @contextlib.asynccontextmanager
    async def _browser(self, folder: Path) -> AsyncIterator[Browser]:
        with mock.patch.dict(os.environ, PLAYWRIGHT_BROWSERS_PATH=str(folder / "programs")):
            playwright = await async_playwright().start()
        try:
            browser = await playwright.chromium.launch(executable_path=self._chromium)
            await _provide_ffmpeg(browser, folder)
            yield browser
            await browser.close()
        finally:
            await playwright.stop()


async def _provide_ffmpeg(browser: Browser, folder: Path) -> None:
    """Playwright looks for a download of its own. The system's goes where its complaint says."""
    context = await browser.new_context(record_video_dir=folder)
    try:
        await context.new_page()
    except Error as error:
        if not (wanted := re.search(r"Executable doesn't exist at (\S+)", error.message)):
            raise
        Path(wanted[1]).parent.mkdir(parents=True)
        Path(wanted[1]).symlink_to(str(shutil.which("ffmpeg")))
    await context.close()


async def _record(browser: Browser, case: Case, number: int, folder: Path) -> Path:
    size: Any = {"width": case.workload.width, "height": case.workload.height}
    context = await browser.new_context(viewport=size, record_video_dir=folder, record_video_size=size)
    try:
        page = await context.new_page()
        await page.goto(case.url(number))
        for step in case.steps:
            await _perform(page, step)
    finally:
        await context.close()
    assert page.video
    return Path(await page.video.path())


async def _perform(page: Page, step: Step) -> None:
    match step:
        case Wait():
            await asyncio.sleep(step.ms / 1000)
        case Type():
            await page.locator(str(step.selector)).first.press_sequentially(step.text, delay=step.delay_ms)
        case Click():
            await page.locator(str(step.selector)).first.click()
            await page.wait_for_load_state()
        case Scroll():
            await page.evaluate(glide_script(step))
            await asyncio.sleep(step.ms / 1000)
