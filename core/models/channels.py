import json
from typing import Any

from cryptography.fernet import InvalidToken
from django.conf import settings
from django.db import models
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from core.encryption import cipher
from core.errors import Refusal


class Severity(models.IntegerChoices):
    WATCH = 1, _("Watch")
    HEALTH = 2, _("Health")
    EMERGENCY = 3, _("Emergency")


class Channel(models.Model):
    """A way to reach a person or, as a webhook, another program."""

    class Transport(models.TextChoices):
        EMAIL = "email", _("Email")
        PUSH = "push", _("Notifications")
        APPRISE = "apprise", _("SMS or messenger")
        WEBHOOK = "webhook", _("Webhook")

    class Wanted(models.IntegerChoices):
        """The least severity of the alerts that a channel carries."""

        ALL = Severity.WATCH.value, _("All alerts")
        HEALTH = Severity.HEALTH.value, _("Emergencies, breaks and rest")
        EMERGENCIES = Severity.EMERGENCY.value, _("Emergencies only")
        NONE = Severity.EMERGENCY.value + 1, _("Nothing")

    class Announcement(models.TextChoices):
        """What a webhook can be told of, besides alerts."""

        SHIFT_FINISHED = "shift.finished", _("Finished shifts")
        REPORT_ISSUED = "report.issued", _("Issued service reports")

    ENTERED_BY_ADMINS = (Transport.APPRISE, Transport.WEBHOOK)

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, null=True, related_name="channels")
    transport = models.CharField(max_length=20, choices=Transport)
    name = models.CharField(_("name"), max_length=100, blank=True)
    least_severity = models.PositiveSmallIntegerField(_("alerts"), choices=Wanted, default=Wanted.ALL)
    events = models.JSONField(default=list)
    sealed = models.BinaryField(default=b"")  # see `secrets`
    failing = models.BooleanField(default=False)  # its last try was not delivered, so nobody may count on it
    created = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["id"]
        constraints = [
            # An email channel has no address of its own: it holds only what the login wants sent to its address.
            models.UniqueConstraint(fields=["user"], condition=Q(transport="email"), name="one_email_channel")
        ]

    def __str__(self) -> str:
        return self.name or self.get_transport_display()

    @property
    def secrets(self) -> dict[str, Any]:
        """The address and keys that the transport needs. They rest encrypted, and no page shows them."""
        try:
            return dict(json.loads(cipher("channel").decrypt(bytes(self.sealed))))
        except InvalidToken:
            raise Refusal(gettext("The site's secret has changed, so this channel must be added again.")) from None

    @secrets.setter
    def secrets(self, secrets: dict[str, Any]) -> None:
        self.sealed = cipher("channel").encrypt(json.dumps(secrets).encode())
