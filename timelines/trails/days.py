"""Days for positions from before a worker was enrolled.

Such a date has a day only once it has samples. Without one, its shift would not exist, and positions that lie in it
would be hidden and then deleted.
"""

from datetime import datetime

from django.db.models import QuerySet

from core import prepared
from core.clock import DAY
from fleet.models import Assignment
from fleet.plans import plan_between
from timelines.models import Day


def add_days_for_positions(device_id: int, start: datetime, end: datetime) -> None:
    """Give the device's wearers a day for each rostered shift in this time."""
    for assignment in _worn_before_enrolment(device_id, start, end):
        first = max(start, assignment.start)
        last = min(end, assignment.end or end)
        Day.objects.add(
            Day(worker=assignment.worker, date=plan.date, crew_id=plan.crew_id, end=plan.end)
            for plan in plan_between(assignment.worker, first, last)
            if any(shift.start < last and shift.end > first for shift in plan.shifts)
        )


@prepared.select
def _worn_before_enrolment(device_id: int, start: datetime, end: datetime) -> QuerySet[Assignment]:
    # A night shift that began on the eve of the enrolment lasts into its day.
    worn = Assignment.objects.filter(device=device_id, worker__enrolled__gt=start - DAY).during(start, end)
    return worn.select_related("worker__site")
