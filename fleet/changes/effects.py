"""What a draft's edits mean, in words and in days.

The preview, the log and the listeners all read these effects. They are worked out from the rows themselves, so no way
of planning a change can leave one out.
"""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from functools import lru_cache
from itertools import zip_longest
from typing import Any, NamedTuple

from django.contrib.auth.models import User
from django.utils.translation import gettext, gettext_noop

from core.clock import DAY
from fleet.changes.draft import Draft, Edit, Supervision, is_new
from fleet.models import (
    Assignment,
    AuditEntry,
    Cover,
    Crew,
    Device,
    LoginCode,
    Membership,
    Presence,
    Roster,
    Site,
    Worker,
)
from fleet.models.names import natural_key
from fleet.models.periods import EARLIEST_DAY
from fleet.models.rosters import shifts_by_weekday
from fleet.plans import in_force

Action = AuditEntry.Action
SECOND = timedelta(seconds=1)

# Given the rows that hold at a date or moment, and that date or moment: what they say, such as a crew.
ValueAt = Callable[[list[Any], Any], Any]


class Wording(NamedTuple):
    """Untranslated, because the log is kept in English. No wording names a person: an erasure need not edit it."""

    action: Action
    text: str
    warning: str = ""  # what follows for days that have begun


class Wordings(NamedTuple):
    """The ways to tell that a worker has `new` in place of `old` for a time. Which is true depends on its start."""

    plain: Wording  # they go from `old` to `new` then
    earlier: Wording  # the same, which was recorded for a later time
    later: Wording  # nothing happens then any more, and `old` comes later
    called_off: Wording  # nothing happens then any more
    instead: Wording  # they go to `new` then, but not from `old`


PASSES_ON = gettext_noop("The record of that time passes to the supervisors of %(new)s.")
REWORKED = gettext_noop("The shifts of that time are worked out again.")
HIDDEN = gettext_noop("That time has no shifts any more, whatever the watch recorded.")
BECOMES_THEIRS = gettext_noop("What %(new)s recorded in that time becomes theirs.")
NOT_THEIRS = gettext_noop("What %(old)s recorded in that time is no longer theirs, and shows as no data.")
OTHER_RECORD = gettext_noop(
    "What %(old)s recorded in that time is no longer theirs. Where %(new)s has nothing, no data shows."
)

ENROLLED = Wording(Action.ENROL, gettext_noop("Enrolled in %(new)s"))
JOINS = Wordings(
    plain=Wording(Action.MOVE, gettext_noop("Joins %(new)s"), PASSES_ON),
    earlier=Wording(Action.MOVE, gettext_noop("Starts in %(new)s earlier"), PASSES_ON),
    later=Wording(Action.MOVE, gettext_noop("Stays in %(new)s, and leaves later"), PASSES_ON),
    called_off=Wording(Action.MOVE, gettext_noop("Stays in %(new)s, and does not leave"), PASSES_ON),
    instead=Wording(Action.MOVE, gettext_noop("Joins %(new)s"), PASSES_ON),
)
MOVES = Wordings(
    plain=Wording(Action.MOVE, gettext_noop("Moves from %(old)s to %(new)s"), PASSES_ON),
    earlier=Wording(Action.MOVE, gettext_noop("Moves from %(old)s to %(new)s earlier"), PASSES_ON),
    later=Wording(Action.MOVE, gettext_noop("Stays in %(new)s, and moves to %(old)s later"), PASSES_ON),
    called_off=Wording(Action.MOVE, gettext_noop("Stays in %(new)s, and does not move to %(old)s"), PASSES_ON),
    instead=Wording(Action.MOVE, gettext_noop("Joins %(new)s instead of %(old)s"), PASSES_ON),
)
LEAVES = Wordings(
    plain=Wording(Action.LEAVE, gettext_noop("Leaves %(old)s"), HIDDEN),
    earlier=Wording(Action.LEAVE, gettext_noop("Leaves %(old)s earlier"), HIDDEN),
    later=Wording(Action.MOVE, gettext_noop("Is not in %(old)s yet, and starts later"), HIDDEN),
    called_off=Wording(Action.MOVE, gettext_noop("Is not in %(old)s after all"), HIDDEN),
    instead=Wording(Action.LEAVE, gettext_noop("Leaves, and so is not in %(old)s"), HIDDEN),
)
COVERS = Wording(Action.COVER, gettext_noop("Covers in %(new)s"), PASSES_ON)
COVER_ENDS = Wording(Action.COVER, gettext_noop("No longer covers in %(old)s"), REWORKED)
GETS = Wordings(
    plain=Wording(Action.ASSIGN, gettext_noop("Gets %(new)s"), BECOMES_THEIRS),
    earlier=Wording(Action.ASSIGN, gettext_noop("Gets %(new)s earlier"), BECOMES_THEIRS),
    later=Wording(Action.ASSIGN, gettext_noop("Keeps %(new)s, and gives it up later"), BECOMES_THEIRS),
    called_off=Wording(Action.ASSIGN, gettext_noop("Keeps %(new)s after all"), BECOMES_THEIRS),
    instead=Wording(Action.ASSIGN, gettext_noop("Gets %(new)s"), BECOMES_THEIRS),
)
SWAPS = Wordings(
    plain=Wording(Action.ASSIGN, gettext_noop("Has %(new)s in place of %(old)s"), OTHER_RECORD),
    earlier=Wording(Action.ASSIGN, gettext_noop("Gets %(new)s in place of %(old)s earlier"), OTHER_RECORD),
    later=Wording(Action.ASSIGN, gettext_noop("Keeps %(new)s, and gets %(old)s later"), OTHER_RECORD),
    called_off=Wording(Action.ASSIGN, gettext_noop("Keeps %(new)s, and does not get %(old)s"), OTHER_RECORD),
    instead=Wording(Action.ASSIGN, gettext_noop("Has %(new)s in place of %(old)s"), OTHER_RECORD),
)
GIVES_UP = Wordings(
    plain=Wording(Action.ASSIGN, gettext_noop("Gives up %(old)s"), NOT_THEIRS),
    earlier=Wording(Action.ASSIGN, gettext_noop("Gives up %(old)s earlier"), NOT_THEIRS),
    later=Wording(Action.ASSIGN, gettext_noop("Does not have %(old)s yet, and gets it later"), NOT_THEIRS),
    called_off=Wording(Action.ASSIGN, gettext_noop("Does not have %(old)s after all"), NOT_THEIRS),
    instead=Wording(Action.ASSIGN, gettext_noop("Has nothing in place of %(old)s"), NOT_THEIRS),
)
OTHER_HOURS = Wording(Action.ROSTER, gettext_noop("New hours"), REWORKED)
DAYS_OFF = Wording(Action.ROSTER, gettext_noop("Days off"), HIDDEN)
ROSTER_ENDS = Wording(Action.ROSTER, gettext_noop("A roster no longer holds"), REWORKED)
SAME_HOURS = Wording(Action.ROSTER, gettext_noop("A roster changes, but no day's hours do"))
ABSENT = Wording(Action.ABSENCE, gettext_noop("Absent"), HIDDEN)
NOT_ABSENT = Wording(Action.ABSENCE, gettext_noop("No longer absent"), REWORKED)
PRESENT = Wording(Action.PRESENT, gettext_noop("Marked present"))
NOT_PRESENT = Wording(Action.PRESENT, gettext_noop("No longer marked present"))
OTHER_ZONE = Wording(Action.EDIT, gettext_noop("Time zone changes from %(old)s to %(new)s"), REWORKED)
SUPERVISOR_ADDED = Wording(Action.EDIT, gettext_noop("Gets a supervisor"))
SUPERVISOR_REMOVED = Wording(Action.EDIT, gettext_noop("Loses a supervisor"))
NEW_LOGIN = Wording(Action.ENROL, gettext_noop("New login"))
NEW_CODE = Wording(Action.KEY, gettext_noop("New login code"))
NEW_KEY = Wording(Action.KEY, gettext_noop("New key"))
KEY_REVOKED = Wording(Action.KEY, gettext_noop("Key revoked"))
DELETED = Wording(Action.EDIT, gettext_noop("Deleted"))
ADDED: dict[type, Wording] = {
    Site: Wording(Action.ENROL, gettext_noop("New site")),
    Crew: Wording(Action.ENROL, gettext_noop("New crew")),
    Device: Wording(Action.ENROL, gettext_noop("New watch or tracker")),
}
EDITED = {
    "name": Wording(Action.EDIT, gettext_noop("Name changed")),
    "staff_number": Wording(Action.EDIT, gettext_noop("Staff number changed")),
    "phone": Wording(Action.EDIT, gettext_noop("Phone number changed")),
    "serial": Wording(Action.EDIT, gettext_noop("Serial number changed")),
    "kind": Wording(Action.EDIT, gettext_noop("Make and model changed")),
}


class WorkerDays(NamedTuple):
    """Days of one worker, the last included. Without a last day they go on."""

    worker: Worker
    first_day: date
    last_day: date | None


class Difference(NamedTuple):
    """From `start` up to `end`, which may be open, `new` holds in place of `old`. Both edges are dates or moments."""

    start: Any
    end: Any
    old: Any
    new: Any


@dataclass(slots=True)
class Effect:
    """One thing that a change does to one worker, crew, site, device or login."""

    subject: Worker | Crew | Site | Device | User
    wording: Wording
    old: Any = None  # a crew, a device or a time zone, where the wording has one
    new: Any = None
    private: str = ""  # for the preview and never for the log, such as a person's former name
    first_day: date | None = None
    last_day: date | None = None
    start: datetime | None = None  # only if a device changes hands
    end: datetime | None = None
    reach: list[WorkerDays] = field(default_factory=list)  # whose shifts may change, and on which days
    past: list[WorkerDays] = field(default_factory=list)  # the part of that which has begun: what is rewritten

    @property
    def text(self) -> str:
        return self._filled(gettext(self.wording.text))

    @property
    def warning(self) -> str:
        return self._filled(gettext(self.wording.warning)) if self.past and self.wording.warning else ""

    @property
    def may_shorten_past_shifts(self) -> bool:
        """Whether time that lay in a shift may then lie in none."""
        return bool(self.past) and self.wording not in (ENROLLED, *JOINS, *GETS, NOT_ABSENT)

    @property
    def log_text(self) -> str:
        text = self._filled(self.wording.text)
        if isinstance(self.subject, (Site, Crew, Device)):  # the log may outlive them
            text = f"{self.subject}: {text}"
        if self.start:
            return f"{text}: {_in_log(self.start)} – {_in_log(self.end) if self.end else ''}"
        return f"{text}: {self.first_day} – {self.last_day or ''}" if self.first_day else text

    def _filled(self, text: str) -> str:
        return text % {"old": self.old, "new": self.new}


@lru_cache(maxsize=16)  # most hand-overs of an import are at one moment
def _in_log(moment: datetime) -> str:
    return f"{moment:%Y-%m-%d %H:%M} UTC"


def effects_of(draft: Draft, now: datetime) -> list[Effect]:
    """All that the draft would do. It must not be written yet."""
    effects = [
        *_details(draft),
        *_logins(draft),
        *_crews(draft),
        *_covers(draft),
        *_rosters(draft),
        *_presences(draft),
        *_devices(draft),
    ]
    for effect in effects:
        effect.past = list(_past(effect, now))
    return effects


def _past(effect: Effect, now: datetime) -> Iterator[WorkerDays]:
    if effect.start and effect.start >= now:
        return
    # A new worker has no past, but a device that is given to them may have one.
    device_has_past = isinstance(effect.new, Device) and not is_new(effect.new)
    for worker, first_day, last_day in effect.reach:
        if device_has_past or not is_new(worker):
            today = worker.site.date_of(now)
            if first_day <= today:
                yield WorkerDays(worker, first_day, min(last_day or today, today))


def _details(draft: Draft) -> Iterator[Effect]:
    """New, deleted and edited sites, crews, workers and devices. A new worker's effect comes with their crew."""
    for model in Site, Crew, Worker, Device:
        edits = draft.edits(model)
        if model is Crew:
            edits = sorted(edits, key=lambda edit: natural_key(edit.row.name))
        for edit in edits:
            if edit.removed:
                yield Effect(edit.row, DELETED)
            elif edit.before:
                yield from _edited(draft, edit)
            elif model in ADDED:
                yield Effect(edit.row, ADDED[model])


def _edited(draft: Draft, edit: Edit) -> Iterator[Effect]:
    for name in sorted(edit.fields):
        old = getattr(edit.before, name)
        new = getattr(edit.row, name)
        if name in EDITED:
            yield Effect(edit.row, EDITED[name], private=f"{old or '–'} → {new or '–'}")
        elif name == "key_hash":
            yield Effect(edit.row, NEW_KEY if new else KEY_REVOKED)
        elif name == "user":
            yield Effect(edit.row, NEW_LOGIN)
        elif name == "time_zone":
            workers = draft.read(Worker.objects.filter(site=edit.row))
            reach = [WorkerDays(worker, EARLIEST_DAY, None) for worker in workers]
            yield Effect(edit.row, OTHER_ZONE, old, new, reach=reach)


def _logins(draft: Draft) -> Iterator[Effect]:
    for edit in draft.edits(Supervision):
        wording = SUPERVISOR_REMOVED if edit.removed else SUPERVISOR_ADDED
        yield Effect(edit.row.crew, wording, private=edit.row.user.username)
    of_workers = {id(edit.row.user) for edit in draft.edits(Worker) if edit.before is None or "user" in edit.fields}
    for edit in draft.edits(User):
        if edit.before is None and id(edit.row) not in of_workers:
            yield Effect(edit.row, NEW_LOGIN)
    renewed = [edit.row.user for edit in draft.edits(LoginCode) if edit.after and edit.row.user.pk]
    workers = {worker.user_id: worker for worker in draft.read(Worker.objects.filter(user__in=renewed))}
    for user in renewed:
        yield Effect(workers.get(user.pk, user), NEW_CODE)


def _crews(draft: Draft) -> Iterator[Effect]:
    """Changes to each worker's own crew. Being borrowed shows in `_covers`."""

    def crew_on(memberships: list[Membership], day: date) -> Crew | None:
        return memberships[0].own_crew if memberships else None

    for edited in _by_owner(draft.edits(Membership), "worker"):
        worker = edited.owner
        for difference in _differences(edited.before, edited.after, crew_on):
            if is_new(worker):
                wording = ENROLLED
            else:
                wordings = MOVES if difference.old and difference.new else (JOINS if difference.new else LEAVES)
                wording = _true_wording(wordings, difference, edited, draft.of(Membership, worker), crew_on)
            yield _dated(worker, wording, difference)


def _covers(draft: Draft) -> Iterator[Effect]:
    changing_crew = {id(edit.row.worker) for edit in draft.edits(Membership)}
    for edit in draft.edits(Cover):
        cover = edit.row
        old = edit.before.crew if edit.before else None
        new = None if edit.removed else cover.crew
        difference = Difference(cover.date, cover.date + DAY, old, new)
        effect = _dated(cover.worker, COVERS if new else COVER_ENDS, difference)
        if id(cover.worker) not in changing_crew:  # in their own crew, the day stays as it is
            effect.reach = []
        yield effect


def _presences(draft: Draft) -> Iterator[Effect]:
    for edit in draft.edits(Presence):
        wording = NOT_PRESENT if edit.removed else PRESENT
        yield Effect(edit.row.worker, wording, first_day=edit.row.date, last_day=edit.row.date)


class _Decision(NamedTuple):
    """What a roster makes of a day, in a form that can be compared."""

    absent: bool
    reason: str
    shifts: frozenset[tuple[object, ...]]
    for_one_day: bool  # such hours hold even when the worker is borrowed


def _rosters(draft: Draft) -> Iterator[Effect]:
    """The days on which another of the owner's rosters wins. Absences are compared apart, as they hide the hours."""

    def decision_on(rosters: list[Roster], day: date) -> _Decision | None:
        roster = in_force(rosters, rosters[0].crew_id, day) if rosters else None
        if roster is None:
            return None
        for_one_day = bool(roster.week) and roster.first_day == roster.last_day
        return _Decision(roster.absent, roster.reason, shifts_by_weekday(roster.week), for_one_day)

    edited = {id(edit.row) for edit in draft.edits(Roster)}
    for owner, before, after in _by_owner(draft.edits(Roster), "owner"):
        first_day = min(roster.first_day for roster in before + after)
        others = [row for row in draft.of(Roster, owner) if id(row) not in edited and row.overlaps(first_day, None)]
        is_stored_crew = isinstance(owner, Crew) and owner.pk
        members = draft.read(owner.memberships.during(first_day, None)) if is_stored_crew else []
        effects = []
        for absent in {roster.absent for roster in before + after}:
            old = [roster for roster in before + others if roster.absent == absent]
            new = [roster for roster in after + others if roster.absent == absent]
            for difference in _differences(old, new, decision_on):
                wording = _roster_wording(difference.new, absent)
                effects.append(_dated(owner, wording, difference._replace(old=None, new=None), members))
        yield from effects or [Effect(owner, SAME_HOURS)]


def _roster_wording(decision: _Decision | None, of_absences: bool) -> Wording:
    if of_absences:
        return ABSENT if decision else NOT_ABSENT
    if decision is None:
        return ROSTER_ENDS
    return OTHER_HOURS if decision.shifts else DAYS_OFF


def _devices(draft: Draft) -> Iterator[Effect]:
    def device_at(assignments: list[Assignment], moment: datetime) -> Device | None:
        return assignments[0].device if assignments else None

    for worker, before, after in _by_owner(draft.edits(Assignment), "worker"):
        for is_tracker in {row.device.is_tracker for row in before + after}:
            old_rows = [row for row in before if row.device.is_tracker == is_tracker]
            new_rows = [row for row in after if row.device.is_tracker == is_tracker]
            edited = _EditedRows(worker, old_rows, new_rows)
            all_rows = [row for row in draft.of(Assignment, worker) if row.device.is_tracker == is_tracker]
            for difference in _differences(old_rows, new_rows, device_at):
                start, end, old, new = difference
                wordings = SWAPS if old and new else (GETS if new else GIVES_UP)
                wording = _true_wording(wordings, difference, edited, all_rows, device_at)
                last_day = worker.site.date_of(end - SECOND) if end else None
                days = WorkerDays(worker, worker.site.date_of(start), last_day)
                yield Effect(worker, wording, old, new, start=start, end=end, reach=[days])


def _dated(
    subject: Worker | Crew, wording: Wording, difference: Difference, members: Iterable[Membership] = ()
) -> Effect:
    """The effect of a difference between two dates. For a crew, it reaches those of `members` that hold then."""
    first_day = difference.start
    last_day = difference.end - DAY if difference.end else None
    effect = Effect(subject, wording, difference.old, difference.new, first_day=first_day, last_day=last_day)
    if isinstance(subject, Worker):
        effect.reach = [WorkerDays(subject, first_day, last_day)]
    for row in members:
        if row.overlaps(first_day, last_day):
            until = min(filter(None, [last_day, row.last_day]), default=None)
            effect.reach.append(WorkerDays(row.worker, max(first_day, row.first_day), until))
    return effect


class _EditedRows(NamedTuple):
    owner: Any
    before: list[Any]
    after: list[Any]


def _by_owner(edits: Iterable[Edit], link: str) -> Iterable[_EditedRows]:
    """Each owner, with their edited rows as they were and as they will be."""
    found: dict[int, _EditedRows] = {}

    def beside(row: Any) -> _EditedRows:
        owner = getattr(row, link)
        if id(owner) not in found:
            found[id(owner)] = _EditedRows(owner, [], [])
        return found[id(owner)]

    for edit in edits:
        if edit.before is not None:
            beside(edit.before).before.append(edit.before)
        if not edit.removed:
            beside(edit.row).after.append(edit.row)
    return found.values()


def _true_wording(
    wordings: Wordings, difference: Difference, edited: _EditedRows, all_rows: list[Any], value_at: ValueAt
) -> Wording:
    """The wording that says what happens at the difference's start. `all_rows` are the worker's, after the edits."""
    if len(all_rows) == 1 and not edited.before:  # as for each first watch of an import
        return wordings.plain
    edited_ids = {id(row) for row in edited.after}
    unedited = [row for row in all_rows if id(row) not in edited_ids]
    recorded = _transitions(edited.before + unedited, value_at)
    planned = _transitions(all_rows, value_at)
    start = difference.start

    if start not in planned:
        added_later = _only_in(planned, recorded, after=start)
        return wordings.later if difference.old in added_later else wordings.called_off
    previous_start = max((since for since in planned if since < start), default=None)
    if planned.get(previous_start) != difference.old:
        return wordings.instead
    dropped_later = _only_in(recorded, planned, after=start)
    return wordings.earlier if difference.new in dropped_later else wordings.plain


def _only_in(transitions: dict[Any, Any], others: dict[Any, Any], after: Any) -> list[Any]:
    """The values of those transitions after a date or moment that the `others` lack."""
    return [value for since, value in transitions.items() if since > after and (since, value) not in others.items()]


def _transitions(rows: list[Any], value_at: ValueAt) -> dict[Any, Any]:
    """Each date or moment at which the rows' value changes, with the value from then on."""
    stretches = _differences([], rows, value_at)
    ends = {stretch.end: None for stretch in stretches if stretch.end}
    return ends | {stretch.start: stretch.new for stretch in stretches}


def _differences(before: list[Any], after: list[Any], value_at: ValueAt) -> list[Difference]:
    """Where the two lists of rows give different values."""
    if len(before) + len(after) == 1:  # as for each new worker of an import
        start, end = _span((before or after)[0])
        difference = Difference(start, end, value_at(before, start), value_at(after, start))
        return [difference] if difference.old != difference.new else []
    old_spans = [_span(row) for row in before]
    new_spans = [_span(row) for row in after]
    edges = sorted({edge for span in old_spans + new_spans for edge in span if edge})
    old_rows = _holding(before, old_spans, edges)
    new_rows = _holding(after, new_spans, edges)
    differences: list[Difference] = []
    for start, end in zip_longest(edges, edges[1:]):
        old = value_at(old_rows[start], start)
        new = value_at(new_rows[start], start)
        if old is new or old == new:
            continue
        latest = differences[-1] if differences else None
        if latest and (latest.end, latest.old, latest.new) == (start, old, new):
            differences[-1] = latest._replace(end=end)
        else:
            differences.append(Difference(start, end, old, new))
    return differences


def _span(row: Assignment | Membership | Roster) -> tuple[Any, Any]:
    """When the row begins, and when it first no longer holds, if ever."""
    if isinstance(row, Assignment):
        return row.start, row.end
    return row.first_day, row.last_day + DAY if row.last_day else None


def _holding(rows: list[Any], spans: list[tuple[Any, Any]], edges: list[Any]) -> dict[Any, list[Any]]:
    """For each of the edges, which are in order and include those of every row's span, the rows that hold there."""
    holding: dict[Any, list[Any]] = {edge: [] for edge in edges}
    for row, (start, end) in zip(rows, spans, strict=True):
        for edge in edges[bisect_left(edges, start) : bisect_left(edges, end) if end else None]:
            holding[edge].append(row)
    return holding
