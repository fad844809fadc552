"""How soon a large report is usable: python benchmarks/report.py [JOBS]..."""

import argparse
import statistics
import tempfile
import time
from pathlib import Path

import av
import numpy as np
from playwright.sync_api import Browser, sync_playwright

from farm.model.recording import Media, StepResult
from farm.model.result import BatchResult, JobResult
from farm.model.verdict import Comparison, Difference, Region
from farm.review import write_report
from farm.settings import Settings
from workers.browser.executable import find_chromium
from workers.media.encode import Encoder

RUNS = 5
STOPS = 6
# The list is drawn, and both clips have a picture at the first difference.
USABLE = """() => {
    const videos = [...document.querySelectorAll("video")];
    return document.querySelector(".row") && videos.length === 2
        && videos.every((video) => video.readyState >= 2 && !video.seeking && video.currentTime > 0);
}"""


def write_clip(path: Path) -> None:
    encoder = Encoder(path, (1280, 720), 30)
    for number in range(90):
        encoder.write(number, av.VideoFrame.from_ndarray(np.full((720, 1280, 3), number, np.uint8), "rgb24"))
    encoder.finish(90, [])


def toured_page(number: int, clip: Path) -> JobResult:
    """A page with a baseline and six stops. One in ten has changed. Only the clip is a real file."""
    file = {"mime_type": "", "file_name": "", "size_bytes": 1, "sha256": "", "width": 1280, "height": 720}
    media = [Media(kind="video", id="clip-1-1", path=str(clip), duration_seconds=3, **file)] + [
        Media(
            kind="checkpoint",
            id=f"checkpoint-page-{stop}",
            name=f"page-{stop}",
            path=f"{clip.parent}/docs-page-{number}/checkpoint-page-{stop}.png",
            at_seconds=stop / 2,
            **file,
        )
        for stop in range(STOPS)
    ]
    changed = number % 10 == 0
    region = Region(x=0.1, y=0.1, width=0.2, height=0.1)
    difference = Difference(summary="A part of the page differs.", at_seconds=1.5, region=region)
    return JobResult(
        id=f"job-{number:012}",
        name=f"/docs/page-{number}",
        url=f"https://shop.example/docs/page-{number}",
        title=f"Page {number} of the manual",
        state="succeeded",
        verdict="changed" if changed else "same",
        media=media,
        steps=[
            StepResult(step=stop + 1, label="scroll down", ok=True, at_seconds=stop / 2, duration_seconds=0.5)
            for stop in range(STOPS)
        ],
        comparison=Comparison(
            reason="It differs from 1.5 s on." if changed else "Every frame equals the baseline's.",
            differences=[difference] if changed else [],
            baseline_media=media,
        ),
    )


def open_and_search(browser: Browser, report: Path, jobs: int) -> tuple[float, float]:
    with browser.new_context() as context:
        page = context.new_page()
        start = time.perf_counter()
        page.goto(report.as_uri(), wait_until="commit")
        page.wait_for_function(USABLE)
        usable = time.perf_counter()
        page.fill("#search", f"page-{jobs - 1}")
        page.get_by_role("heading", name=f"page-{jobs - 1}").wait_for()
        return usable - start, time.perf_counter() - usable


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", type=int, nargs="*", default=[3000, 30_000])
    sizes = parser.parse_args().jobs
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=find_chromium(Settings()))
        clip = Path(folder, "clip.mp4")
        write_clip(clip)
        print(f"  jobs  written in     size  usable in (median, worst of {RUNS})  search")
        for jobs in sizes:
            batch = BatchResult(batch="b", state="finished", jobs=[toured_page(n, clip) for n in range(jobs)])
            start = time.perf_counter()
            report = write_report(batch, Path(folder))
            written = time.perf_counter() - start
            usable, search = zip(*(open_and_search(browser, report, jobs) for _ in range(RUNS)), strict=True)
            print(
                f"{jobs:6}  {written:8.2f} s  {report.stat().st_size / 1e6:4.0f} MB"
                f"  {statistics.median(usable):20.2f} s, {max(usable):.2f} s"
                f"  {statistics.median(search):.2f} s"
            )


if __name__ == "__main__":
    main()
