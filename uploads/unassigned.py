"""Samples that are nobody's, because their watch had no assignment at the time."""

from datetime import UTC, datetime
from typing import NamedTuple

from django.db.models import F, Max, Min, OuterRef, Q, Subquery, Value
from django.db.models.functions import Coalesce

from fleet.models import Assignment, Device
from uploads.models import Upload

NEVER = datetime(9999, 1, 1, tzinfo=UTC)


class Gap(NamedTuple):
    """A time in which a device had samples but no worker. Either end may be open."""

    device_id: int
    after: datetime | None
    before: datetime | None

    def recorded(self) -> tuple[datetime, datetime]:
        """From the first sample in the gap to the last."""
        uploads = Upload.objects.filter(device=self.device_id, bad_clock=False)
        if self.after:
            uploads = uploads.filter(end__gt=self.after)
        if self.before:
            uploads = uploads.filter(start__lt=self.before)
        span = uploads.aggregate(first=Min("start"), last=Max("end"))
        return max(span["first"], self.after or span["first"]), min(span["last"], self.before or span["last"])


def gaps() -> list[Gap]:
    """All gaps: those before a device's first assignment, then those after one that ended.

    It looks up one upload for each device and each ended assignment, so the number of uploads does not matter.
    """
    upload_starts = Upload.objects.filter(bad_clock=False).order_by("end").values("start")
    assignment_starts = Assignment.objects.order_by("start").values("start")
    # `before` is when the next assignment begins, and `sample` when the first upload since the last one does.
    has_samples = Q(sample__lt=Coalesce("before", Value(NEVER)))  # names each subquery once, so it runs once

    devices = Device.objects.annotate(
        before=Subquery(assignment_starts.filter(device=OuterRef("pk"))[:1]),
        sample=Subquery(upload_starts.filter(device=OuterRef("pk"))[:1]),
    )
    before_first = devices.filter(has_samples).order_by("-pk").values_list("pk", "before")

    ended = Assignment.objects.exclude(end=None).annotate(
        before=Subquery(assignment_starts.filter(device=OuterRef("device"), start__gte=OuterRef("end"))[:1]),
        sample=Subquery(upload_starts.filter(device=OuterRef("device"), end__gt=OuterRef("end"))[:1]),
    )
    not_handed_straight_on = Q(before=None) | Q(before__gt=F("end"))
    after_end = (
        ended.filter(has_samples, not_handed_straight_on).order_by("-end").values_list("device", "end", "before")
    )
    return [*(Gap(pk, None, before) for pk, before in before_first), *(Gap(*row) for row in after_end)]
