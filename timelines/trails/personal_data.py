"""Trails are declared here, and not with their model, because a download must leave out what lies off shift."""

from collections.abc import Iterator
from datetime import UTC, datetime
from math import isnan
from typing import Any

from django.db.models import Max, Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from core.clock import DAY, from_second, midnight
from core.personal_data import BATCH, Expiry, Sheet, Subject, WatchTable, WatchTime, declare
from fleet.models import Device
from timelines.trails.reading import worker_positions
from uploads import positions
from uploads.models import Trail
from uploads.personal_data import TRAILS

COLLECTED = _(
    "Where your watch or tracker was. Positions outside your shift or in a planned break are shown to nobody, "
    "and are deleted after two days."
)
NOT_COLLECTED = _("This site does not collect positions.")
NO_LONGER_COLLECTED = _("This site no longer collects positions. Those of earlier shifts are kept until they expire.")


@declare(Trail)
class TrailRecords(WatchTable):
    title = _("Positions")
    size_column = "size"
    periods = [TRAILS]
    dated_by = "end"

    @property
    def description(self) -> str:  # type: ignore[override]
        if positions.collected():
            return str(COLLECTED)
        return str(NO_LONGER_COLLECTED if Trail.objects.exists() else NOT_COLLECTED)

    def rows_in(self, time: WatchTime) -> QuerySet[Any]:
        return Trail.objects.filter(device=time.device_id).during(time.start, time.end)

    def last_moment(self, device_id: int) -> datetime | None:
        ahead = Trail.objects.filter(device=device_id, end__gt=timezone.now())
        last: datetime | None = ahead.aggregate(last=Max("end"))["last"]
        return last

    def erase_time(self, time: WatchTime) -> None:
        positions.cut(*time)

    def sheets(self, subject: Subject) -> Iterator[tuple[str, Sheet]]:
        yield "positions", self._sheet(subject)

    def _sheet(self, subject: Subject) -> Sheet:
        yield "time", "lat", "lon", "accuracy_m"
        for day in sorted({start.date() for start in self.rows_of(subject).values_list("start", flat=True)}):
            start = midnight(day, UTC)
            for time, lat, lon, accuracy_m in worker_positions(subject.worker_id, start, start + DAY).tolist():
                yield from_second(time), lat, lon, "" if isnan(accuracy_m) else round(accuracy_m, 1)

    def older_than(self, cutoff: datetime) -> QuerySet[Any]:
        """Positions that came late stay until their day is packed, so that streets can be worked out from them."""
        # Naming the devices lets the database use the index on device and end.
        old = Trail.objects.filter(device__in=Device.objects.all(), end__lte=cutoff)
        return old.filter(~Q(file="") | Q(received__lte=cutoff))

    def expire(self, expiry: Expiry) -> Iterator[None]:
        expired = self.expired(expiry).defer("data")
        while rows := list(expired.all()[:BATCH]):
            positions.expire(rows)
            yield
