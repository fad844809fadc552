"""Rate, CPU and memory in the steady state of a contender that is kept busy."""

import asyncio
import contextlib
import os
import time
from collections.abc import Iterable
from statistics import fmean

import psutil

CORES = len(os.sched_getaffinity(0))
# Reading PSS walks every page table, which takes CPU from the contender.
MEMORY_EVERY_SECONDS = 3


def family(pids: Iterable[int]) -> set[psutil.Process]:
    """Those processes and their descendants."""
    found: set[psutil.Process] = set()
    for pid in pids:
        with contextlib.suppress(psutil.Error):
            process = psutil.Process(pid)
            found |= {process, *process.children(recursive=True)}
    return found


def pss(processes: Iterable[psutil.Process]) -> int:
    total = 0
    for process in processes:
        with contextlib.suppress(psutil.Error):
            total += process.memory_full_info().pss
    return total


def busy_seconds() -> float:
    """Of the whole machine, so that no short-lived process and no kernel thread is missed."""
    times = psutil.cpu_times()
    return float(times.user + times.nice + times.system + times.irq + times.softirq)


class Meter:
    """The first round of clips only marks the start, and the load is kept up past the last that counts.

    Clips tend to finish in bursts of one round. Measuring from the mean of the first round to the mean
    of the last makes the rate independent of where in a burst the trial ends.
    """

    def __init__(self, concurrency: int, seconds: float, bystanders: Iterable[int]) -> None:
        self.enough = asyncio.Event()
        self.roots = [os.getpid()]
        """The contender's processes descend from these."""
        self.peak_bytes = 0
        self.browser_flags: list[str] = []
        self._round, self._seconds = concurrency, seconds
        self._bystanders = family(bystanders)
        self._times: list[float] = []
        self._cpu: list[float] = []
        self._sampling = 0.0

    def count(self) -> None:
        """A clip is finished, or has failed."""
        if self.enough.is_set():
            return
        self._times.append(time.monotonic())
        others = sum(sum(process.cpu_times()[:2]) for process in self._bystanders)
        self._cpu.append(busy_seconds() - others - self._sampling)
        if self.clips >= max(self._round, 2) and self._growth(self._times) >= self._seconds:
            self.enough.set()

    @property
    def clips(self) -> int:
        return len(self._times) - self._round

    @property
    def clips_per_minute(self) -> float:
        return 60 * self.clips / self._growth(self._times)

    @property
    def cpu_seconds(self) -> float:
        return self._growth(self._cpu) / self.clips

    async def watch_memory(self) -> None:
        while not self.enough.is_set():
            await asyncio.to_thread(self._sample)
            await asyncio.sleep(MEMORY_EVERY_SECONDS)

    def _growth(self, values: list[float]) -> float:
        return fmean(values[-self._round :]) - fmean(values[: self._round])

    def _sample(self) -> None:
        started = time.thread_time()
        processes = family(self.roots) - self._bystanders - {psutil.Process()}
        self.peak_bytes = max(self.peak_bytes, pss(processes))
        self.browser_flags = self.browser_flags or _browser_flags(processes)
        self._sampling += time.thread_time() - started


def _browser_flags(processes: Iterable[psutil.Process]) -> list[str]:
    for process in processes:
        with contextlib.suppress(psutil.Error):
            # Chromium rewrites its arguments as one string.
            line = " ".join(process.cmdline())
            if "--remote-debugging-" in line and "--type=" not in line:
                return [word for word in line.split() if word.startswith("--")]
    return []
