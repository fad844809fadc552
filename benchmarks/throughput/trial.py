"""One contender at one concurrency, and the search for its best."""

import asyncio
import tempfile
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean

from benchmarks.throughput import decoding
from benchmarks.throughput.contender import Clip, Contender
from benchmarks.throughput.meter import CORES, Meter
from benchmarks.throughput.workloads import Case, Workload

ENOUGH = 0.9
"""The share of frames that must arrive, and of clips that must have about the right length."""
SATURATED = 0.93
"""With this share of the cores busy, more at once cannot give more clips."""
SAME_PAGES = 3
"""Size and quality depend on the page, so they come from the first pages, which every trial reaches."""
DECODED = 6
MOST_TRIALS = 4
NEAR_MISS = 0.85
"""One lane more or less can double a rate, so a trial with this share of its frames gets a second chance."""


@dataclass
class Figures:
    concurrency: int
    clips: int
    clips_per_minute: float
    cpu_seconds: float
    """For each clip."""
    busy: float
    """The share of the machine's cores."""
    fps: int
    frames: float | None
    """The share of the distinct frames that `fps` promises during motion."""
    length_seconds: float
    size_bytes: float
    peak_bytes: int
    problem: str | None
    """Why this concurrency is too much."""


@dataclass
class Trial:
    figures: Figures
    samples: list[Clip] = field(default_factory=list)
    browser_flags: list[str] = field(default_factory=list)


async def run_trial(
    contender: Contender, case: Case, concurrency: int, seconds: float, bystanders: list[int], scratch: Path
) -> Trial:
    meter = Meter(concurrency, seconds, [case.served.server.pid, *bystanders])
    watching = asyncio.create_task(meter.watch_memory())
    try:
        clips = await contender.run(case, concurrency, Path(tempfile.mkdtemp(dir=scratch)), meter)
    finally:
        watching.cancel()
    clips.sort(key=lambda clip: clip.number)
    workload = case.workload
    # The first round met cold caches.
    paths = [clip.path for clip in clips[concurrency:] if clip.path]
    lengths = [decoding.length(path) for path in paths]
    frames = None
    if workload.moving_seconds and paths:
        counts = [len(decoding.motion(path, workload.moving_seconds)) for path in paths[:DECODED]]
        frames = fmean(min(1, count / (workload.moving_seconds * contender.fps)) for count in counts)
    samples = [clip for clip in clips[:SAME_PAGES] if clip.path]
    figures = Figures(
        concurrency=concurrency,
        clips=meter.clips,
        clips_per_minute=meter.clips_per_minute * len(paths) / len(clips[concurrency:]),
        cpu_seconds=meter.cpu_seconds,
        busy=meter.cpu_seconds * meter.clips_per_minute / 60 / CORES,
        fps=contender.fps,
        frames=frames,
        length_seconds=fmean(lengths or [0]),
        size_bytes=fmean([clip.path.stat().st_size for clip in samples if clip.path] or [0]),
        peak_bytes=meter.peak_bytes,
        problem=_problem(workload, clips[concurrency:], lengths, frames),
    )
    return Trial(figures, samples, meter.browser_flags)


def _problem(workload: Workload, clips: list[Clip], lengths: list[float], frames: float | None) -> str | None:
    if errors := [clip.error for clip in clips if clip.error]:
        return f"{len(errors)} of {len(clips)} clips failed: {errors[0]}"
    # Lenient upwards: a real-time clip also holds the loads, and Playwright adds up to a second.
    right = [ENOUGH * workload.seconds <= it <= 1.25 * workload.seconds + 2 for it in lengths]
    if fmean(right) < ENOUGH:
        return f"clips of {min(lengths):.1f} to {max(lengths):.1f} s for {workload.seconds:g} s"
    if frames is not None and frames < ENOUGH:
        return f"{frames:.0%} of its frames"
    return None


async def search(attempt: Callable[[int], Awaitable[Trial]], concurrency: int) -> list[Trial]:
    """Go up while clips are sound and cores are idle, and down while they are not sound."""
    trials: list[Trial] = []
    sound, unsound = 0, None
    for _ in range(MOST_TRIALS):
        trials.append(await attempt(concurrency))
        if NEAR_MISS <= (trials[-1].figures.frames or 0) < ENOUGH:
            trials.append(await attempt(concurrency))
        figures = trials[-1].figures
        if figures.problem:
            unsound = concurrency
        elif figures.busy >= SATURATED:
            break
        else:
            sound = concurrency
        if unsound is None:
            concurrency = min(2 * sound, max(sound + 1, round(sound / figures.busy)))
        elif unsound - sound > 1:
            concurrency = (sound + unsound) // 2 if sound else unsound * 3 // 4
        else:
            break
    return trials


def best(trials: list[Trial]) -> Trial:
    """A contender that is never sound still counts, at its lowest concurrency."""
    if sound := [trial for trial in trials if not trial.figures.problem]:
        return max(sound, key=lambda trial: trial.figures.clips_per_minute)
    return min(trials, key=lambda trial: trial.figures.concurrency)
