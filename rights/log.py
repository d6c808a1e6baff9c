"""Reading the log. Pages are cut by time, never counted or offset, so that they stay quick with millions of entries."""

from collections.abc import Iterator, Sequence
from datetime import date, datetime, timedelta
from functools import reduce
from operator import or_

from django.db.models import Q, QuerySet

from core.clock import DAY, EPOCH, midnight
from fleet.models import AuditEntry, Membership, Worker
from fleet.plans import plan_days

PAGE_SIZE = 50
MOST_CONDITIONS = 100  # SQLite refuses 1,000 in a row, and a worker who is often borrowed has as many sources
Action = AuditEntry.Action
CHANGES_OF_CREW = (Action.MOVE, Action.LEAVE, Action.COVER, Action.UNDO)
LOGGED_WITHIN = timedelta(minutes=1)  # of the change itself

ONE_FOR_EACH_DEED = Q(crew_count__isnull=False)  # a look at many crews has an entry for each

# Querysets whose entries are read as one list. Each can be read off one index, which their union could not.
Sources = Sequence[QuerySet[AuditEntry]]


def everything() -> QuerySet[AuditEntry]:
    """One entry for each thing that was done."""
    return AuditEntry.objects.filter(ONE_FOR_EACH_DEED)


def about(worker: Worker) -> Sources:
    """The entries that name the worker, and those about a crew that showed the worker as one of it."""
    sources = [AuditEntry.objects.filter(worker=worker)]
    memberships = list(worker.memberships.all())
    day_ends = _ends_of_last_days(worker, memberships)
    for membership in memberships:
        of_crew = AuditEntry.objects.filter(crew=membership.crew_id, worker=None)
        # A look at certain dates shows whoever was in the crew on them, however much later it is.
        last_day = membership.last_day or date.max
        sources.append(
            of_crew.filter(first_day__isnull=False, first_day__lte=last_day, last_day__gte=membership.first_day)
        )
        # Any other look shows whoever is listed in the crew at that moment.
        joined = midnight(max(membership.first_day, EPOCH.date()), worker.site.zone)
        while_listed = of_crew.filter(at__gte=joined)
        if membership.last_day in day_ends:
            end = midnight(last_day + DAY, worker.site.zone)
            unlisted = _unlisted_at(membership, end)
            sources.append(while_listed.filter(first_day=None, at__lt=max(unlisted, day_ends[last_day])))
            # Until a move is entered, the dates from which it counts still show the worker in their former crew.
            sources.append(while_listed.filter(first_day__gt=last_day, at__gte=end, at__lt=unlisted))
        else:
            sources.append(while_listed.filter(first_day=None))
    return sources


def _ends_of_last_days(worker: Worker, memberships: list[Membership]) -> dict[date, datetime]:
    """When each past last day in a crew ended. The crew's pages list a member until their night shift is over."""
    today = worker.site.today()
    last_days = {row.last_day for row in memberships if row.last_day and row.last_day < today}
    plans = plan_days(worker, min(last_days), max(last_days), absences=False) if last_days else []
    return {plan.date: plan.end for plan in plans if plan.date in last_days}


def _unlisted_at(membership: Membership, end: datetime) -> datetime:
    """When the crew's pages stopped listing a member. A move is often entered after its first day has begun."""
    if membership.changed_at <= end:
        return end
    changes = AuditEntry.objects.filter(
        worker=membership.worker_id,
        action__in=CHANGES_OF_CREW,
        at__range=(end, membership.changed_at + LOGGED_WITHIN),
    )
    entered = changes.order_by("at").values_list("at", flat=True).last()
    return entered or end + DAY  # a move that the log lacks was most likely entered on its day


def by_others(worker: Worker) -> Sources:
    """As `about`, less what the worker did themselves."""
    if worker.user_id is None:
        return about(worker)
    return [source.exclude(user=worker.user_id) for source in about(worker)]


def as_filter(sources: Sources) -> Q:
    """A filter for the entries that are in any of the sources."""
    if len(sources) > MOST_CONDITIONS:
        sources = [AuditEntry.objects.filter(as_filter(half)) for half in (sources[::2], sources[1::2])]
    return reduce(or_, (Q(pk__in=source.values("pk")) for source in sources), Q(pk__in=[]))


def page_after(sources: Sources, last: AuditEntry | None = None, size: int = PAGE_SIZE) -> list[AuditEntry]:
    """The newest entries that are older than `last`."""
    found: set[AuditEntry] = set()
    for source in sources:
        older = source.filter(at__lte=last.at).exclude(at=last.at, pk__gte=last.pk) if last else source
        found.update(older.order_by("-at", "-pk")[:size])
    return sorted(found, key=lambda entry: (entry.at, entry.pk), reverse=True)[:size]


def read_all(sources: Sources) -> Iterator[AuditEntry]:
    """Every entry, the newest first."""
    last = None
    while page := page_after(sources, last, size=1000):
        yield from page
        last = page[-1]
