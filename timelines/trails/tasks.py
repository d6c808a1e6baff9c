"""Two days after positions arrive, those outside a shift are deleted and the rest are packed."""

from datetime import UTC

from django.utils.translation import gettext as _

from core.background import task
from core.clock import DAY, midnight
from core.errors import Outage
from core.jobs import work_through
from fleet.models import Assignment
from timelines.models import Day
from timelines.trails.reading import Span, on_shift
from uploads import positions
from uploads.models import TrailDay

TURN_S = 10


@task("chores", every_s=30)
def pack_trails() -> None:
    positions.forget_misdated()
    work_through(TrailDay.objects.all(), _pack, seconds=TURN_S)


def _pack(job: TrailDay) -> None:
    start = midnight(job.date, UTC)
    end = start + DAY
    kept: list[Span] = []
    for wearer in Assignment.objects.filter(device=job.device_id).during(start, end):
        days = Day.objects.filter(worker=wearer.worker_id, date__range=(job.date - 2 * DAY, job.date + DAY))
        if days.pending().filter(error="").exists():
            raise Outage(_("The shifts of that day are still being worked out."))
        kept += on_shift(wearer.worker_id, max(start, wearer.start), min(end, wearer.end or end))
    positions.pack_day(job, kept)
