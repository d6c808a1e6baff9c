"""Changing rosters and absences."""

from datetime import date

from django.db import transaction

from core.clock import DAY
from fleet.models import Hours, Roster, Worker


@transaction.atomic
def save_roster(roster: Roster, week: list[Hours]) -> None:
    """It takes the place of the same owner's roster for the very same days, which could never apply again."""
    same = {field: getattr(roster, field) for field in ("crew", "worker", "first_day", "last_day", "absent")}
    Roster.objects.filter(**same).exclude(pk=roster.pk).delete()
    roster.save()
    roster.hours.all().delete()
    for hours in week:
        hours.roster = roster
    Hours.objects.bulk_create(week)


def mark_absent(worker: Worker, day: date) -> None:
    if not worker.rosters.filter(absent=True).on(day).exists():
        Roster.objects.create(worker=worker, first_day=day, last_day=day, absent=True)


@transaction.atomic
def mark_present(worker: Worker, day: date) -> None:
    """The other days of a longer absence stay."""
    for absence in worker.rosters.filter(absent=True).on(day):
        for first, last in (absence.first_day, day - DAY), (day + DAY, absence.last_day):
            if first <= (last or date.max):
                Roster.objects.create(worker=worker, first_day=first, last_day=last, absent=True)
        absence.delete()
