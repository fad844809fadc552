"""Prometheus metrics. Each process counts into a file of its own, and a scrape adds them up."""

import os
from pathlib import Path
from typing import Any, get_args

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    generate_latest,
    multiprocess,
    values,
)

from farm.model.recording import FARM_FAULTS, ErrorCode
from farm.model.result import JobResult
from farm.model.verdict import Verdict

_SECONDS = (0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120, 300, 900, 3600)
# prometheus-client has no annotations here.
_multiprocess: Any = multiprocess
_values: Any = values


def share_through(folder: Path) -> None:
    """Call it before any fork."""
    os.environ["PROMETHEUS_MULTIPROC_DIR"] = str(folder)
    _values.ValueClass = _values.MultiProcessValue()


def forget(pid: str) -> None:
    _multiprocess.mark_process_dead(pid)


def scrape() -> bytes:
    registry = CollectorRegistry()
    _multiprocess.MultiProcessCollector(registry)
    return generate_latest(registry)


class Metrics:
    """No label is a URL or an id."""

    def __init__(self) -> None:
        def counter(name: str, meaning: str, *labels: str) -> Counter:
            return Counter(f"farm_{name}", meaning, labels, registry=None)

        def gauge(name: str, meaning: str) -> Gauge:
            return Gauge(f"farm_{name}", meaning, registry=None, multiprocess_mode="livesum")

        def seconds(name: str, meaning: str, *labels: str) -> Histogram:
            return Histogram(f"farm_{name}_seconds", meaning, labels, registry=None, buckets=_SECONDS)

        self.jobs = counter("jobs", "Jobs that ended on this worker.", "outcome", "code")
        self.verdicts = counter("verdicts", "Verdicts given.", "verdict")
        self.retries = counter("retries", "Jobs queued again after a fault of the farm.", "code")
        self.messages_replaced = counter("messages_replaced", "Queue messages that had vanished.")
        self.frames = counter("frames", "The length of clips, in frames.")
        self.frames_lost = counter("frames_lost", "Frames that a page drew and its clip lacks.")
        self.browser_restarts = counter("browser_restarts", "Browser launches after each slot's first.")
        self.uploaded_bytes = counter("uploaded_bytes", "Bytes of recordings written to the store.")
        self.slots = gauge("slots", "Slots that have started.")
        self.busy_slots = gauge("busy_slots", "Slots that hold a job.")
        self.queue_wait = seconds("queue_wait", "From being queued to a job's first attempt.")
        self.job_seconds = seconds("job", "From claim to commit.")
        self.stage_seconds = seconds("stage", "Time of an attempt, by stage.", "stage")
        # A rate needs a series that exists before the first event.
        self.jobs.labels("succeeded", "none")
        for code in get_args(ErrorCode):
            self.jobs.labels("cancelled" if code == "cancelled" else "failed", code)
        for code in FARM_FAULTS:
            self.retries.labels(code)
        for verdict in get_args(Verdict):
            self.verdicts.labels(verdict)

    def ended(self, result: JobResult, seconds: float) -> None:
        self.jobs.labels(result.state, result.error.code if result.error else "none").inc()
        if result.verdict:
            self.verdicts.labels(result.verdict).inc()
        self.frames.inc(sum(round((each.duration_seconds or 0) * (each.fps or 0)) for each in result.media))
        self.frames_lost.inc(result.frames_lost)
        self.job_seconds.observe(seconds)
        for stage, spent in result.stage_seconds.items():
            self.stage_seconds.labels(stage).observe(spent)
