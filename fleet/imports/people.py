"""Rows of workers, with their crews and logins."""

from datetime import date
from functools import cache

from django.contrib.auth.hashers import UNUSABLE_PASSWORD_PREFIX
from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from core.errors import Refusal
from fleet.imports import cells
from fleet.imports.changes import Changes
from fleet.imports.known import Known, key
from fleet.imports.table import Row, Table
from fleet.imports.watches import Handovers, enrol
from fleet.logins import new_login, taken_message
from fleet.models import Crew, LoginCode, Membership, Worker
from fleet.moves import refuse_other_zone, stay_of, with_move

NEW_CREW = -1  # stands for a crew that has no id yet


def plan_workers(table: Table, known: Known, changes: Changes) -> None:
    first_rows: dict[str, int] = {}
    handovers = Handovers(known, changes)
    unused = cache(User.objects.filter(password__startswith=UNUSABLE_PASSWORD_PREFIX, is_active=True).in_bulk)
    pending = cache(lambda: dict(LoginCode.objects.values_list("user", "pk")))
    for number, row in table.rows:
        with changes.row(number):
            worker = _worker(row, known, changes)
            if (first := first_rows.setdefault(key(worker.staff_number), number)) != number:
                raise Refusal(_("Row %(row)d has the same staff number.") % {"row": first})
            if row.get("crew") or not worker.pk:
                _join(worker, row, known, changes)
            if not worker.pk:
                _add_login(worker, known, changes)
            elif changes.renew and worker.user_id and (user := unused().get(worker.user_id)):
                changes.removed[LoginCode] += [pending()[user.pk]] if user.pk in pending() else []
                _give_code(user, worker, changes)
            if row.get("watch"):
                handovers.add(number, worker, enrol(row, known, changes, worker.name), row)
    handovers.plan()


def _worker(row: Row, known: Known, changes: Changes) -> Worker:
    number = cells.name(cells.plain(row["staff number"]), "staff number", 40)
    try:
        Worker._meta.get_field("staff_number").run_validators(number)
    except ValidationError as error:
        text = _("“%(number)s” is not a staff number. %(rule)s")
        raise Refusal(text % {"number": number, "rule": error.messages[0]}) from None
    name = cells.name(row["name"], "name", 200)
    worker = known.workers.get(key(number))
    if not worker and (alike := known.without_zeros.get(key(number).lstrip("0"))):
        worker = next((other for other in alike if other.name == name), None)
        if not worker:
            text = _("“%(number)s” differs from the staff number “%(other)s” only in its leading zeros.")
            raise Refusal(text % {"number": number, "other": alike[0].staff_number})
    if not worker:
        worker = Worker(staff_number=number, name=name, enrolled=changes.now)
        changes.save(worker)
    elif worker.name != name:
        worker.name = name
        changes.save(worker)
    return worker


def _join(worker: Worker, row: Row, known: Known, changes: Changes) -> None:
    if not (crew := known.crew(row)):
        crew = Crew(site=known.site(row), name=row["crew"])
        known.crews[key(crew.name)].append(crew)
        changes.save(crew)
    day = cells.day(row["from"]) if row.get("from") else crew.site.date_of(changes.now)
    if worker.pk:
        _move(worker, crew, day, known.memberships[worker.pk], changes)
    else:
        worker.site = crew.site
        changes.save(Membership(worker=worker, crew=crew, first_day=day))


def _move(worker: Worker, crew: Crew, day: date, stored: list[Membership], changes: Changes) -> None:
    if any(row.covers(day) and row.crew_id == crew.pk for row in stored):
        return
    refuse_other_zone(worker, crew.site)
    rows = {(row.first_day, row.crew_id): row for row in stored}
    stays = with_move([stay_of(row) for row in stored], crew.pk or NEW_CREW, day)
    for first_day, last_day, crew_id in stays:
        row = rows.pop((first_day, crew_id), None) or Membership(worker=worker, crew=crew, first_day=first_day)
        if not row.pk or row.last_day != last_day:
            row.last_day = last_day
            changes.save(row)
    changes.removed[Membership] += [row.pk for row in rows.values()]
    changes.touch(worker.pk, day)
    if stays[-1].first_day <= day and worker.site != crew.site:
        worker.site = crew.site
        changes.save(worker)


def _add_login(worker: Worker, known: Known, changes: Changes) -> None:
    if key(worker.staff_number) in known.usernames:
        changes.notes.append(taken_message(worker.staff_number))
    else:
        worker.user = user = new_login(worker.staff_number)
        changes.save(user)
        _give_code(user, worker, changes)


def _give_code(user: User, worker: Worker, changes: Changes) -> None:
    row, code = LoginCode.draft(user)
    changes.save(row)
    changes.codes.append((user.username, worker.name, code))
