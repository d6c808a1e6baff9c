"""What an import would do. It is worked out in memory, so the write lock is held only to store it."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date
from typing import Any

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db import IntegrityError, transaction
from django.db.models import Count, Max, Model
from django.utils import timezone
from django.utils.translation import gettext as _

from core.errors import Refusal
from fleet.keys import hash_key, new_key
from fleet.models import Assignment, Crew, Device, Hours, LoginCode, Membership, Roster, Site, Worker
from fleet.signals import imported

# In the order of writing, with the fields that an import may change in a stored row.
WRITTEN: dict[type[Model], list[str]] = {
    Crew: [],
    User: [],
    LoginCode: [],
    Worker: ["name", "site", "user"],
    Device: ["kind", "key_hash"],
    Membership: ["last_day"],
    Assignment: ["end"],
    Roster: [],
    Hours: [],
}


class Changes:
    def __init__(self, *, renew: bool = False) -> None:
        """`renew` gives new secrets to the named logins and watches that were never used."""
        self.renew, self.now, self._state = renew, timezone.now().replace(microsecond=0), _state()
        self.new: dict[type[Model], list[Any]] = defaultdict(list)
        self.edited: dict[type[Model], dict[int, Any]] = defaultdict(dict)
        self.removed: dict[type[Model], list[int]] = defaultdict(list)
        self.since: dict[int, date] = {}
        self.errors: list[tuple[int, str]] = []
        self.notes: list[str] = []
        self.codes: list[tuple[str, str, str]] = []
        self.keys: dict[str, tuple[str, str, str]] = {}

    def __bool__(self) -> bool:
        return any(any(rows.values()) for rows in (self.new, self.edited, self.removed))

    @contextmanager
    def row(self, number: int) -> Iterator[None]:
        try:
            yield
        except Refusal as refusal:
            self.errors.append((number, str(refusal)))
        except ValidationError as error:
            self.errors.append((number, " ".join(error.messages)))

    def save(self, row: Model) -> None:
        """Note a new row, or an edit to a stored one."""
        if row.pk:
            self.edited[type(row)][row.pk] = row
        else:
            self.new[type(row)].append(row)

    def touch(self, worker_id: int | None, first: date) -> None:
        if worker_id:
            self.since[worker_id] = min(first, self.since.get(worker_id, first))

    def give_key(self, device: Device, holder: str) -> None:
        key = new_key()
        device.key_hash = hash_key(key)
        self.keys[device.serial] = device.serial, holder, key
        self.save(device)

    def apply(self) -> None:
        if self.errors:
            raise Refusal(_("Nothing was imported, because some rows have errors."))
        conflict = Refusal(_("Someone changed the fleet meanwhile. Nothing was imported; please try again."))
        try:
            with transaction.atomic():
                if _state() != self._state:
                    raise conflict
                self._write()
        except IntegrityError:
            raise conflict from None

    def _write(self) -> None:
        for model in list(WRITTEN)[::-1]:
            if ids := self.removed[model]:
                gone = model._base_manager.filter(pk__in=ids)
                gone._raw_delete(gone.db)  # without a signal for each row
        for model, fields in WRITTEN.items():
            model._base_manager.bulk_create(self.new[model])
            if rows := list(self.edited[model].values()):
                model._base_manager.bulk_create(rows, update_conflicts=True, update_fields=fields, unique_fields=["id"])
        imported.send(None, since=self.since, memberships=self.new[Membership], assignments=self.new[Assignment])


def _state() -> list[dict[str, Any]]:
    models: list[type[Model]] = [Site, *WRITTEN]
    return [model._base_manager.aggregate(Count("pk"), Max("pk")) for model in models]
