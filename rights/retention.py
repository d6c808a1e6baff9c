"""How long things are kept: choosing the periods, seeing what they would delete, and deleting it."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from math import inf
from time import monotonic

from django.contrib.auth.models import User
from django.db import transaction

from core import personal_data
from core.background import wake
from core.personal_data import Amount, Expiry, Hold, RetentionPeriod, Table
from fleet.models import AuditEntry
from rights.models import Retention

Periods = Mapping[str, int | None]  # days by a period's name; None is for ever


def is_chosen() -> bool:
    """Whether an admin has chosen periods. Keeping for ever is a choice too."""
    return Retention.objects.exists()


def in_force() -> Periods:
    """The days of every period: as chosen, or else its default."""
    chosen = Retention.objects.values_list("days", flat=True).first() or {}
    return {period.name: chosen.get(period.name, period.default_days) for period in personal_data.periods()}


def descriptions_by_days() -> list[tuple[int | None, list[str]]]:
    """What the register of personal data describes, grouped by how long it is kept, the shortest first."""
    expiry = Expiry(in_force())
    by_days = defaultdict(list)
    for table in personal_data.tables():
        if table.description:
            by_days[expiry.days_kept(*table.periods)].append(str(table.description))
    return [(days, by_days[days]) for days in sorted(by_days, key=lambda days: days or inf)]


@transaction.atomic
def choose(admin: User, days: Periods) -> None:
    """Set these periods. Any others stay as they are."""
    Retention.objects.update_or_create(pk=1, defaults={"days": {**in_force(), **days}})
    in_words = [f"{name}: {length} days" if length else f"{name}: for ever" for name, length in days.items()]
    AuditEntry.record(admin, AuditEntry.Action.RETAIN, "; ".join(in_words))
    wake("rights.tasks.expire")


@dataclass
class Preview:
    deleted: list[tuple[Table, Amount]]
    notes: list[str]


class PreviewedExpiry(Expiry):
    """Since nothing is deleted, the holds that were found for one table can serve the next."""

    def __init__(self, days: Periods) -> None:
        super().__init__(days)
        self._holds: dict[tuple[str, int | None], list[Hold]] = {}

    def holds(self, period: RetentionPeriod, device_id: int | None = None) -> list[Hold]:
        key = period.name, device_id
        if key not in self._holds:
            self._holds[key] = super().holds(period, device_id)
        return self._holds[key]


def preview(days: Periods) -> Preview:
    """What these periods would delete now."""
    expiry = PreviewedExpiry(days)
    tables = personal_data.tables()
    amounts = [(table, table.amount_expired(expiry)) for table in tables if table.periods]
    return Preview(
        deleted=[(table, amount) for table, amount in amounts if amount.rows],
        notes=[note for table in tables for note in table.expiry_notes(expiry)],
    )


def expire(seconds: float = 10) -> bool:
    """Delete what is past its period, for about this long, and say whether there is more to do.

    A change of periods stops it at the next step.
    """
    deadline = monotonic() + seconds
    days = in_force()
    expiry = Expiry(days)
    for table in personal_data.dependents_first():
        for _step in table.expire(expiry):
            if monotonic() > deadline or in_force() != days:
                return True
    return False
