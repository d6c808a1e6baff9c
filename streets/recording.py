"""A supervisor's word that streets were swept. It is always shown apart from what the watches found."""

from datetime import date

import numpy as np
from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from core.errors import Refusal
from fleet.access import managed_sites, supervised_crews
from fleet.models import AuditEntry, Site
from matching.geometry import Indices
from streets import packing
from streets.beats import all_segments
from streets.models import BeatTerms, RecordedSweep


def in_charge_of(user: User, site: Site, day: date) -> Indices:
    """The segments that the user may record for that day: their crews' beats, or all beats of a site they manage."""
    beats = BeatTerms.objects.filter(beat__site=site).on(day)
    if not managed_sites(user).filter(pk=site.pk).exists():
        beats = beats.filter(crew__in=supervised_crews(user))
    return all_segments(beats)


def may_withdraw(user: User, sweep: RecordedSweep) -> bool:
    return bool(np.isin(sweep.segments, in_charge_of(user, sweep.site, sweep.date)).any())


@transaction.atomic
def record(user: User, site: Site, day: date, segments: Indices, reason: str) -> None:
    if day > site.today():
        raise Refusal(_("That day has not come yet."))
    if not np.isin(segments, in_charge_of(user, site, day)).all():
        raise Refusal(_("Choose only streets that were on your crews' beats that day."))
    site.recorded_sweeps.create(
        date=day, packed_segments=packing.pack_segments(segments), reason=reason, author=user.username
    )
    AuditEntry.record(user, AuditEntry.Action.CORRECT, f"Streets of {site.name}, {day}")


@transaction.atomic
def withdraw(user: User, sweep: RecordedSweep) -> None:
    standing = RecordedSweep.objects.filter(pk=sweep.pk, withdrawn=None)
    if standing.update(withdrawn=timezone.now(), withdrawn_by=user.username):
        AuditEntry.record(user, AuditEntry.Action.WITHDRAW, f"Streets of {sweep.site.name}, {sweep.date}")
