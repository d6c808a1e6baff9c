"""Reading the log. Pages are cut by time, never counted or offset, so that they stay quick with millions of entries."""

from collections.abc import Iterator, Sequence

from django.db.models import QuerySet

from core.clock import DAY, EPOCH, midnight
from fleet.models import AuditEntry, Worker

PAGE = 50
Sources = Sequence[QuerySet[AuditEntry]]


def everything() -> QuerySet[AuditEntry]:
    """One entry for each thing that was done."""
    return AuditEntry.objects.filter(crew_count__isnull=False)


def about(worker: Worker) -> list[QuerySet[AuditEntry]]:
    """Entries that name the worker, or their crew while they were in it. Apart, each can be read off one index."""
    zone, sources = worker.site.zone, [AuditEntry.objects.filter(worker=worker)]
    for membership in worker.memberships.all():
        since = midnight(max(membership.first_day, EPOCH.date()), zone)
        crew = AuditEntry.objects.filter(crew=membership.crew_id, worker=None, at__gte=since)
        if membership.last_day and membership.last_day < worker.site.today():
            crew = crew.filter(at__lt=midnight(membership.last_day + DAY, zone))
        sources.append(crew)
    return sources


def by_others(worker: Worker) -> list[QuerySet[AuditEntry]]:
    return [source.exclude(user=worker.user_id) if worker.user_id else source for source in about(worker)]


def page_after(sources: Sources, last: AuditEntry | None = None, size: int = PAGE) -> list[AuditEntry]:
    """The newest entries that are older than `last`."""
    found: set[AuditEntry] = set()
    for source in sources:
        older = source.filter(at__lte=last.at).exclude(at=last.at, pk__gte=last.pk) if last else source
        found.update(older.order_by("-at", "-pk")[:size])
    return sorted(found, key=lambda entry: (entry.at, entry.pk), reverse=True)[:size]


def read_all(sources: Sources) -> Iterator[AuditEntry]:
    last = None
    while page := page_after(sources, last, 1000):
        yield from page
        last = page[-1]
