from datetime import datetime, timedelta
from zlib import crc32

from django.conf import settings
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from core.models.channels import Channel
from core.models.jobs import RETRY_AFTER, Job, Jobs, Priority, lease_end

GIVEN_UP_AFTER = timedelta(days=2)
LONGEST_WAIT = timedelta(minutes=15)


class Message(Job):
    """One message to one recipient. Its words are written only as it is sent, so no name or secret rests here."""

    class Outcome(models.TextChoices):
        WAITING = "waiting", gettext_lazy("Queued")
        RETRYING = "retrying", gettext_lazy("Will be tried again")
        SENT = "sent", gettext_lazy("Sent")
        FAILED = "failed", gettext_lazy("Not delivered")
        NEEDLESS = "needless", gettext_lazy("No longer needed")

    kind = models.CharField(max_length=40)  # see core.outbox.kind
    topic = models.CharField(max_length=100, blank=True)  # what it is about; each recipient hears of that once
    details = models.JSONField(default=dict)  # the ids from which its words are written
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, null=True, related_name="+")
    channel = models.ForeignKey(Channel, models.CASCADE, null=True, related_name="messages")  # email needs none
    transport = models.CharField(max_length=20)
    address = models.CharField(max_length=254)  # an email address, or "channel" and its id
    language = models.CharField(max_length=10)
    created = models.DateTimeField(default=timezone.now, db_index=True)
    sent = models.DateTimeField(null=True)

    objects = Jobs.as_manager()
    retried_when_set_aside = False  # a message that comes days late misleads

    class Meta(Job.Meta):
        constraints = [
            models.UniqueConstraint(
                fields=["kind", "topic", "transport", "address"], condition=~models.Q(topic=""), name="told_once"
            )
        ]

    def describe(self) -> str:
        return _("A message to %(address)s") % {"address": self.channel or self.address}

    @property
    def outcome(self) -> "Message.Outcome":
        if self.sent:
            return self.Outcome.SENT
        if self.due:
            return self.Outcome.RETRYING if self.error else self.Outcome.WAITING
        return self.Outcome.FAILED if self.error else self.Outcome.NEEDLESS

    @property
    def identity(self) -> str:
        """The same at every try, so that a receiver can drop the copy that a crash causes.

        A digest that grew between two tries is no copy, so its details count too.
        """
        return f"msg_{self.pk}_{self.created.timestamp():.0f}_{crc32(repr(self.details).encode()):x}"

    @property
    def urgent(self) -> bool:
        return self.priority == Priority.LIVE

    def postpone(self, reason: str, until: datetime | None = None) -> None:
        """Wait the longer the older the message is, as other people's servers expect, and give up in the end."""
        now = timezone.now()
        age = now - self.created
        if age > GIVEN_UP_AFTER:
            self.refuse(reason)
            return
        backed_off = now + min(age / 4, LONGEST_WAIT)
        super().postpone(reason, max(backed_off, now + RETRY_AFTER if self.urgent else lease_end()))
