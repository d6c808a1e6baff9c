import datetime
from typing import Self

from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.db.models import Q
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from core.models import Severity
from fleet.models import Crew, Device, Site, Worker
from uploads.models import Event


def between(least: int, most: int) -> list[MinValueValidator | MaxValueValidator]:
    return [MinValueValidator(least), MaxValueValidator(most)]


class Limits(models.Model):
    """A site has one set for usual days and one for hot days. Read them through `timelines.alerts.limits`."""

    site = models.ForeignKey(Site, models.CASCADE, related_name="limits")
    hot = models.BooleanField(default=False)
    work_min = models.PositiveSmallIntegerField(
        _("Longest work without a break, in minutes"), default=240, validators=between(10, 960)
    )
    break_min = models.PositiveSmallIntegerField(
        _("Shortest pause that counts as a break, in minutes"), default=10, validators=between(1, 120)
    )
    rest_h = models.PositiveSmallIntegerField(
        _("Least rest between two days' shifts, in hours"), default=11, validators=between(1, 24)
    )
    silent_min = models.PositiveSmallIntegerField(
        _("Longest silence of a watch, in minutes"), default=30, validators=between(10, 960)
    )
    not_worn_min = models.PositiveSmallIntegerField(
        _("Longest time not worn, in minutes"), default=45, validators=between(10, 960)
    )
    battery_percent = models.PositiveSmallIntegerField(
        _("Lowest battery, in per cent"), default=15, validators=between(1, 90)
    )
    email = models.BooleanField(_("Email new alerts to the crew's supervisors"), default=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["site", "hot"], name="two_sets_of_limits")]


class HotDay(models.Model):
    site = models.ForeignKey(Site, models.CASCADE, related_name="hot_days")
    date = models.DateField()

    class Meta:
        ordering = ["date"]
        constraints = [models.UniqueConstraint(fields=["site", "date"], name="hot_day_marked_once")]


class Alerts(models.QuerySet["Alert"]):
    def open(self) -> Self:
        return self.filter(closed=None)

    def unanswered(self) -> Self:
        return self.open().filter(acknowledged=None)

    def emergencies(self) -> Self:
        return self.filter(kind__in=EMERGENCIES)

    def ordinary(self) -> Self:
        """Those that close by themselves."""
        return self.exclude(kind__in=EMERGENCIES)

    def at_least(self, severity: int) -> Self:
        return self.filter(kind__in=[kind for kind, own in SEVERITIES.items() if own >= severity])

    def update_now(self, **fields: object) -> int:
        """Change these alerts so that a program that asks what has changed hears of it."""
        return self.update(changed_at=timezone.now(), **fields)

    def acknowledge(self, username: str, **fields: object) -> int:
        return self.unanswered().update_now(acknowledged=timezone.now(), acknowledged_by=username, **fields)


class Alert(models.Model):
    """Something that a supervisor should see to. It is open while its cause lasts; an emergency, until it is closed."""

    class Kind(models.TextChoices):  # the most urgent first
        SOS = "sos", _("Call for help")
        FALL = "fall", _("Fall reported")
        CHECK = "check", _("Check on this worker")
        LONG_WORK = "long_work", _("Needs a break")
        SHORT_REST = "short_rest", _("Too little rest")
        SILENT = "silent", _("Watch silent")
        NOT_WORN = "not_worn", _("Watch not worn")
        LOW_BATTERY = "low_battery", _("Low battery")
        FAILED_UPLOADS = "failed_uploads", _("Failed uploads")

    class Silence(models.TextChoices):
        """Why no samples come."""

        NO_WATCH = "no_watch", _("No watch is assigned to this worker.")
        NEVER_CONNECTED = "never_connected", _("The watch has never connected.")
        NO_SAMPLES = "no_samples", _("The watch is in reach, but sends no usable movement.")
        NO_CONTACT = "no_contact", _("The watch may be flat or out of reach.")

    class Ending(models.TextChoices):
        CAUSE_GONE = "cause_gone", _("Its cause had gone")
        SHIFT_ENDED = "shift_ended", _("It still held when the shift ended")
        CHANGED_CREW = "changed_crew", _("It passed to the worker's new crew")
        # Whoever closes an emergency chooses one of these.
        FALSE_ALARM = "false_alarm", _("False alarm")
        HELPED = "helped", _("Helped on the spot")
        SERVICES_CALLED = "services_called", _("Emergency services were called")
        TEST = "test", _("A test")
        OTHER = "other", _("Something else")

    # Only an emergency can lack a worker, and only an emergency names its device.
    worker = models.ForeignKey(Worker, models.CASCADE, null=True, related_name="alerts")
    device = models.ForeignKey(Device, models.PROTECT, null=True, related_name="+", db_index=False)
    crew = models.ForeignKey(Crew, models.SET_NULL, null=True, related_name="alerts")  # when it opened
    date = models.DateField(null=True)  # of the worker's day; None in alerts of 0.1.0, which are dated by `opened`
    kind = models.CharField(max_length=20, choices=Kind)
    silence = models.CharField(max_length=20, choices=Silence, blank=True, default="")
    amount = models.PositiveIntegerField(default=0)  # what was measured when it opened: seconds, or per cent
    hot = models.BooleanField(default=False)
    opened = models.DateTimeField(default=timezone.now)
    acknowledged = models.DateTimeField(null=True)
    acknowledged_by = models.CharField(max_length=150, blank=True)
    note = models.TextField(blank=True, default="")
    closed = models.DateTimeField(null=True, db_index=True)
    closed_by = models.CharField(max_length=150, blank=True, default="")
    ending = models.CharField(max_length=20, choices=Ending, blank=True, default="")
    changed_at = models.DateTimeField(default=timezone.now, db_index=True)

    objects = Alerts.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["worker", "kind"], condition=Q(closed=None), name="fires_once"),
            models.UniqueConstraint(
                fields=["device", "kind"], condition=Q(closed=None, worker=None), name="fires_once_unassigned"
            ),
        ]
        # Every page looks for an open emergency, and counts the unanswered alerts.
        # Unless it begins with `closed`, SQLite prefers that column's own index.
        indexes = [
            models.Index(
                fields=["closed", "kind", "crew", "acknowledged"], condition=Q(closed=None), name="open_alerts"
            )
        ]

    def get_absolute_url(self) -> str:
        """An emergency's own page, or else the worker's day."""
        if self.is_emergency or not self.worker:
            return reverse("emergency", args=[self.pk])
        return f"{self.worker.get_absolute_url()}?date={self.working_date}"

    @property
    def site(self) -> Site | None:
        return self.worker.site if self.worker else None

    @property
    def zone(self) -> datetime.tzinfo:
        return self.site.zone if self.site else timezone.get_current_timezone()

    @property
    def working_date(self) -> datetime.date:
        return self.date or self.opened.astimezone(self.zone).date()

    @property
    def called_from(self) -> Event | None:
        """The event that holds an emergency's place, if one does."""
        event = self.emergency.event if self.is_emergency else None
        return event if event and event.lat is not None else None

    @property
    def severity(self) -> Severity:
        return SEVERITIES[self.kind]

    @property
    def title(self) -> str:
        """`get_kind_display` would translate every kind for each alert."""
        return str(self.Kind(self.kind).label)

    @property
    def ending_title(self) -> str:
        """As `title`, for an alert that has an `ending`."""
        return str(self.Ending(self.ending).label)

    @property
    def is_emergency(self) -> bool:
        return self.kind in EMERGENCIES

    @property
    def about_health(self) -> bool:
        return self.severity >= Severity.HEALTH


EMERGENCIES = (Alert.Kind.SOS, Alert.Kind.FALL, Alert.Kind.CHECK)
HEALTH = (Alert.Kind.LONG_WORK, Alert.Kind.SHORT_REST)
ABOUT_A_SHIFT = (*HEALTH, Alert.Kind.SILENT, Alert.Kind.NOT_WORN)
SEVERITIES: dict[str, Severity] = {
    **dict.fromkeys(Alert.Kind, Severity.WATCH),
    **dict.fromkeys(HEALTH, Severity.HEALTH),
    **dict.fromkeys(EMERGENCIES, Severity.EMERGENCY),
}
