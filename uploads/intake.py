"""Storing a `Delivery`, whichever way it came, and noting what a device should do differently."""

from typing import NamedTuple

from django.utils import timezone

from fleet.models import Device
from uploads import events, positions
from uploads.feeds import Delivery
from uploads.fixes import Fixes
from uploads.models import Event, LastRefusal, Upload
from uploads.models.contact import LONGEST_REASON

Cause = LastRefusal.Cause

POSITIONS_OFF = "This site does not collect positions, so they were not kept."
MISDATED = "A position: The time lies before 2010 or in the future."


class Kept(NamedTuple):
    positions: int  # those that the trail holds already count too
    warning: str = ""  # why others were not kept


def store_events(device: Device, delivery: Delivery) -> list[Event]:
    """Call this first, and outside any transaction: whatever else of the request is refused, its events stay."""
    return [events.store(device.pk, reported) for reported in delivery.events]


def store_positions(device: Device, delivery: Delivery, beside: Upload | None = None) -> Kept:
    """Store the positions that can be used. Those that came `beside` samples share their clock's error."""
    if delivery.points and not positions.collected():
        note_refusal(device, Cause.POSITIONS_OFF, POSITIONS_OFF)
        return Kept(0, POSITIONS_OFF)
    count = 0
    if delivery.points and beside and (beside.bad_clock or beside.shift_us):
        misdated = delivery.as_fixes()
        positions.store_misdated(beside.session, misdated, corrected=not beside.bad_clock)
        count = len(misdated)
    elif delivery.points:
        possible = possible_fixes(delivery)
        positions.store(device.pk, possible)
        count = len(possible)
    if delivery.skipped:
        note_refusal(device, Cause.BAD_POSITIONS, delivery.warning)
    return Kept(count, delivery.warning)


def possible_fixes(delivery: Delivery) -> Fixes:
    """The fixes whose time can be right. The others count as skipped."""
    delivered = delivery.as_fixes()
    possible = positions.possible(delivered)
    if misdated := len(delivered) - len(possible):
        delivery.skip(MISDATED, misdated)
    return possible


def note_refusal(device: Device, cause: Cause, reason: str) -> None:
    refusal = LastRefusal(device=device, at=timezone.now(), cause=cause, reason=printable(reason))
    LastRefusal.objects.bulk_create(
        [refusal], update_conflicts=True, unique_fields=["device"], update_fields=["at", "cause", "reason"]
    )


def printable(text: str) -> str:
    """Text that a device sent, or a reason that quotes it, as it can be stored."""
    return "".join(filter(str.isprintable, text[:LONGEST_REASON]))
