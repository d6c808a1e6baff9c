"""Getting devices connected, and seeing why one is not."""

from datetime import timedelta

from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from fleet.models import Device

LONGEST_REASON = 300


class LastRefusal(models.Model):
    """The latest request of a device that was of no use, wholly or in part."""

    class Cause(models.TextChoices):
        """Each label says what an admin can do."""

        UNREADABLE = "unreadable", _("Check the app's settings, or show this reason to its maker.")
        TOO_LARGE = "too_large", _("Have it send more often, so that each upload is smaller.")
        TOO_OFTEN = "too_often", _("Have it send less often than twice a second.")
        NO_WATCH_DATA = "no_watch_data", _("In Sensor Logger, turn on the watch's Wrist Motion and Heart Rate.")
        POSITIONS_OFF = "positions_off", _("Turn positions on under Watches, or turn them off on the device.")
        BAD_POSITIONS = "bad_positions", _("Check the device's clock and its location settings.")

    device = models.OneToOneField(Device, models.CASCADE, primary_key=True, related_name="last_refusal")
    at = models.DateTimeField(default=timezone.now)
    cause = models.CharField(max_length=20, choices=Cause)
    reason = models.CharField(max_length=LONGEST_REASON)  # as the device was told

    @property
    def is_outdated(self) -> bool:
        """Whether the device has gone on sending without it."""
        return bool(self.device.last_contact and self.device.last_contact > self.at + timedelta(minutes=30))


class PairingCode(models.Model):
    """A short code that an app exchanges for its device's key. See `uploads.pairing`."""

    device = models.OneToOneField(Device, models.CASCADE, primary_key=True, related_name="pairing_code")
    code_hash = models.CharField(max_length=64, unique=True)
    expires = models.DateTimeField()
    key_hash = models.CharField(max_length=64)  # the device's; if that changes in any other way, the code ends
    used = models.DateTimeField(null=True)


class Forwarder(models.Model):
    """A tracking server that passes on the positions and alarms of many devices, under one key."""

    name = models.CharField(_("name"), max_length=100, unique=True)
    key_hash = models.CharField(max_length=64, unique=True, editable=False)
    last_contact = models.DateTimeField(null=True, editable=False)
    refused_at = models.DateTimeField(null=True, editable=False)
    refusal = models.CharField(max_length=LONGEST_REASON, blank=True, editable=False)

    def __str__(self) -> str:
        return self.name
