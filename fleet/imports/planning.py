"""A table's rows as a change to the fleet.

An office keeps its sheet and imports it again, long after the pages have moved people and swapped watches. So a row
that only repeats what once held is left alone, with a note, unless its date is later than all that is recorded.
What is only planned follows a row that gives it a new date. A row that merely leaves it out gets a note.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from datetime import date, datetime
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple, TypeVar

from django.contrib.auth.hashers import UNUSABLE_PASSWORD_PREFIX
from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db.models import Model
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from core import bulk
from core.clock import DAY
from core.errors import Refusal
from fleet import access, changes
from fleet.changes.draft import NAMED_BY, Row, Supervision, is_new, refuse_invalid
from fleet.changes.people import moves_of
from fleet.imports import cells
from fleet.imports.columns import DATE_COLUMNS
from fleet.imports.table import MAX_ROWS, Cells, SheetTable
from fleet.models import (
    Assignment,
    Cover,
    Crew,
    Device,
    Hours,
    LoginCode,
    Membership,
    Presence,
    Retraction,
    Revision,
    Roster,
    Site,
    Worker,
)
from fleet.models.names import folded
from fleet.models.rosters import refuse_overlaps, shifts_by_weekday
from fleet.plans import in_force

Named = TypeVar("Named", Worker, Device)
LISTED_IN: dict[type[Model], list[str]] = {Worker: ["staff number"], Device: ["watch", "tracker"]}
MOST_FOR_ONE = 400  # a year of days; each is compared with all the others

SAME_STAFF_NUMBER = gettext_noop("Row %(row)d has the same staff number.")
SAME_WATCH = gettext_noop("Row %(row)d has the same watch.")
SAME_TIME = gettext_noop("Row %(row)d has the same watch or worker for that time.")


@bulk.without_collecting_garbage()
def plan_import(table: SheetTable, user: User | None = None, *, renew: bool = False, codes: bool = True) -> "Import":
    """Reads the fleet, and writes nothing. A `user` can reach only what they manage.

    With `renew`, the only change is new secrets for the table's logins and watches that were never used.
    Without `codes`, new workers get none, since nobody would see them.
    """
    change = Import(table, user, codes)
    plan = _renew_secrets if renew else PLANNERS[table.kind]
    plan(change)
    change.errors.sort()
    return change


class Import(changes.Change):
    """A change that is planned row by row, and finds the fleet by the names that a file uses."""

    def __init__(self, table: SheetTable, user: User | None, gives_codes: bool) -> None:
        super().__init__(user)
        self.gives_codes = gives_codes
        self.table = table
        self.errors: list[tuple[int, str]] = []  # by row number
        self.sites = self.read(access.managed_sites(user) if user else Site.objects.all())
        self.logins = access.managed_logins(user) if user else User.objects.all()
        self._day_first = cells.day_comes_first(
            row[column] for _number, row in table.rows for column in DATE_COLUMNS if column in row
        )
        self._number = 0  # of the row in hand
        self._first_rows: dict[Hashable, int] = {}
        self._counts: Counter[int] = Counter()
        self._without_zeros: dict[type[Model], dict[str, list[Model]]] = {}

    def apply(self) -> None:
        if self.errors:
            raise Refusal(_("Nothing was imported, because some rows have errors."))
        super().apply()

    @contextmanager
    def row(self, number: int) -> Iterator[None]:
        """Turns a refusal within into that row's error, so that one preview shows them all."""
        self._number = number
        try:
            yield
        except Refusal as refusal:
            self.errors.append((number, str(refusal)))
        except ValidationError as error:
            self.errors.append((number, " ".join(error.messages)))

    def note(self, text: str) -> None:
        self.notes.append(_("Row %(row)d: %(text)s") % {"row": self._number, "text": text})

    def refuse_repeat(self, key: Hashable, message: str) -> None:
        """Refuse the row if an earlier one had this key. The message is not yet translated, and names that `row`."""
        first = self._first_rows.setdefault(key, self._number)
        if first != self._number:
            raise Refusal(_(message) % {"row": first})

    def count_for(self, owner: Model) -> None:
        """Refuse the row if too many came before it for this worker, crew or device."""
        self._counts[id(owner)] += 1
        if self._counts[id(owner)] > MOST_FOR_ONE:
            message = _("One file may have at most %(limit)d entries for “%(name)s”. Split it.")
            raise Refusal(message % {"limit": MOST_FOR_ONE, "name": owner})

    def day(self, row: Cells, column: str) -> date | None:
        return cells.day(row[column], self._day_first) if row.get(column) else None

    def moment(self, row: Cells, column: str, site: Site) -> datetime | None:
        if not row.get(column):
            return None
        return cells.moment(row[column], site.zone, self._day_first, end=column == "until")

    def read_listed(self, owner: type[Named], *tables: type[Model]) -> None:
        """Read the workers or devices that the rows may mean, and their rows of these tables, in a query for each."""
        typed = {
            _without_zeros(row[column])
            for _number, row in self.table.rows
            for column in LISTED_IN[owner]
            if column in row
        }
        owners = self.all_named(owner, [name for name in self.names(owner) if name.lstrip("0") in typed])
        self._without_zeros[owner] = defaultdict(list)
        for row in owners:
            self._without_zeros[owner][_without_zeros(getattr(row, NAMED_BY[owner]))].append(row)
        for model in tables:
            self.preload(model, owners)
        if Assignment in tables:  # a hand-over also ends an assignment of whatever they had
            held = [row for listed in owners for row in self.of(Assignment, listed) if row.end is None]
            self.preload(Assignment, [row.device if owner is Worker else row.worker for row in held])

    def find(self, model: type[Named], name: str) -> Named | None:
        """The worker with this staff number, or the device with this serial number."""
        found = _meant_by(name, self.named(model, name))
        return self.managed(found) if found else None

    def alike(self, model: type[Named], name: str) -> list[Named]:
        """Those whose number differs only in leading zeros, which a spreadsheet may have dropped."""
        return [row for row in self._without_zeros[model][_without_zeros(name)] if isinstance(row, model)]

    def managed(self, row: Named) -> Named:
        if isinstance(row, Worker):
            allowed = row.site in self.sites
        else:
            allowed = is_new(row) or self.user is None or row.pk in self._managed_devices
        if not allowed:
            raise Refusal(_("That worker or watch belongs to a site that you do not manage."))
        return row

    @cached_property
    def _managed_devices(self) -> set[int]:
        assert self.user
        return set(access.managed_devices(self.user).values_list("pk", flat=True))

    def worker(self, row: Cells) -> Worker:
        number = cells.name(row["staff number"], "staff number")
        if worker := self.find(Worker, number):
            return worker
        if len(alike := self.alike(Worker, number)) == 1:
            return self.managed(alike[0])
        raise Refusal(_("No worker has the staff number “%(number)s”.") % {"number": number[: cells.LONGEST_QUOTE]})

    def site(self, row: Cells) -> Site:
        name = row.get("site", "")
        found = [site for site in self.sites if not name or folded(site.name) == folded(name)]
        if len(found) == 1:
            return found[0]
        if name and (site := _meant_by(name, found)):
            return site
        if name:
            raise Refusal(_("There is no site “%(name)s”. Add it first.") % {"name": name[: cells.LONGEST_QUOTE]})
        raise Refusal(_("Name the site in a column “site”.") if found else _("Add a site first."))

    def crew(self, row: Cells) -> Crew | None:
        name = cells.name(row.get("crew", ""), "crew")
        found = [crew for crew in self.named(Crew, name) if crew.site in self.sites]
        if len(found) == 1 and not row.get("site"):
            return found[0]
        if row.get("site") or len({crew.site for crew in found}) > 1:
            site = self.site(row)
            found = [crew for crew in found if crew.site is site]
        return _meant_by(name, found)

    def crew_or_new(self, row: Cells) -> Crew:
        crew = self.crew(row)
        if crew is None:
            return changes.add_crew(self, self.site(row), row["crew"])
        if is_new(crew) and len(row["crew"]) < len(crew.name):  # "Market" is meant, and not "Market."
            changes.rename_crew(self, crew, row["crew"])
        return crew

    def device_or_new(self, row: Cells, column: str, holder: str = "") -> Device:
        """The row's watch or tracker, which is enrolled if it is new."""
        serial = cells.name(row[column], column)
        is_tracker = column == "tracker"
        kind = cells.name(row["kind"], "kind") if row.get("kind") and not is_tracker else ""
        device = self.find(Device, serial)
        if device is None:
            for other in self.alike(Device, serial):
                if len(other.serial) > len(serial):
                    message = _("“%(serial)s” differs from the watch “%(other)s” only in its leading zeros.")
                    raise Refusal(message % {"serial": serial, "other": other.serial})
            device = changes.enrol_device(self, serial, kind, is_tracker=is_tracker)
            changes.give_key(self, device, holder)
        elif kind and kind != device.kind:
            changes.edit_device(self, device, kind=kind)
        return device

    def ever_retracted(self, worker: Worker, thing: Crew | Device, day: date | None) -> bool:
        """Whether a correction took this crew or device from the worker: from that day or, given None, from any."""
        retractions = [row for row in self.of(Retraction, worker) if thing in (row.crew, row.device)]
        return any(day in (None, row.first_day) for row in retractions)

    def once_planned_for(self, worker: Worker, day: date) -> bool:
        """Whether a move or a leaving was recorded for that day, and has been changed."""
        retractions = [row for row in self.of(Retraction, worker) if row.device is None and row.last_day is None]
        return any(row.first_day == day for row in retractions)

    def once_left_on(self, worker: Worker, day: date) -> bool:
        """Whether a leaving was recorded with that first day away, and has been changed."""
        return any(row.is_leaving and row.first_day == day for row in self.of(Retraction, worker))

    def once_absent(self, worker: Worker, first_day: date, last_day: date) -> bool:
        """Whether an absence had just these dates, and none has them now."""
        absences = [(row.first_day, row.last_day) for row in self.of(Roster, worker) if row.absent]
        retracted = [(row.first_day, row.last_day) for row in self.of(Retraction, worker)]
        return (first_day, last_day) in retracted and (first_day, last_day) not in absences


def _meant_by(name: str, found: list[Row]) -> Row | None:
    """The one of these rows that has the name. Release 0.1 let names differ only in case; those must be exact."""
    by_name = {getattr(row, NAMED_BY[type(row)]): row for row in found}
    if len(by_name) > 1 and name not in by_name:
        message = _("“%(name)s” could be any of these: %(names)s. Write it exactly.")
        raise Refusal(message % {"name": name, "names": ", ".join(sorted(by_name))})
    return by_name.get(name) or next(iter(found), None)


def _without_zeros(number: str) -> str:
    return folded(number).lstrip("0")


# Workers


def _plan_workers(change: Import) -> None:
    change.read_listed(Worker, Membership, Cover, Retraction, Assignment)
    change.read_listed(Device, Assignment)
    for number, row in change.table.rows:
        with change.row(number):
            _plan_worker(change, row)


def _plan_worker(change: Import, row: Cells) -> None:
    number = cells.name(cells.plain(row["staff number"]), "staff number")
    details = {"name": cells.name(row["name"], "name")}
    if row.get("phone"):
        details["phone"] = cells.name(cells.plain(row["phone"]), "phone")
    worker = _listed_worker(change, number, details["name"])
    known_as = worker.staff_number if worker and not is_new(worker) else folded(number)
    change.refuse_repeat(known_as, SAME_STAFF_NUMBER)

    last_day = change.day(row, "last day")
    known = worker or change.crew(row)
    site = known.site if known else change.site(row)
    today = site.date_of(change.now)
    has_left = last_day is not None and last_day < today
    if worker:
        changes.edit_worker(change, worker, **details)
        if not has_left:
            _plan_first_day(change, worker, row)
        if row.get("crew") and not has_left:
            _plan_move(change, worker, row)
    elif has_left:
        change.note(_("%(name)s has left already, and is not added.") % details)
        return
    else:
        first_day = change.day(row, "from") or change.day(row, "hired") or today
        worker = changes.enrol(change, number, crew=change.crew_or_new(row), first_day=first_day, **details)
        if worker.user and change.gives_codes:
            changes.give_code(change, worker.user, worker.name)
    if last_day:
        _plan_leaving(change, worker, last_day + DAY)
    if not is_new(worker) and not has_left:
        # Again, because the row may also have put off a move or a leaving that was in the way.
        if obstacle := _plan_first_day(change, worker, row):
            change.note(obstacle)
        _note_other_plans(change, worker, row, today)
    if any(membership.overlaps(today, None) for membership in change.of(Membership, worker)):
        for column in "watch", "tracker":
            if row.get(column):
                _plan_device(change, worker, row, column)


def _listed_worker(change: Import, number: str, name: str) -> Worker | None:
    """The stored worker whom the row means, if any."""
    if worker := change.find(Worker, number):
        return worker
    alike = change.alike(Worker, number)
    if same_name := [other for other in alike if other.name == name]:
        return change.managed(same_name[0])
    if alike:
        message = _("“%(number)s” differs from the staff number “%(other)s” only in its leading zeros.")
        raise Refusal(message % {"number": number, "other": alike[0].staff_number})
    return None


def _plan_first_day(change: Import, worker: Worker, row: Cells) -> str | None:
    """Let someone who has yet to start do so on the row's `hired`. If that is left undone, returns why."""
    if not row.get("hired") or not (moves := moves_of(change, worker)):
        return None
    hired = change.day(row, "hired")
    assert hired
    today = worker.site.date_of(change.now)
    first_day = min(moves)
    words = {"name": worker.name, "day": first_day}
    if first_day <= today:
        if hired <= today or hired in moves:
            return None
        return _("%(name)s started on %(day)s, so “hired” is not used. Correct it with “Move or leave”.") % words

    crew_from = change.day(row, "from") if row.get("crew") else None
    if crew_from and hired < first_day and change.crew(row) is moves[first_day]:
        return None  # as for a new worker, `from` is the first day
    wanted = min(hired, crew_from or hired)
    if wanted == first_day:
        return None
    if wanted < today:
        return _("%(name)s still starts on %(day)s, because “hired” is in the past. Give that date in “from”.") % words
    if change.once_planned_for(worker, wanted):
        return _date_was_changed(worker, first_day)
    if any(first_day < since <= wanted for since in moves):
        message = _("%(name)s still starts on %(day)s, because they move or leave by “hired”. Change that first.")
        return message % words
    changes.reschedule(change, worker, first_day, wanted)
    return None


def _date_was_changed(worker: Worker, planned_day: date) -> str:
    message = _(
        "The plan for %(name)s stays on %(day)s, because an earlier plan for the row's date was changed. "
        "To go back to that date, use “Move or leave”."
    )
    return message % {"name": worker.name, "day": planned_day}


def _plan_move(change: Import, worker: Worker, row: Cells) -> None:
    crew = change.crew_or_new(row)
    day = change.day(row, "from")
    today = worker.site.date_of(change.now)
    moves = moves_of(change, worker)
    last_day = change.day(row, "last day")
    if day and last_day and last_day < day:
        return  # the move lapses with their leaving
    latest_move = max((since for since in moves if since <= today), default=date.min)
    if day and day > latest_move:
        move_before = max((since for since in moves if since <= day), default=date.min)
        if today < day != move_before and moves.get(move_before) is crew:
            _put_off_move(change, worker, row, crew, move_before, day)
            return
        if not change.ever_retracted(worker, crew, day):
            changes.move(change, worker, crew, day)
            return
        planned_day = next((since for since in moves if since > today and moves[since] is crew), None)
        if planned_day and moves.get(day) is not crew:
            change.note(_date_was_changed(worker, planned_day))
        if planned_day:
            return

    # The row has no date, or one that is about an earlier crew. Someone who has yet to start does so on their day.
    first_day = min(moves, default=today)
    from_day = max(today, first_day)
    current = moves.get(max(latest_move, first_day))
    words = {"name": worker.name, "crew": crew.name}
    if current is crew:
        return
    if current is None:
        change.note(_("%(name)s has left, and is not brought back. For that, give a later date in “from”.") % words)
    elif crew in moves.values() or change.ever_retracted(worker, crew, None):
        message = _("%(name)s is not moved to %(crew)s, which their record names already. Give a later date in “from”.")
        change.note(message % words)
    else:
        changes.move(change, worker, crew, from_day)
        if day:
            change.note(_("%(name)s moves from today, because the date in “from” is that of an earlier crew.") % words)


def _put_off_move(change: Import, worker: Worker, row: Cells, crew: Crew, recorded_day: date, day: date) -> None:
    """The row has the worker join the crew on a day that is to come, and later than the recorded one."""
    hired = change.day(row, "hired")
    if hired and hired >= recorded_day == min(moves_of(change, worker)) > worker.site.date_of(change.now):
        return  # it is their first day, which follows `hired`
    if recorded_day <= worker.site.date_of(change.now):
        # The date may also be that of the row's watch, or of a move that the row has called off.
        if not (row.get("watch") or row.get("tracker") or change.once_planned_for(worker, day)):
            message = _("%(name)s joined %(crew)s on %(day)s, so “from” is not used. Correct it with “Move or leave”.")
            change.note(message % {"name": worker.name, "crew": crew.name, "day": recorded_day})
    elif change.once_planned_for(worker, day):
        change.note(_date_was_changed(worker, recorded_day))
    else:
        changes.reschedule(change, worker, recorded_day, day)


def _note_other_plans(change: Import, worker: Worker, row: Cells, today: date) -> None:
    """Name the moves and the leaving to come that the row leaves out. They may be called off, or made on a page."""
    if all(membership.last_day is None for membership in change.of(Membership, worker)):
        return  # as for most rows: one crew, for good
    for (_since, former), (day, crew) in pairwise(moves_of(change, worker).items()):
        if day <= today or former is None:
            continue
        words = {"name": worker.name, "former": former.name, "crew": crew, "day": day, "last_day": day - DAY}
        if crew is None and "last day" in row and not row["last day"]:
            message = _(
                "%(name)s still leaves after %(last_day)s, because an empty “last day” calls nothing off. "
                "For that, give the crew %(former)s, with %(day)s in “from”."
            )
            change.note(message % words)
        elif crew and row.get("crew") and change.crew(row) is not crew:
            message = _(
                "%(name)s still moves to %(crew)s on %(day)s, because the row does not name that day. "
                "To call it off, give the crew %(former)s, with %(day)s in “from”."
            )
            change.note(message % words)


def _plan_leaving(change: Import, worker: Worker, first_day_away: date) -> None:
    """A later date than the recorded one, such as a contract's end, must not bring back someone who has gone."""
    moves = moves_of(change, worker)
    latest_move = max(moves, default=date.min)
    has_gone = moves.get(latest_move) is None and latest_move <= worker.site.date_of(change.now)
    if has_gone and latest_move < first_day_away:
        change.note(_("%(name)s has left already, so their last day stays as it is.") % {"name": worker.name})
    elif change.once_left_on(worker, first_day_away) and (first_day_away, None) not in moves.items():
        message = _(
            "“last day” is not used for %(name)s, because a leaving after that day was changed or called off. "
            "To go back to it, use “Move or leave”."
        )
        change.note(message % {"name": worker.name})
    else:
        changes.leave(change, worker, first_day_away)
        was_to_return_then = moves.get(first_day_away) and first_day_away not in moves_of(change, worker)
        if was_to_return_then and first_day_away != min(moves):
            _plan_leaving(change, worker, first_day_away)  # the return has lapsed; now for the leaving before it


def _plan_device(change: Import, worker: Worker, row: Cells, column: str) -> None:
    device = change.device_or_new(row, column, worker.name)
    change.refuse_repeat(id(device), SAME_WATCH)
    if device.is_tracker != (column == "tracker"):
        raise Refusal(_("“%(serial)s” is in the wrong one of the columns “watch” and “tracker”.") % {"serial": device})
    start = change.moment(row, "from", worker.site)
    if start and (planned := _planned_for_other_time(change, worker, device, start)):
        # This date is also the crew's, and says nothing of the hour.
        if worker.site.date_of(start) != worker.site.date_of(planned.start):
            _reschedule_hand_over(change, planned, start)
    elif start and _is_latest(change, worker, device, start):
        changes.hand_over(change, device, worker, start)
    else:
        _hand_over_now(change, worker, device, max(start or change.now, change.now))


def _planned_for_other_time(change: Import, worker: Worker, device: Device, start: datetime) -> Assignment | None:
    """The hand-over to come, if any, to which a row with this start gives a new time."""
    pairings = [row for row in change.of(Assignment, worker) if row.device is device and row.overlaps(start, None)]
    planned = min(pairings, key=lambda row: row.start, default=None)
    if planned is None or planned.start <= change.now:
        return None
    day_has_passed = worker.site.date_of(start) < worker.site.date_of(change.now)
    return None if day_has_passed or start == planned.start else planned


def _reschedule_hand_over(change: Import, planned: Assignment, start: datetime) -> None:
    worker = planned.worker
    if change.ever_retracted(worker, planned.device, worker.site.date_of(start)):
        cause = _("An earlier plan for the row's date was changed.")
    else:
        try:
            changes.correct_assignment(change, planned, worker, start, planned.end)
            return
        except Refusal as refusal:
            cause = str(refusal)
    message = _("%(name)s still gets %(device)s on %(day)s. %(cause)s Correct it on the watch's page.")
    day = worker.site.date_of(planned.start)
    change.note(message % {"name": worker.name, "device": planned.device, "day": day, "cause": cause})


def _is_latest(change: Import, worker: Worker, device: Device, start: datetime) -> bool:
    """Whether a hand-over at that moment would follow all that is recorded of the worker and the device."""
    history = change.of(Assignment, worker) + change.of(Assignment, device)
    for row in history:
        if row.device.is_tracker == device.is_tracker and (row.start >= start or (row.end and row.end > start)):
            return False
    return not change.ever_retracted(worker, device, worker.site.date_of(start))


def _hand_over_now(change: Import, worker: Worker, device: Device, now: datetime) -> None:
    """For a row without a date of its own: unless the worker has the device, or has had it."""
    pairings = [row for row in change.of(Assignment, worker) if row.device is device]
    if any(row.overlaps(now, None) for row in pairings):
        return
    if pairings or change.ever_retracted(worker, device, None):
        _note_changed_hands(change, worker, device)
    else:
        changes.hand_over(change, device, worker, now)


def _note_changed_hands(change: Import, worker: Worker, device: Device) -> None:
    message = _("%(name)s has had %(device)s, and does not get it again. For that, give a later date in “from”.")
    change.note(message % {"name": worker.name, "device": device})


# Supervisors


def _plan_supervisors(change: Import) -> None:
    managed = set(change.logins.values_list("pk", flat=True))
    crews_named = 0
    for number, row in change.table.rows:
        with change.row(number):
            user = _supervisor(change, row)
            names = [row["crew"]] if change.crew(row) else re.split(r"\s*[,;，；、]\s*", row["crew"])
            crews_named += len(names)
            if crews_named > MAX_ROWS:
                raise Refusal(_("One file may name at most %(limit)d crews. Split it.") % {"limit": MAX_ROWS})
            for name in filter(None, names):
                crew = change.crew_or_new(row | {"crew": name})
                change.count_for(crew)
                if all(listed.user != user for listed in change.of(Supervision, crew)):
                    if user.pk and user.pk not in managed:
                        raise Refusal(_("The login “%(name)s” is not one that you manage.") % {"name": user.username})
                    changes.add_supervisor(change, crew, user)


def _supervisor(change: Import, row: Cells) -> User:
    """The row's login. One that exists keeps its email address, through which its password can be reset."""
    username = cells.name(cells.plain(row["username"]), "username")
    if found := _meant_by(username, change.named(User, username)):
        return found
    if change.named(Worker, username):
        raise Refusal(_("Another login or a worker has that name."))
    refuse_invalid(User, email=row.get("email", ""))
    user = changes.add_login(change, username)
    change.update(user, email=row.get("email", ""))
    changes.give_code(change, user)
    return user


# Watches, and who has which


class WantedAssignment(NamedTuple):
    number: int  # of the row
    worker: Worker
    device: Device
    start: datetime | None
    end: datetime | None


def _plan_watches(change: Import) -> None:
    change.read_listed(Device)
    for number, row in change.table.rows:
        with change.row(number):
            change.refuse_repeat(id(change.device_or_new(row, "watch")), SAME_WATCH)


def _plan_assignments(change: Import) -> None:
    change.read_listed(Worker, Membership, Retraction, Assignment)
    change.read_listed(Device, Assignment)
    wanted = []
    for number, row in change.table.rows:
        with change.row(number):
            device = change.find(Device, cells.name(row["watch"], "watch"))
            if device is None:
                serial = row["watch"][: cells.LONGEST_QUOTE]
                raise Refusal(_("There is no watch “%(serial)s”. Enrol it first.") % {"serial": serial})
            worker = change.worker(row)
            change.count_for(worker)
            change.count_for(device)
            start = change.moment(row, "from", worker.site)
            change.refuse_repeat((id(device), start), SAME_TIME)
            change.refuse_repeat((id(worker), device.is_tracker, start), SAME_TIME)
            wanted.append(WantedAssignment(number, worker, device, start, change.moment(row, "until", worker.site)))
    # In order of time, so that each hand-over ends the one before it.
    for assignment in sorted(wanted, key=lambda assignment: assignment.start or change.now):
        with change.row(assignment.number):
            _plan_assignment(change, assignment)


def _plan_assignment(change: Import, wanted: WantedAssignment) -> None:
    _number, worker, device, start, end = wanted
    if start is None and end is None:
        _hand_over_now(change, worker, device, change.now)
        return
    if start and end and end <= start:
        raise Refusal(_("The end must be after the start."))
    if start and end is None and (planned := _planned_for_other_time(change, worker, device, start)):
        _reschedule_hand_over(change, planned, start)
        return
    pairings = [row for row in change.of(Assignment, worker) if row.device is device]
    if start is None and end and end <= change.now:
        # It records a return, of the watch that the worker last had before then.
        start = max((row.start for row in pairings if row.start < end), default=None)
    start = start or change.now
    recorded = next((row for row in pairings if row.covers(start)), None)
    if recorded:
        if end and recorded.end and recorded.end < end:
            _note_changed_hands(change, worker, device)
        elif end:
            changes.assign(change, device, worker, recorded.start, end, correcting=recorded)
    elif change.ever_retracted(worker, device, worker.site.date_of(start)):
        _note_changed_hands(change, worker, device)
    elif end:
        changes.assign(change, device, worker, start, end)
    else:
        changes.hand_over(change, device, worker, start)


# Rosters and absences


class WantedAbsence(NamedTuple):
    number: int  # of the row
    first_day: date
    last_day: date
    gives_end: bool  # or else `until` is empty


class WantedRoster(NamedTuple):
    number: int  # of its first row
    owner: Crew | Worker
    first_day: date | None
    last_day: date | None
    week: list[Hours]


def _plan_rosters(change: Import) -> None:
    """The rows of one crew or worker with the same dates make one roster."""
    change.read_listed(Worker, Roster)
    change.preload(Roster, change.read(Crew.objects.all()))
    wanted: dict[tuple[object, ...], WantedRoster] = {}
    for number, row in change.table.rows:
        with change.row(number):
            owner = change.worker(row) if row.get("staff number") else change.crew(row)
            if owner is None:
                name = row["crew"][: cells.LONGEST_QUOTE]
                raise Refusal(_("There is no crew “%(name)s”. Add it first.") % {"name": name})
            first_day = change.day(row, "from")
            last_day = change.day(row, "until")
            key = owner, first_day or owner.site.date_of(change.now), last_day
            week = wanted.setdefault(key, WantedRoster(number, owner, first_day, last_day, [])).week
            if row["start"] or row["end"]:
                hours = _hours(row)
                refuse_overlaps([*week, hours])
                week.append(hours)
            elif not (row.get("weekdays") or last_day):
                raise Refusal(_("Give a start and an end or, for days off, the dates from and until."))
    for roster in wanted.values():
        with change.row(roster.number):
            change.count_for(roster.owner)
            _plan_roster(change, roster)


def _hours(row: Cells) -> Hours:
    hours = Hours(
        weekdays=cells.weekdays(row.get("weekdays", "")),
        start=cells.clock(row["start"]),
        end=cells.clock(row["end"]),
        break_start=cells.clock(row["break from"]) if row.get("break from") else None,
        break_end=cells.clock(row["break until"]) if row.get("break until") else None,
    )
    hours.clean()
    return hours


def _plan_roster(change: Import, wanted: WantedRoster) -> None:
    _number, owner, first_day, last_day, week = wanted
    if first_day is None:
        first_day = owner.site.date_of(change.now)
        rivals = [row for row in change.of(Roster, owner) if not row.absent and row.last_day == last_day]
        alike = [row for row in rivals if shifts_by_weekday(row.week) == shifts_by_weekday(week)]
        if alike:
            if in_force(rivals, alike[0].crew_id, first_day) not in alike:
                message = _("%(name)s has had these hours, and does not get them again. Give a date in “from”.")
                change.note(message % {"name": owner.name})
            return
    changes.set_roster(change, owner, first_day, last_day, week)


def _plan_absences(change: Import) -> None:
    change.read_listed(Worker, Roster, Presence, Retraction)
    kept_from = Revision.objects.values_list("absences_expired_before", flat=True).first() or date.min
    listed: dict[Worker, list[WantedAbsence]] = defaultdict(list)
    for number, row in change.table.rows:
        with change.row(number):
            worker = change.worker(row)
            change.count_for(worker)
            first_day = change.day(row, "from")
            if first_day is None:
                raise Refusal(_("“%(column)s” is empty.") % {"column": "from"})
            last_day = change.day(row, "until") or first_day
            for other in listed[worker]:
                if other.first_day <= last_day and first_day <= other.last_day:
                    raise Refusal(_("Row %(row)d has the same worker on some of those days.") % {"row": other.number})
            listed[worker].append(WantedAbsence(number, first_day, last_day, gives_end=bool(row.get("until"))))
            reason = cells.absence_reason(row.get("reason", ""))
            if last_day < kept_from:
                change.note(_("The records of those days have expired, so the absence is not kept."))
            elif any(first_day <= presence.date <= last_day for presence in change.of(Presence, worker)):
                change.note(_("%(name)s was marked present in that time, so it is left as it is.") % {"name": worker})
            elif change.once_absent(worker, first_day, last_day):
                message = _(
                    "The row is not used for %(name)s, because an absence with its dates was changed or deleted. "
                    "To go back to them, use the worker's page."
                )
                change.note(message % {"name": worker})
            else:
                changes.mark_absent(change, worker, first_day, last_day, reason)
    # Only now, because an absence that is longer than one row says may be the sum of several.
    for worker, wanted in listed.items():
        for absence in change.of(Roster, worker):
            if absence.absent and (parts := [part for part in wanted if _lies_within(part, absence)]):
                with change.row(parts[0].number):
                    _shorten_absence(change, worker, absence, parts)


def _lies_within(wanted: WantedAbsence, absence: Roster) -> bool:
    return absence.covers(wanted.first_day) and absence.covers(wanted.last_day)


def _shorten_absence(change: Import, worker: Worker, absence: Roster, parts: list[WantedAbsence]) -> None:
    """Cut a recorded absence down to its row, if that frees no day before today. `parts` are the rows within it."""
    recorded_last = absence.last_day or date.max
    if sum((part.last_day - part.first_day).days + 1 for part in parts) > (recorded_last - absence.first_day).days:
        return
    wanted = parts[0]
    if change.once_absent(worker, wanted.first_day, wanted.last_day):
        return  # the row has its note already
    starts_later = wanted.first_day > absence.first_day
    first_freed = absence.first_day if starts_later else wanted.last_day + DAY

    if len(parts) > 1 or not wanted.gives_end or (starts_later and wanted.last_day < recorded_last):
        cause = _("the row may mean only a part of it")
    elif first_freed < worker.site.date_of(change.now):
        cause = _("some of the other days have passed")
    else:
        changes.mark_absent(change, worker, wanted.first_day, wanted.last_day, absence.reason, correcting=absence)
        return
    message = _("%(name)s stays absent %(first)s – %(last)s, because %(cause)s. To shorten that absence, edit it.")
    change.note(message % {"name": worker, "first": absence.first_day, "last": absence.last_day or "", "cause": cause})


# A lost sheet


def _renew_secrets(change: Import) -> None:
    change.read_listed(Worker, Assignment)
    change.read_listed(Device, Assignment)
    unused_logins = change.read(change.logins.filter(password__startswith=UNUSABLE_PASSWORD_PREFIX, is_active=True))
    change.preload(LoginCode, unused_logins)
    # A login without a password may still be in use, through single sign-on.
    waiting = {user.pk: user for user in unused_logins if user.last_login is None}
    renewed: set[int] = set()
    for number, row in change.table.rows:
        with change.row(number):
            worker = change.worker(row) if row.get("staff number") else None
            if worker and worker.user_id in waiting:
                changes.give_code(change, waiting.pop(worker.user_id), worker.name)
            username = row.get("username")
            user = _meant_by(username, change.named(User, username)) if username else None
            if user and user.pk in waiting:
                changes.give_code(change, waiting.pop(user.pk))
            for column in "watch", "tracker":
                device = change.find(Device, row[column]) if row.get(column) else None
                if device and device.key_hash and not device.last_contact and device.pk not in renewed:
                    renewed.add(device.pk)
                    holders = [held.worker.name for held in change.of(Assignment, device) if held.end is None]
                    changes.give_key(change, device, "".join(holders))


PLANNERS: dict[str, Callable[[Import], None]] = {
    "workers": _plan_workers,
    "supervisors": _plan_supervisors,
    "watches": _plan_watches,
    "assignments": _plan_assignments,
    "rosters": _plan_rosters,
    "absences": _plan_absences,
}
