from django.conf import settings
from django.db import models
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from core.models import Job, Jobs
from fleet.models import Assignment, Site, Worker
from timelines.models.alerts import Alert, between
from uploads.models import Event


class Emergency(Job):
    """What an emergency's alert needs beyond an ordinary one's. As a job, it is the next step of its escalation."""

    alert = models.OneToOneField(Alert, models.CASCADE, related_name="emergency")
    first_at = models.DateTimeField()  # the first call, or the impact
    last_at = models.DateTimeField()  # the latest
    calls = models.PositiveIntegerField(default=1)
    event = models.ForeignKey(Event, models.SET_NULL, null=True, related_name="+")  # whose place is the best known
    next_step = models.PositiveSmallIntegerField(default=0)  # its index in the chain
    told = models.ManyToManyField(settings.AUTH_USER_MODEL, related_name="+")  # they may see it, whatever their crews

    objects = Jobs.as_manager()

    def describe(self) -> str:
        return gettext("Escalating emergency %(number)d") % {"number": self.alert_id}

    def next_wearer(self) -> Worker | None:
        """Whoever had the device when the call arrived, if that is not the one who had it when the call was made."""
        if not self.event:
            return None
        held = Assignment.objects.filter(device=self.event.device_id).at(self.event.received)
        assignment = held.exclude(worker=self.alert.worker_id).select_related("worker__site").first()
        return assignment.worker if assignment else None


class EscalationStep(models.Model):
    """Whom a site tells of an emergency, and how long it then waits for someone to take it."""

    class Who(models.TextChoices):
        SUPERVISORS = "supervisors", _("The crew's supervisors")
        MANAGERS = "managers", _("The site's managers")
        ADMINS = "admins", _("All admins")
        LOGIN = "login", _("One person")

    site = models.ForeignKey(Site, models.CASCADE, related_name="escalation_steps")
    who = models.CharField(_("who is told"), max_length=12, choices=Who)
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, null=True, blank=True, related_name="+")
    wait_min = models.PositiveSmallIntegerField(_("minutes until the next step"), default=3, validators=between(0, 60))

    class Meta:
        ordering = ["id"]
