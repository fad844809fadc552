"""The whole farm's gauges. Every server reports the same, so take their `max`, not their sum."""

from collections.abc import Iterator

from prometheus_client import CollectorRegistry
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from farm.errors import UnavailableError
from farm.operations.direct import Direct


def registry(operations: Direct) -> CollectorRegistry:
    gauges = CollectorRegistry()
    gauges.register(_Load(operations))
    return gauges


class _Load(Collector):
    def __init__(self, operations: Direct) -> None:
        self._operations = operations

    def collect(self) -> Iterator[GaugeMetricFamily]:
        try:
            load = self._operations.load()
        except UnavailableError:
            load = None
        yield GaugeMetricFamily("farm_redis_up", "Whether the server can use Redis.", load is not None)
        if load:
            yield GaugeMetricFamily("farm_queue_depth", "Jobs that wait for a slot.", load.queued)
            yield GaugeMetricFamily("farm_running_jobs", "Jobs that a slot holds.", load.running)
            yield GaugeMetricFamily(
                "farm_oldest_job_age_seconds", "The age of the oldest unfinished job.", load.oldest_seconds
            )
            yield GaugeMetricFamily("farm_live_workers", "Workers that are alive.", load.workers)
            yield GaugeMetricFamily("farm_live_slots", "The slots of those workers.", load.slots)
