"""How long things are kept, and what a choice of periods would delete."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta, tzinfo

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Count, Exists, OuterRef, QuerySet, Sum
from django.utils import timezone

from core.clock import DAY, EPOCH, midnight, to_second
from fleet.models import AuditEntry
from rights import holds
from rights.models import Dispute, Retention
from timelines.models import Block, Day, Shift
from timelines.models.alerts import Alert
from timelines.models.corrections import Correction
from training.models import Label
from uploads.models import Upload


def is_chosen() -> bool:
    """Keeping for ever is a choice too."""
    return Retention.objects.exists()


def results_begin(zone: tzinfo) -> datetime:
    gone_before = Retention.objects.values_list("results_gone_before", flat=True).first()
    return midnight(gone_before, zone) if gone_before else EPOCH


@transaction.atomic
def choose(admin: User, samples_days: int | None, results_days: int | None) -> None:
    Retention.objects.update_or_create(pk=1, defaults={"samples_days": samples_days, "results_days": results_days})
    samples, results = (f"{days} days" if days else "for ever" for days in (samples_days, results_days))
    AuditEntry.record(admin, AuditEntry.Action.RETAIN, f"samples: {samples}; results: {results}")


class Expired:
    """The rows that are past their period now. Nothing goes early, in any time zone."""

    def __init__(self, periods: Retention) -> None:
        now = timezone.now()
        self.samples_until = now - timedelta(periods.samples_days) if periods.samples_days else None
        past = now.date() - timedelta(periods.results_days) - DAY if periods.results_days else None
        self.first_date: date | None = max(filter(None, [past, periods.results_gone_before]), default=None)
        # The first day that is kept may begin this early, and must find its blocks if it is summarised again.
        self.results_until: datetime | None = midnight(self.first_date - DAY, UTC) if self.first_date else None

    def uploads(self) -> QuerySet[Upload]:
        """A packed day goes at once. Samples with a wrong clock still wait; for others that do, see `holds`."""
        if not self.samples_until:
            return Upload.objects.none()
        whole_days = midnight(self.samples_until.date(), UTC)
        return Upload.objects.filter(end__lte=self.samples_until, start__lt=whole_days, bad_clock=False)

    def days(self) -> QuerySet[Day]:
        if not self.first_date:
            return Day.objects.none()
        return Day.objects.filter(date__lt=self.first_date).exclude(pk__in=holds.open_disputes().values("day"))

    def blocks(self) -> QuerySet[Block]:
        if not self.results_until:
            return Block.objects.none()
        return Block.objects.filter(start__lt=to_second(self.results_until), due=None, tries=0)

    def corrections(self) -> QuerySet[Correction]:
        if not self.results_until:
            return Correction.objects.none()
        disputed = holds.open_disputes().filter(
            day__worker=OuterRef("worker"),
            day__end__gt=OuterRef("start"),
            day__end__lt=OuterRef("end") + holds.LONGEST_DAY,
        )
        return Correction.with_withdrawn.filter(~Exists(disputed), end__lte=self.results_until)

    def alerts(self) -> QuerySet[Alert]:
        return Alert.objects.filter(closed__lte=self.results_until) if self.results_until else Alert.objects.none()

    def labels(self) -> QuerySet[Label]:
        """While either the samples or the results are there, a label still means something."""
        if not self.samples_until or not self.results_until:
            return Label.objects.none()
        return Label.objects.filter(end__lte=min(midnight(self.samples_until.date(), UTC), self.results_until))


@dataclass
class Preview:
    expired: Expired
    uploads: int
    sample_bytes: int
    held_uploads: int
    shifts: int
    corrections: int
    disputes: int
    labels: int
    idle_labels: int  # they stay, with no samples left to teach from
    idle_corrections: int


def preview(samples_days: int | None, results_days: int | None) -> Preview:
    expired = Expired(Retention(samples_days=samples_days, results_days=results_days))
    old = expired.uploads().aggregate(count=Count("pk"), size=Sum("size", default=0))
    held = [
        size
        for device_id in holds.devices(expired.samples_until)
        for size in holds.uploads(device_id, expired.uploads(), expired.samples_until).values()
    ]
    bare = midnight(expired.samples_until.date(), UTC) if expired.samples_until else EPOCH
    return Preview(
        expired=expired,
        uploads=old["count"] - len(held),
        sample_bytes=old["size"] - sum(held),
        held_uploads=len(held),
        shifts=Shift.objects.filter(day__in=expired.days()).count(),
        corrections=expired.corrections().count(),
        disputes=Dispute.objects.filter(day__in=expired.days()).count(),
        labels=expired.labels().count(),
        idle_labels=Label.objects.filter(end__lte=bare).exclude(pk__in=expired.labels()).count(),
        idle_corrections=Correction.objects.filter(end__lte=bare).exclude(pk__in=expired.corrections()).count(),
    )
