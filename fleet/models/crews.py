from datetime import date, datetime
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.validators import RegexValidator
from django.db import models
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext_lazy

from fleet.models.periods import Dated, DatedRows


@cache
def time_zones() -> list[tuple[str, str]]:
    return [(name, name) for name in sorted(available_timezones())]


class Site(models.Model):
    name = models.CharField(_("name"), max_length=100, unique=True)
    time_zone = models.CharField(_("time zone"), max_length=64, choices=time_zones)

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.time_zone)

    def today(self) -> date:
        return timezone.localdate(timezone=self.zone)

    def date_of(self, moment: datetime) -> date:
        return moment.astimezone(self.zone).date()


class Crew(models.Model):
    site = models.ForeignKey(Site, models.PROTECT, related_name="crews", verbose_name=_("site"))
    name = models.CharField(_("name"), max_length=100)
    supervisors = models.ManyToManyField(
        settings.AUTH_USER_MODEL, related_name="crews", blank=True, verbose_name=_("supervisors")
    )

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint(fields=["site", "name"], name="crew_name_in_site")]

    def __str__(self) -> str:
        return self.name


class Worker(models.Model):
    site = models.ForeignKey(Site, models.PROTECT, related_name="workers", verbose_name=_("site"))
    staff_number = models.CharField(
        _("staff number"),
        max_length=40,
        unique=True,
        # It is part of the worker's address.
        validators=[RegexValidator(r"\A\w[\w.-]*\Z", _("Use letters, digits, dots and dashes."))],
    )
    name = models.CharField(pgettext_lazy("of a person", "name"), max_length=200)
    user = models.OneToOneField(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, blank=True, related_name="worker")
    enrolled = models.DateTimeField(default=timezone.now, editable=False)

    class Meta:
        ordering = ["name", "staff_number"]
        indexes = [models.Index(fields=["name", "staff_number"])]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("worker", args=[self.staff_number])


class Membership(Dated):
    worker = models.ForeignKey(Worker, models.CASCADE, related_name="memberships", verbose_name=_("worker"))
    crew = models.ForeignKey(Crew, models.PROTECT, related_name="memberships", verbose_name=_("crew"))

    objects = DatedRows.as_manager()

    def __str__(self) -> str:
        return f"{self.worker}: {self.crew}"

    def clean(self) -> None:
        super().clean()
        if self.worker_id and self.first_day:
            others = Membership.objects.filter(worker=self.worker_id).exclude(pk=self.pk)
            if other := others.during(self.first_day, self.last_day).first():
                raise ValidationError(_("The worker is in crew %(crew)s on those days."), params={"crew": other.crew})
