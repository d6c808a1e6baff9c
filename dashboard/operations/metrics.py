"""Read from the database at each scrape, so any web process gives the same answer."""

from collections.abc import Iterator, Mapping
from math import inf

from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from core.models import Loss
from dashboard.operations import status
from dashboard.operations.disk import disk


class SiteMetrics(Collector):
    def collect(self) -> Iterator[GaugeMetricFamily]:
        backlog = {row.priority.name.lower(): row for row in status.backlog()}
        for field, name, meaning in [
            ("blocks", "backlog_blocks", "Blocks that wait to be recognised"),
            ("days", "backlog_days", "Workers' days that wait to be summarised"),
            ("age_s", "backlog_age_seconds", "How long the oldest waiting job has been due"),
        ]:
            yield _gauge(name, meaning, "priority", {key: getattr(row, field) for key, row in backlog.items()})
        failing = status.failing_counts()
        yield _gauge("jobs_failing", "Jobs whose last try failed, and that will be tried again", "kind", failing)
        yield _gauge("jobs_set_aside", "Jobs that failed every try", "kind", status.set_aside_counts())
        yield GaugeMetricFamily(
            "broomline_lost_files", "Stored files that are missing or damaged", Loss.objects.count()
        )
        alive = {part.name: part.alive for part in status.parts()}
        yield _gauge("alive", "Whether this part of the site was heard from in the last minute", "part", alive)
        space = disk()
        yield GaugeMetricFamily("broomline_disk_free_bytes", "Free space on the data folder's disk", space.free)
        days_left = inf if space.days_left is None else space.days_left
        yield GaugeMetricFamily("broomline_disk_days_left", "Days until it is full at the present pace", days_left)


def _gauge(name: str, meaning: str, label: str, values: Mapping[str, float]) -> GaugeMetricFamily:
    gauge = GaugeMetricFamily(f"broomline_{name}", meaning, labels=[label])
    for key, value in values.items():
        gauge.add_metric([key], value)
    return gauge
