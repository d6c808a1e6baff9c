"""How well each device is sending, and what its latest samples look like."""

from contextlib import suppress
from datetime import datetime, timedelta
from typing import NamedTuple

import numpy as np
from django.db import models
from django.db.models import Case, F, Q, Value, When
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from fleet.models import Device
from recognition.signal.overlaps import merge
from recognition.signal.recording import MICROS, Recording
from uploads import codec, samples
from uploads.models import Upload

USELESS_AFTER = timedelta(minutes=30)  # of contact without anything useful
SILENT_AFTER = timedelta(days=3)  # longer than a weekend
LATEST_S = 10
MOST_FRAGMENTS = 100  # more than any app sends in those seconds


class Health(models.TextChoices):
    NEVER = "never", _("Never connected")
    USELESS = "useless", _("Sending nothing useful")
    WRONG_CLOCK = "clock", _("Wrong clock")
    SILENT = "silent", _("Silent for days")
    WELL = "well", _("Sending well")


def health() -> Case:
    """An expression for the `Health` of each device in a query."""
    held_back = Upload.objects.filter(bad_clock=True).values("device")
    nothing_useful = Q(last_useful=None) | Q(last_useful__lt=F("last_contact") - USELESS_AFTER)
    return Case(
        When(last_contact=None, then=Value(Health.NEVER)),
        When(last_contact__lt=timezone.now() - SILENT_AFTER, then=Value(Health.SILENT)),
        When(nothing_useful, then=Value(Health.USELESS)),
        When(pk__in=held_back, then=Value(Health.WRONG_CLOCK)),
        default=Value(Health.WELL),
    )


class Latest(NamedTuple):
    """The last few seconds that a device sent, by its own clock."""

    recording: Recording
    received: datetime

    @property
    def rate_hz(self) -> float | None:
        steps = np.diff(self.recording.times)
        return MICROS / float(np.median(steps)) if len(steps) else None

    @property
    def gravity_g(self) -> float:
        """The median magnitude, which is near 1 if the unit is right and gravity is left in."""
        return float(np.median(np.linalg.norm(self.recording.mg.astype(np.float64), axis=1))) / 1000

    @property
    def lead_s(self) -> float:
        """How far the last sample's time lies after its arrival: the clock's error, less the delay in sending."""
        return float(self.recording.times[-1]) / MICROS - self.received.timestamp()


def latest_samples(device: Device, since: datetime) -> Latest | None:
    """The end of what arrived last, if that was after this time."""
    fragments = list(device.fragments.filter(received__gt=since).order_by("-pk")[:MOST_FRAGMENTS])
    pieces = []
    for fragment in fragments:
        with suppress(ValueError):
            pieces.append(codec.decode(bytes(fragment.data)))
    if pieces:
        return Latest(_last_seconds(pieces, ending_with=pieces[0]), fragments[0].received)

    uploads = Upload.objects.filter(device=device, received__gt=since, session__from_file=False)
    if row := uploads.order_by("-received").first():
        with suppress(Upload.DoesNotExist):  # packed or erased a moment ago
            loaded = samples.load(row, row.end - timedelta(seconds=LATEST_S), row.end)
            pieces = [stored.recording for stored in loaded if stored.recording is not None]
            if pieces:
                return Latest(_last_seconds(pieces, ending_with=pieces[-1]), row.received)
    return None


def _last_seconds(pieces: list[Recording], ending_with: Recording) -> Recording:
    end = (int(ending_with.times[-1]) + 1000) / MICROS
    return merge(pieces, end - LATEST_S, end)
