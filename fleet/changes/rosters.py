"""Changes to hours, days off, absences and marks of presence."""

from datetime import date
from itertools import islice

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from core.clock import DAY, dates
from core.errors import Refusal
from fleet.changes.change import Change
from fleet.changes.draft import refuse_invalid
from fleet.models import Crew, Hours, Presence, Retraction, Roster, Worker
from fleet.models.rosters import refuse_overlaps, shifts_by_weekday


def set_roster(
    change: Change,
    owner: Crew | Worker,
    first_day: date,
    last_day: date | None,
    week: list[Hours],
    correcting: Roster | None = None,
) -> Roster:
    """Give a crew or a worker these hours or, with an empty week, days off.

    It takes the place of their roster for the very same days, which could never apply again.
    """
    _refuse_dates(first_day, last_day)
    _refuse_week(week, first_day, last_day)
    owner = change.current(owner)
    roster = change.current(correcting) if correcting else None
    for other in change.of(Roster, owner):
        if other is not roster and not other.absent and (other.first_day, other.last_day) == (first_day, last_day):
            if roster is None:
                roster = other
            else:
                change.remove(other)
    if roster is None:
        roster = Roster(worker=owner) if isinstance(owner, Worker) else Roster(crew=owner)
        change.add(roster)
    change.update(roster, first_day=first_day, last_day=last_day, absent=False, reason="")
    if shifts_by_weekday(roster.week) != shifts_by_weekday(week):
        change.update(roster, week=week)
    return roster


def mark_absent(
    change: Change, worker: Worker, first_day: date, last_day: date, reason: str = "", correcting: Roster | None = None
) -> Roster:
    """The worker is absent on these days. Other absences give way, unless one already says as much."""
    _refuse_dates(first_day, last_day)
    refuse_invalid(Roster, reason=reason)
    worker = change.current(worker)
    absence = change.current(correcting) if correcting else None
    for other in _absences(change, worker, first_day, last_day) if absence is None else []:
        if other.covers(first_day) and other.covers(last_day) and reason in ("", other.reason):
            return other
        if (other.first_day, other.last_day) == (first_day, last_day):
            absence = other
    _cut_absences(change, worker, first_day, last_day, keep=absence)
    for presence in change.of(Presence, worker):
        if first_day <= presence.date <= last_day:
            change.remove(presence)
    if absence is None:
        return change.add(Roster(worker=worker, first_day=first_day, last_day=last_day, absent=True, reason=reason))
    if (absence.first_day, absence.last_day) != (first_day, last_day):
        _retract(change, absence)
    change.update(absence, first_day=first_day, last_day=last_day, absent=True, reason=reason, week=[])
    return absence


def delete_roster(change: Change, roster: Roster) -> None:
    """Delete hours, days off or an absence."""
    roster = change.current(roster)
    _retract(change, roster)
    change.remove(roster)


def end_absence(change: Change, worker: Worker, day: date) -> None:
    """The worker is not absent on that day. The other days of a longer absence stay."""
    _cut_absences(change, change.current(worker), day, day)


def mark_present(change: Change, worker: Worker, day: date) -> None:
    """A supervisor has seen the worker at work. This also ends that day's absence."""
    refuse_invalid(Presence, date=day)
    worker = change.current(worker)
    if day > worker.site.date_of(change.now):
        raise Refusal(_("Nobody can be marked present on a day that has not begun."))
    end_absence(change, worker, day)
    if all(presence.date != day for presence in change.of(Presence, worker)):
        change.add(Presence(worker=worker, date=day))


def unmark_present(change: Change, worker: Worker, day: date) -> None:
    for presence in change.of(Presence, worker):
        if presence.date == day:
            change.remove(presence)


def falls_within(week: list[Hours], first_day: date, last_day: date | None) -> bool:
    """Whether any of the week's shifts starts on one of these days."""
    days = islice(dates(first_day, last_day or first_day + 6 * DAY), 7)
    return any(hours.starts_on(day) for day in days for hours in week)


def _absences(change: Change, worker: Worker, first_day: date, last_day: date) -> list[Roster]:
    return [row for row in change.of(Roster, worker) if row.absent and row.overlaps(first_day, last_day)]


def _retract(change: Change, roster: Roster) -> None:
    """Note the dates of an absence that is about to lose them, so that an old sheet cannot bring them back."""
    if roster.absent and roster.worker and roster.last_day:
        change.add(Retraction(worker=roster.worker, first_day=roster.first_day, last_day=roster.last_day))


def _cut_absences(change: Change, worker: Worker, first_day: date, last_day: date, keep: Roster | None = None) -> None:
    """Take these days out of the worker's absences."""
    for absence in _absences(change, worker, first_day, last_day):
        if absence is keep:
            continue
        _retract(change, absence)
        begins_earlier = absence.first_day < first_day
        ends_later = (absence.last_day or date.max) > last_day
        if begins_earlier and ends_later:
            rest = Roster(worker=worker, first_day=last_day + DAY, last_day=absence.last_day)
            change.update(change.add(rest), absent=True, reason=absence.reason)
        if begins_earlier:
            change.update(absence, last_day=first_day - DAY)
        elif ends_later:
            change.update(absence, first_day=last_day + DAY)
        else:
            change.remove(absence)


def _refuse_dates(first_day: date, last_day: date | None) -> None:
    refuse_invalid(Roster, first_day=first_day, last_day=last_day)
    if last_day and last_day < first_day:
        raise Refusal(_("The last day is before the first."))


def _refuse_week(week: list[Hours], first_day: date, last_day: date | None) -> None:
    try:
        for hours in week:
            hours.clean()
        refuse_overlaps(week)
    except ValidationError as error:
        raise Refusal(" ".join(error.messages)) from None
    if week and not falls_within(week, first_day, last_day):
        raise Refusal(_("None of these weekdays falls within the dates, so they would all be days off."))
