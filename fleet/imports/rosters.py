"""Rows of working hours. Those of one crew or worker with the same dates make one roster."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import date

from django.utils.translation import gettext as _

from core.errors import Refusal
from fleet.imports import cells
from fleet.imports.changes import Changes
from fleet.imports.known import Known
from fleet.imports.table import Row, Table
from fleet.models import Crew, Hours, Roster, Worker
from fleet.models.periods import Dated
from fleet.models.rosters import refuse_overlaps
from fleet.plans import in_force

Owner = tuple[int | None, int | None]  # the ids of a crew and of a worker


def plan_rosters(table: Table, known: Known, changes: Changes) -> None:
    weeks: dict[tuple[Owner, date, date | None], tuple[Roster, list[Hours], bool]] = {}
    for number, row in table.rows:
        with changes.row(number):
            roster = _roster(row, known, changes)
            place = _owner(roster), roster.first_day, roster.last_day
            week = weeks.setdefault(place, (roster, [], bool(row.get("from"))))[1]
            if row["start"] or row["end"]:
                refuse_overlaps([*week, hours := _hours(row)])
                week.append(hours)
            elif not (row.get("weekdays") or roster.last_day):
                raise Refusal(_("Give a start and an end or, for days off, the dates from and until."))
    stored = defaultdict(list)
    for roster in Roster.objects.filter(absent=False).prefetch_related("hours"):
        stored[_owner(roster)].append(roster)
    changed_crews: dict[int, date] = {}
    for roster, week, dated in weeks.values():
        if _replace(roster, week, dated, stored[_owner(roster)], changes):
            changes.touch(roster.worker_id, roster.first_day)
            if crew_id := roster.crew_id:
                changed_crews[crew_id] = min(roster.first_day, changed_crews.get(crew_id, date.max))
    for worker_id, memberships in known.memberships.items() if changed_crews else []:
        for stay in memberships:
            if (first := changed_crews.get(stay.crew_id)) and first <= (stay.last_day or date.max):
                changes.touch(worker_id, max(first, stay.first_day))


def _roster(row: Row, known: Known, changes: Changes) -> Roster:
    owner: Worker | Crew | None = known.worker(row["staff number"]) if row.get("staff number") else known.crew(row)
    if not owner:
        raise Refusal(_("There is no crew “%(name)s”. Add it first.") % {"name": row["crew"]})
    roster = Roster(worker=owner) if isinstance(owner, Worker) else Roster(crew=owner)
    roster.first_day = cells.day(row["from"]) if row.get("from") else owner.site.date_of(changes.now)
    roster.last_day = cells.day(row["until"]) if row.get("until") else None
    Dated.clean(roster)
    return roster


def _hours(row: Row) -> Hours:
    pause = [cells.clock(row[name]) if row.get(name) else None for name in ("break from", "break until")]
    hours = Hours(weekdays=cells.weekdays(row.get("weekdays", "")), break_start=pause[0], break_end=pause[1])
    hours.start, hours.end = cells.clock(row["start"]), cells.clock(row["end"])
    hours.clean()
    return hours


def _replace(new: Roster, week: list[Hours], dated: bool, stored: list[Roster], changes: Changes) -> bool:
    """False if the roster is there already. Without a date, that means: in force until the same last day."""
    twins = [old for old in stored if (old.first_day, old.last_day) == (new.first_day, new.last_day)]
    alike = twins if dated else [old for old in stored if old.last_day == new.last_day]
    current = in_force(alike, new.crew_id, new.first_day)
    if current and _by_day(current.hours.all()) == _by_day(week):
        return False
    changes.removed[Roster] += [old.pk for old in twins]
    changes.removed[Hours] += [hours.pk for old in twins for hours in old.hours.all()]
    changes.save(new)
    for hours in week:
        hours.roster = new
        changes.save(hours)
    return True


def _by_day(week: Iterable[Hours]) -> set[tuple[object, ...]]:
    return {(day, row.start, row.end, row.break_start, row.break_end) for row in week for day in row.weekdays}


def _owner(roster: Roster) -> Owner:
    return roster.crew_id, roster.worker_id
