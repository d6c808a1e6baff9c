"""Putting a wrong clock right."""

from datetime import timedelta

from django.db import transaction
from django.db.models import Count, F, Max, Min, Q, QuerySet
from django.utils.translation import gettext as _

from core.errors import Refusal
from uploads import codec, samples
from uploads.files import stored_bytes
from uploads.models import Upload, WatchSession

AFFECTED = Q(bad_clock=True) | ~Q(shift_us=0)


def sessions_with_bad_clock() -> QuerySet[WatchSession]:
    sessions = WatchSession.objects.filter(uploads__bad_clock=True).select_related("device")
    return sessions.annotate(count=Count("uploads"), first=Min("uploads__start"), last=Max("uploads__received"))


def likely_offset_s(session: WatchSession) -> float:
    """Samples cannot arrive before they are measured, so the promptest upload gives the best estimate."""
    if session.clock_offset_s is not None and not session.uploads.filter(bad_clock=True).exists():
        return session.clock_offset_s
    lag = session.uploads.filter(bad_clock=True).aggregate(lag=Min(F("received") - F("end")))["lag"]
    return int(lag.total_seconds()) if lag else 0


def correct(session: WatchSession, offset_s: float) -> int:
    """Shift the session's misdated uploads, past and to come. Says how many still have no possible time."""
    affected = session.uploads.filter(AFFECTED)
    if not any(_fits(upload, offset_s) for upload in affected):
        raise Refusal(_("With that offset the samples would lie before 2010 or in the future."))
    session.clock_offset_s = offset_s
    session.save(update_fields=["clock_offset_s"])
    for upload in affected:
        recording = codec.decode(stored_bytes(upload))
        with transaction.atomic():
            samples.hold_device(upload.device_id)
            samples.place(upload, recording)
    return session.uploads.filter(bad_clock=True).count()


def _fits(upload: Upload, offset_s: float) -> bool:
    move = timedelta(seconds=offset_s, microseconds=-upload.shift_us)
    try:
        return samples.is_plausible(upload.start + move, upload.end + move)
    except OverflowError:
        return False
