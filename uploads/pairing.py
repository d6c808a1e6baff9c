"""Pairing: a short code, typed or scanned, that an app exchanges for its device's key."""

from collections.abc import Sequence
from datetime import timedelta

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from core.errors import Refusal
from fleet.keys import hash_code, hash_key, new_code, new_key
from fleet.models import AuditEntry, Device
from uploads.models import PairingCode
from uploads.samples import hold_device

CODE_LIFE = timedelta(days=30)
ANOTHER_TRY_WITHIN = timedelta(minutes=10)
PURPOSE = "pairing code"


class TrackersCode(Refusal):
    """The code is good, but not for an app that sends movement."""


@transaction.atomic
def issue(devices: Sequence[Device]) -> list[str]:
    """Replace these devices' codes, and give the only copy of each. A device's key works until its code is used."""
    # A code lasts only as long as the key that it replaces, so that revoking a key ends both.
    keyless = [device for device in devices if not device.key_hash]
    for device in keyless:
        device.key_hash = hash_key(new_key())
    Device.objects.bulk_update(keyless, ["key_hash"])

    codes = [new_code() for _device in devices]
    expires = timezone.now() + CODE_LIFE
    rows = [
        PairingCode(device=device, code_hash=hash_code(PURPOSE, code), expires=expires, key_hash=str(device.key_hash))
        for device, code in zip(devices, codes, strict=True)
    ]
    PairingCode.objects.bulk_create(
        rows,
        update_conflicts=True,
        unique_fields=["device"],
        update_fields=["code_hash", "expires", "key_hash", "used"],
    )
    return codes


def redeem(code: str, *, for_movement: bool = False) -> tuple[Device, str]:
    """Give a code's device a new key.

    The answer may be lost on its way, so the code works again for a few minutes, unless that key is in use. An app
    that sends movement cannot use a tracker's code, and leaves it unspent.
    """
    matching = PairingCode.objects.filter(code_hash=hash_code(PURPOSE, code), expires__gt=timezone.now())
    device = _open_pairing(matching).device  # anyone can send a wrong code, so that must take no write lock
    if for_movement and device.is_tracker:
        raise TrackersCode(_("This card is for a tracker, which sends no movement. Ask an admin for a watch's card."))
    with transaction.atomic():
        hold_device(device.pk)
        pairing = _open_pairing(matching)  # again, now that nobody else can use it
        key = pairing.device.issue_key()
        matching.update(key_hash=hash_key(key), used=pairing.used or timezone.now())
        AuditEntry.record(None, AuditEntry.Action.KEY, f"Paired {pairing.device}")
    return pairing.device, key


def _open_pairing(matching: QuerySet[PairingCode]) -> PairingCode:
    """The code as it is stored now. Refuses one that cannot be used."""
    pairing = matching.select_related("device").first()
    if not pairing or not _is_open(pairing):
        raise Refusal(_("This code is wrong, used or expired. Ask an admin for a new one."))
    return pairing


def _is_open(pairing: PairingCode) -> bool:
    if pairing.key_hash != pairing.device.key_hash:
        return False
    if not pairing.used:
        return True
    key_in_use = pairing.device.last_contact and pairing.device.last_contact > pairing.used
    return not key_in_use and timezone.now() < pairing.used + ANOTHER_TRY_WITHIN
