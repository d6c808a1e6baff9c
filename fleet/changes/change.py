"""A planned change, and the one place where it is stored, logged and announced."""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import date
from functools import cached_property
from typing import NamedTuple, TypeVar

from django.contrib.auth.models import User
from django.db import IntegrityError, transaction
from django.db.models import ProtectedError
from django.dispatch import Signal
from django.utils import timezone
from django.utils.translation import gettext as _

from core import bulk
from core.errors import Refusal
from fleet.changes.draft import Draft, Supervision
from fleet.changes.effects import Action, Effect, effects_of
from fleet.changes.snapshots import keep_for_undoing
from fleet.models import AuditEntry, Crew, Device, Membership, Revision, Rewrite, Worker
from fleet.models.logins import FormerSupervisor

# Sent with `change` inside its transaction, once its rows are written. Listeners read `change.effects`.
fleet_changed = Signal()


class Conflict(Refusal):
    """Another change was applied between the planning of this one and its turn."""


class Secret(NamedTuple):
    """A new login code or key. Only its hash is stored, so this is the one copy."""

    name: str  # the username or serial number
    holder: str
    value: str


class Change(Draft):
    """Plan it with the functions of `fleet.changes`; then read its `effects`, `apply` it, or both.

    A function that raises a Refusal may have made part of its edits, so that change must not be applied.
    """

    def __init__(self, user: User | None) -> None:
        """`user` is who the log will name. What they may change is for the caller to check."""
        super().__init__()
        self.user = user
        self.now = timezone.now().replace(microsecond=0)  # timelines know only whole seconds
        self.notes: list[str] = []  # what was asked for but is left undone, and why
        self.codes: list[Secret] = []
        self.keys: list[Secret] = []
        self.applied = False
        self.undoes: Rewrite | None = None
        self.rewrite: Rewrite | None = None  # once applied, what to undo it by, if it reached into the past
        self._revision = Revision.objects.values_list("number", flat=True).first() or 0

    @cached_property
    @bulk.without_collecting_garbage()
    def effects(self) -> list[Effect]:
        """All that the change does. Ask only when the planning is over."""
        return effects_of(self, self.now)

    @property
    def rewrites_past(self) -> bool:
        return any(effect.past for effect in self.effects)

    @property
    def fingerprint(self) -> str:
        """Equal for two plans that a preview would show alike, so a confirmation can be held to its preview."""
        digest = hashlib.sha256()
        for effect in self.effects:
            start = effect.start if effect.start != self.now else None
            end = effect.end if effect.end != self.now else None
            who = [str(effect.subject), effect.subject.pk, sorted(days.worker.pk or 0 for days in effect.past)]
            what = [effect.wording.text, str(effect.old), str(effect.new), effect.private]
            digest.update(repr([who, what, effect.first_day, effect.last_day, start, end]).encode())
        return digest.hexdigest()

    def crew_on(self, worker: Worker, day: date) -> Crew | None:
        """The crew that the change leaves the worker in on that day."""
        for row in self.of(Membership, worker):
            if row.covers(day):
                return row.crew
        return None

    @bulk.without_collecting_garbage()
    def apply(self) -> None:
        """Store, log and announce the change, all or nothing. Refused if another was applied since it was planned."""
        if not self:
            self.applied = True
            return
        effects = self.effects
        conflict = Conflict(_("Someone changed the fleet meanwhile. Nothing was changed; please try again."))
        try:
            with transaction.atomic():
                if Revision.lock() != self._revision:
                    raise conflict
                self.store()
                AuditEntry.record_many(self.user, self._log_entries(effects))
                if self.undoes:
                    Rewrite.objects.filter(pk=self.undoes.pk).update(undone=True)
                if self.rewrites_past:
                    actions = sorted({effect.wording.action for effect in effects if effect.past})
                    if self.undoes:  # or the list of changes would show it just like the change that it took back
                        actions.insert(0, Action.UNDO)
                    self.rewrite = keep_for_undoing(self, self.user, actions)
        except ProtectedError:
            raise Refusal(_("That cannot be deleted, because records name it.")) from None
        except IntegrityError:
            raise conflict from None
        self.applied = True

    def store(self) -> None:
        """The part of `apply` that writes the rows and announces them."""
        self.effects  # noqa: B018  # worked out now, while new rows can be told from stored ones
        Revision.lock()
        self._note_former_supervisors()
        self.write()
        Revision.advance()
        fleet_changed.send(Change, change=self)

    def _note_former_supervisors(self) -> None:
        for edit in self.edits(Supervision):
            if edit.removed:
                FormerSupervisor.objects.update_or_create(user=edit.row.user, defaults={"site": edit.row.crew.site})

    def _log_entries(self, effects: list[Effect]) -> Iterator[tuple[Action, str, int | None, int | None]]:
        """For each effect: the action, its words, the worker's id and the crew's."""
        self.preload(Membership, [effect.subject for effect in effects if isinstance(effect.subject, Worker)])
        handed_out = {id(effect.new) for effect in effects}
        for effect in effects:
            subject = effect.subject
            if isinstance(subject, Device) and id(subject) in handed_out and effect.wording.action == Action.ENROL:
                continue  # its worker's entry names it
            action = Action.UNDO if self.undoes else effect.wording.action
            if isinstance(subject, Worker):
                crew = self.crew_on(subject, effect.first_day or subject.site.date_of(effect.start or self.now))
                crew = crew or (effect.old if isinstance(effect.old, Crew) else None)
                yield action, effect.log_text, subject.id, crew.id if crew else None
            else:
                yield action, effect.log_text, None, subject.pk if isinstance(subject, Crew) else None


Planned = TypeVar("Planned", bound=Change)


def apply_if(plan: Callable[[], Planned], approved: Callable[[Planned], bool]) -> Planned:
    """Plan a change, and apply it if it is `approved`. Its `applied` says which.

    Planning may be slow, so nobody is kept waiting for it unless another change got in first and it must be done again.
    """

    def attempt() -> Planned:
        change = plan()
        if approved(change):
            change.apply()
        return change

    with suppress(Conflict):
        return attempt()
    with transaction.atomic():
        Revision.lock()
        return attempt()


@contextmanager
def making(user: User | None) -> Iterator[Change]:
    """Plan a change while others wait, and apply it at the end of the block."""
    with transaction.atomic():
        Revision.lock()
        change = Change(user)
        yield change
        change.apply()
