"""Changes to sites, crews and workers, and to who is in which crew."""

from collections.abc import Iterable
from datetime import date, timedelta
from typing import NamedTuple

from django.contrib.auth.hashers import UNUSABLE_PASSWORD_PREFIX
from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _

from core.clock import DAY, on_wall
from core.errors import Refusal
from fleet.access import managed_logins
from fleet.changes.change import Change, Secret
from fleet.changes.draft import Supervision, refuse_invalid
from fleet.logins import is_linked, taken_message
from fleet.models import Cover, Crew, LoginCode, Membership, Retraction, Revision, Site, Worker
from fleet.plans import in_force, plan_days

# A worker is often lent just after their own shift has begun. More than this before the other's starts is work done.
TIME_TO_ARRANGE_COVER = timedelta(hours=1)

# By date, the crew that a worker is in from then on. None means that they have left.
Moves = dict[date, Crew | None]


class Posting(NamedTuple):
    crew: Crew
    lent_by: Crew | None = None


def save_site(change: Change, site: Site | None, name: str, time_zone: str) -> Site:
    """Edit the site or, without one, add it."""
    refuse_invalid(Site, name=name, time_zone=time_zone)
    site = change.current(site) if site else None
    if (site is None or site.name != name) and any(other is not site for other in change.named(Site, name)):
        raise Refusal(_("A site with this name already exists."))
    if site is None:
        return change.add(Site(name=name, time_zone=time_zone))
    change.update(site, name=name, time_zone=time_zone)
    return site


def add_crew(change: Change, site: Site, name: str) -> Crew:
    crew = Crew(site=change.current(site))
    _refuse_crew_name(change, crew, name)
    crew.name = name
    return change.add(crew)


def rename_crew(change: Change, crew: Crew, name: str) -> None:
    crew = change.current(crew)
    if name != crew.name:
        _refuse_crew_name(change, crew, name)
        change.update(crew, name=name)


def delete_crew(change: Change, crew: Crew) -> None:
    if Membership.objects.filter(Q(crew=crew) | Q(lent_by=crew)).exists():
        raise Refusal(_("A crew that has had workers cannot be deleted, because their records name it."))
    set_supervisors(change, crew, [])
    change.remove(crew)


def _refuse_crew_name(change: Change, crew: Crew, name: str) -> None:
    refuse_invalid(Crew, name=name)
    for other in change.named(Crew, name):
        if other is not crew and other.site is crew.site:
            raise Refusal(_("A crew “%(name)s” already exists at this site.") % {"name": other.name})


def add_supervisor(change: Change, crew: Crew, user: User) -> None:
    crew = change.current(crew)
    if all(row.user != user for row in change.of(Supervision, crew)):
        if is_linked(user):
            refusal = _("“%(name)s” uses single sign-on, so the provider's groups decide their crews.")
            raise Refusal(refusal % {"name": user.username})
        change.add(Supervision(crew=crew, user=change.current(user)))


def set_supervisors(change: Change, crew: Crew, users: Iterable[User]) -> None:
    wanted = list(users)
    for row in change.of(Supervision, crew):
        if row.user not in wanted:
            change.remove(row)
    for user in wanted:
        add_supervisor(change, crew, user)


def add_login(change: Change, username: str) -> User:
    """A login without a password, which a code then opens. It never takes over one that exists."""
    refuse_invalid(User, username=username)
    if change.named(User, username):
        raise Refusal(_("Another login has that name."))
    return _new_login(change, username)


def _new_login(change: Change, username: str) -> User:
    return change.add(change.new(User, username=username, password=UNUSABLE_PASSWORD_PREFIX))


def give_code(change: Change, user: User, holder: str = "") -> None:
    """Replace the login's code. The new one is in `change.codes`."""
    user = change.current(user)
    for former in change.of(LoginCode, user):
        change.remove(former)
    values, code = LoginCode.draw()
    change.add(change.new(LoginCode, user=user, **values))
    change.codes.append(Secret(user.username, holder, code))


def enrol(change: Change, staff_number: str, name: str, crew: Crew, first_day: date, phone: str = "") -> Worker:
    """Add a worker, with a login named after their staff number unless that name is taken."""
    refuse_invalid(Worker, staff_number=staff_number, name=name, phone=phone)
    refuse_invalid(Membership, first_day=first_day)
    if change.named(Worker, staff_number):
        raise Refusal(_("Another worker has that staff number."))
    crew = change.current(crew)
    worker = change.new(Worker, site=crew.site, staff_number=staff_number, name=name, phone=phone, enrolled=change.now)
    if change.named(User, staff_number):
        change.notes.append(taken_message(staff_number))
    else:
        worker.user = _new_login(change, staff_number)
    change.add(worker)
    change.add(change.new(Membership, worker=worker, crew=crew, first_day=first_day))
    return worker


def edit_worker(change: Change, worker: Worker, **details: str) -> None:
    """Set any of `staff_number`, `name` and `phone`. A login that is named after the staff number follows it."""
    worker = change.current(worker)
    details = {name: value for name, value in details.items() if value != getattr(worker, name)}
    if not details:
        return
    refuse_invalid(Worker, **details)
    if number := details.get("staff_number"):
        if any(other is not worker for other in change.named(Worker, number)):
            raise Refusal(_("Another worker has that staff number."))
        if worker.user and worker.user.username == worker.staff_number:
            login = change.current(worker.user)
            _refuse_higher_login(change, login)
            if any(other is not login for other in change.named(User, number)):
                raise Refusal(_("Another login has that name."))
            change.update(login, username=number)
    change.update(worker, **details)


def _refuse_higher_login(change: Change, login: User) -> None:
    """A worker may also be an admin or a manager, who would be locked out if somebody else renamed their login."""
    if change.user and change.user != login and not managed_logins(change.user).filter(pk=login.pk).exists():
        raise Refusal(_("The login “%(name)s” is not one that you manage.") % {"name": login.username})


def move(change: Change, worker: Worker, crew: Crew, day: date) -> None:
    """Put the worker in the crew from that day until their next recorded move. One for the same day is corrected."""
    refuse_invalid(Membership, first_day=day)
    worker = change.current(worker)
    crew = change.current(crew)
    _refuse_other_zone(worker, crew)
    _set_moves(change, worker, moves_of(change, worker) | {day: crew})


def leave(change: Change, worker: Worker, day: date) -> None:
    """The worker is in no crew from that day on. If they had left earlier, this corrects the date.

    Moves that were planned for later lapse. Coming back after another recorded leaving still holds.
    """
    refuse_invalid(Membership, last_day=day - DAY)
    worker = change.current(worker)
    moves = moves_of(change, worker)
    latest = max((since for since in moves if since <= day), default=None)
    if latest and moves[latest] is None:
        del moves[latest]
    else:
        for since in sorted(since for since in moves if since > day):
            if moves.pop(since) is None:
                break
    _set_moves(change, worker, moves | {day: None})


def reschedule(change: Change, worker: Worker, former_day: date, day: date) -> None:
    """The move or the start that is recorded for `former_day` takes place on `day` instead."""
    refuse_invalid(Membership, first_day=day)
    worker = change.current(worker)
    moves = moves_of(change, worker)
    moves[day] = moves.pop(former_day)
    _set_moves(change, worker, moves)


def call_off_leaving(change: Change, worker: Worker) -> None:
    """The worker stays in their last crew. A leaving after which they come back still holds."""
    worker = change.current(worker)
    moves = moves_of(change, worker)
    if not moves:
        raise Refusal(_("%(name)s left before their first day, so give them a crew.") % {"name": worker})
    if moves[max(moves)] is None:
        del moves[max(moves)]
        _set_moves(change, worker, moves)


def cover(change: Change, worker: Worker, crew: Crew, day: date, instead_of: Worker | None = None) -> Cover:
    """The worker fills in for a day. If the crew is not their own, it borrows them: the day and its hours are its."""
    refuse_invalid(Cover, date=day)
    worker = change.current(worker)
    crew = change.current(crew)
    instead_of = change.current(instead_of) if instead_of else None
    _refuse_other_zone(worker, crew)
    _refuse_cover(change, worker, crew, day)
    if instead_of is worker:
        raise Refusal(_("Nobody can cover for themselves."))
    row = next((row for row in change.of(Cover, worker) if row.date == day), None)
    if row is None:
        row = change.add(Cover(worker=worker, date=day, crew=crew, instead_of=instead_of))
    elif row.crew is crew:
        change.update(row, instead_of=instead_of)
    else:
        raise Refusal(_("%(name)s already covers in %(crew)s on that day.") % {"name": worker, "crew": row.crew})
    apply_covers(change, worker)
    return row


def _refuse_cover(change: Change, worker: Worker, crew: Crew, day: date) -> None:
    [plan] = plan_days(worker, day, day)
    words = {"name": worker, "crew": crew}
    if plan.crew_id is None:
        raise Refusal(_("%(name)s is in no crew on that day.") % words)
    if plan.roster and plan.roster.absent:
        raise Refusal(_("%(name)s is absent on that day.") % words)
    if plan.crew_id == crew.pk:
        return
    # A day has one crew and its hours, so borrowing would hide a shift that was worked, or the one to come.
    roster = in_force(crew.rosters.on(day), crew.pk, day)
    if roster and not roster.hours_on(day):
        raise Refusal(_("%(crew)s has no hours on that day.") % words)
    if roster and plan.shifts and change.now < plan.end:
        borrowed_from = on_wall(day, min(hours.start for hours in roster.hours_on(day)), crew.site.zone)
        hidden = min(borrowed_from, change.now, plan.shifts[-1].end) - plan.shifts[0].start
        if hidden > TIME_TO_ARRANGE_COVER:
            raise Refusal(_("%(name)s has already worked today, and borrowing them would hide that time.") % words)


def end_cover(change: Change, row: Cover) -> None:
    row = change.current(row)
    change.remove(row)
    apply_covers(change, row.worker)


@transaction.atomic
def forget_covers(covers: QuerySet[Cover]) -> bool:
    """Delete covers whose days have expired, with the borrowed days that follow from them. Says if there were any.

    It rewrites no record, so nothing is logged, announced or kept for undoing.
    """
    Revision.lock()
    change = Change(None)
    rows = list(covers.all())
    for row in rows:
        end_cover(change, row)
    change.write()
    return bool(rows)


def moves_of(change: Change, worker: Worker) -> Moves:
    """The worker's moves in order of date, without the days on which they are only borrowed."""
    memberships = change.of(Membership, worker)
    moves: Moves = {row.last_day + DAY: None for row in memberships if row.last_day}
    moves |= {row.first_day: row.own_crew for row in memberships}
    return _without_repeats(moves)


def apply_covers(change: Change, worker: Worker) -> None:
    """Bring the worker's memberships into line with their covers."""
    _set_moves(change, worker, moves_of(change, worker))


def _set_moves(change: Change, worker: Worker, moves: Moves) -> None:
    """Make the worker's memberships say this, keeping the rows that already do."""
    moves = _without_repeats(moves)
    for since, former in moves_of(change, worker).items():
        if since in moves and moves[since] is former:
            continue
        was_mistaken = _crew_on(moves, since) is not former
        if was_mistaken or since > worker.site.date_of(change.now):
            change.add(change.new(Retraction, worker=worker, crew=former, first_day=since, is_leaving=former is None))

    places = {since: Posting(crew) if crew else None for since, crew in moves.items()}
    for row in sorted(change.of(Cover, worker), key=lambda row: row.date):
        own_crew = _crew_on(moves, row.date)
        if own_crew is None:
            change.remove(row)
        elif own_crew is not row.crew:
            places[row.date] = Posting(row.crew, lent_by=own_crew)
            places.setdefault(row.date + DAY, Posting(own_crew))

    unused = {row.first_day: row for row in change.of(Membership, worker)}
    starts = sorted(places)
    for first_day, next_start in zip(starts, [*starts[1:], None], strict=False):
        if place := places[first_day]:
            last_day = next_start - DAY if next_start else None
            values = {"crew": place.crew, "lent_by": place.lent_by, "last_day": last_day}
            if first_day in unused:
                change.update(unused.pop(first_day), **values)
            else:
                change.add(change.new(Membership, worker=worker, first_day=first_day, **values))
    for membership in unused.values():
        change.remove(membership)

    if crews := [crew for crew in moves.values() if crew]:
        change.update(worker, site=crews[-1].site)


def _without_repeats(moves: Moves) -> Moves:
    """In order of date, and without moves to where the worker is already."""
    kept: Moves = {}
    current = None
    for since in sorted(moves):
        if moves[since] is not current:
            current = kept[since] = moves[since]
    return kept


def _crew_on(moves: Moves, day: date) -> Crew | None:
    latest = max((since for since in moves if since <= day), default=None)
    return moves[latest] if latest else None


def _refuse_other_zone(worker: Worker, crew: Crew) -> None:
    """A worker's days follow one time zone, so a crew in another would shift all their earlier shifts."""
    if crew.site.time_zone != worker.site.time_zone:
        raise Refusal(_("That crew is in another time zone. Enrol the worker there under a new staff number."))
