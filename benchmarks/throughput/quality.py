"""PSNR of a clip's frames against lossless stills of the same page at the same scroll position."""

import io
import math
from dataclasses import dataclass
from statistics import fmean

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from PIL import Image
from playwright.async_api import Page, async_playwright

from benchmarks.throughput import decoding
from benchmarks.throughput.contender import Clip
from benchmarks.throughput.decoding import Picture
from benchmarks.throughput.workloads import Case

# These only connect or pace a browser, and would keep it from taking a screenshot.
NOT_ABOUT_PIXELS = ("--remote-debugging", "--user-data-dir", "--enable-begin-frame", "--run-all-compositor")
PLAYWRIGHT_ADDS = ("--hide-scrollbars", "--force-color-profile=srgb")
MOMENTS = (0.25, 0.5, 0.75)
"""Where in a glide its frames are judged."""
# Clear of side bars, which do not move with the page.
CONTENT = slice(450, 1050)


@dataclass(frozen=True)
class Quality:
    """In dB, over red, green and blue."""

    still: float | None = None
    """The last frame."""
    moving: float | None = None


async def measure(case: Case, clips: list[Clip], chromium: str, flags: list[str]) -> Quality:
    """`flags` are the contender's browser's, since they decide how text is smoothed."""
    workload = case.workload
    if workload.rests_at is None or not clips:
        return Quality()
    still, moving = [], []
    async with async_playwright() as playwright:
        context = await playwright.chromium.launch_persistent_context(
            "",
            executable_path=chromium,
            args=[flag for flag in flags if not flag.startswith((*NOT_ABOUT_PIXELS, "--no-startup-window"))],
            ignore_default_args=[flag for flag in PLAYWRIGHT_ADDS if flag not in flags],
            viewport={"width": workload.width, "height": workload.height},
        )
        page = await context.new_page()
        for clip in clips:
            assert clip.path
            await page.goto(case.url(clip.number))
            glide = decoding.motion(clip.path, workload.moving_seconds) if workload.moving_seconds else []
            moments = {glide[int(len(glide) * part)] for part in MOMENTS if glide}
            rows = await _page_rows(page, workload.rests_at, workload.height)
            for frame in decoding.frames(clip.path):
                if frame.time in moments:
                    moving.append(await _judge(decoding.rgb(frame), page, rows))
            still.append(await _judge(decoding.rgb(frame), page, rows))
        await context.close()
    return Quality(fmean(still), fmean(moving) if moving else None)


def psnr(picture: Picture, truth: Picture) -> float:
    error = float(np.mean((picture.astype(np.float32) - truth) ** 2))
    return 10 * math.log10(255**2 / max(error, 1e-6))


async def _judge(picture: Picture, page: Page, rows: NDArray[np.float64]) -> float:
    """The position is read from the picture, since a strained recorder may end before the glide does."""
    misfit = sliding_window_view(rows, len(picture)) - _rows(picture)
    return psnr(picture, await _still(page, int(misfit.var(axis=1).argmin())))


async def _still(page: Page, offset: int) -> Picture:
    await page.evaluate("top => void scrollTo({top, behavior: 'instant'})", offset)
    return np.asarray(Image.open(io.BytesIO(await page.screenshot())).convert("RGB"))


def _rows(picture: Picture) -> NDArray[np.float64]:
    return np.asarray(picture[:, CONTENT].mean(axis=(1, 2)))


async def _page_rows(page: Page, farthest: int, height: int) -> NDArray[np.float64]:
    """The brightness of each row of the page, by which a frame's scroll position is found."""
    rows = np.empty(farthest + height)
    for offset in [*range(0, farthest, height), farthest]:
        rows[offset : offset + height] = _rows(await _still(page, offset))
    return rows
