"""Samples that are nobody's, because their watch had no assignment at the time."""

from datetime import datetime
from typing import NamedTuple

from django.db.models import F, Max, Min, OuterRef, Q, Subquery

from fleet.models import Assignment, Device
from uploads.models import Upload


class Gap(NamedTuple):
    """A time in which a device had samples but no worker. Either end may be open."""

    device_id: int
    after: datetime | None
    before: datetime | None

    def recorded(self) -> tuple[datetime, datetime]:
        uploads = Upload.objects.filter(device=self.device_id, bad_clock=False)
        uploads = uploads.filter(end__gt=self.after) if self.after else uploads
        uploads = uploads.filter(start__lt=self.before) if self.before else uploads
        span = uploads.aggregate(first=Min("start"), last=Max("end"))
        return max(span["first"], self.after or span["first"]), min(span["last"], self.before or span["last"])


def gaps() -> list[Gap]:
    """Asks once per device and once per ended assignment, so the number of uploads does not matter."""
    uploads = Upload.objects.filter(bad_clock=False).order_by("end").values("start")
    starts = Assignment.objects.order_by("start").values("start")
    in_gap = Q(sample__isnull=False, before=None) | Q(sample__lt=F("before"))
    never_assigned = Device.objects.annotate(
        before=Subquery(starts.filter(device=OuterRef("pk"))[:1]),
        sample=Subquery(uploads.filter(device=OuterRef("pk"))[:1]),
    )
    handed_back = Assignment.objects.exclude(end=None).annotate(
        before=Subquery(starts.filter(device=OuterRef("device"), start__gte=OuterRef("end"))[:1]),
        sample=Subquery(uploads.filter(device=OuterRef("device"), end__gt=OuterRef("end"))[:1]),
    )
    later = handed_back.filter(in_gap, Q(before=None) | Q(before__gt=F("end"))).order_by("-end")
    first = never_assigned.filter(in_gap).order_by("-pk").values_list("pk", "before")
    return [Gap(pk, None, before) for pk, before in first] + [
        Gap(*row) for row in later.values_list("device", "end", "before")
    ]
