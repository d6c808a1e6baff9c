"""Two days after positions arrive, those outside a shift are deleted and the rest are packed."""

from datetime import UTC

from django.utils.translation import gettext as _

from core.background import task
from core.clock import DAY, midnight
from core.errors import Outage
from core.jobs import work_through
from timelines.trails.reading import shifts_are_pending, worn_on_shift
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
    if shifts_are_pending(job.device_id, start, end):
        raise Outage(_("The shifts of that day are still being worked out."))
    positions.pack_day(job, worn_on_shift(job.device_id, start, end))
