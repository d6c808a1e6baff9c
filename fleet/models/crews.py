"""Sites, their crews and workers, and who is in which crew each day."""

import re
from datetime import date, datetime
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from django.conf import settings
from django.core.validators import RegexValidator
from django.db import models
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext_lazy

from fleet.models.names import SortKeyField
from fleet.models.periods import Dated, DatedRows, Stamped, plausible_day

# A staff number is part of the worker's address.
STAFF_NUMBER = RegexValidator(r"\A\w[\w.-]*\Z", _("Use letters, digits, dots and dashes."))
PHONE_NUMBER = RegexValidator(
    r"\A\(?\+?(?:[ ()./-]*[0-9]){3,}\)?\Z", _("Write one phone number, such as +44 20 7946 0123.")
)


@cache
def time_zones() -> list[tuple[str, str]]:
    return [(name, name) for name in sorted(available_timezones())]


class Site(Stamped):
    """A depot or a town. Its clock dates all its workers' days."""

    name = models.CharField(_("name"), max_length=100, unique=True)
    time_zone = models.CharField(_("time zone"), max_length=64, choices=time_zones)
    managers = models.ManyToManyField(
        settings.AUTH_USER_MODEL, related_name="managed_sites", blank=True, verbose_name=_("managers")
    )
    inspectors = models.ManyToManyField(
        settings.AUTH_USER_MODEL, related_name="inspected_sites", blank=True, verbose_name=_("inspectors")
    )
    sort_key = SortKeyField(sources=["name"])

    class Meta:
        ordering = ["sort_key", "name"]

    def __str__(self) -> str:
        return self.name

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.time_zone)

    def today(self) -> date:
        return timezone.localdate(timezone=self.zone)

    def date_of(self, moment: datetime) -> date:
        return moment.astimezone(self.zone).date()


class Crew(Stamped):
    """Workers with the same supervisors."""

    site = models.ForeignKey(Site, models.PROTECT, related_name="crews", verbose_name=_("site"))
    name = models.CharField(_("name"), max_length=100)
    supervisors = models.ManyToManyField(
        settings.AUTH_USER_MODEL, related_name="crews", blank=True, verbose_name=_("supervisors")
    )
    sort_key = SortKeyField(sources=["name"])

    class Meta:
        ordering = ["sort_key", "name"]
        constraints = [models.UniqueConstraint(fields=["site", "name"], name="crew_name_in_site")]

    def __str__(self) -> str:
        return self.name


class Worker(Stamped):
    site = models.ForeignKey(Site, models.PROTECT, related_name="workers", verbose_name=_("site"))
    staff_number = models.CharField(_("staff number"), max_length=40, unique=True, validators=[STAFF_NUMBER])
    name = models.CharField(pgettext_lazy("of a person", "name"), max_length=200)
    phone = models.CharField(_("phone"), max_length=30, blank=True, default="", validators=[PHONE_NUMBER])
    user = models.OneToOneField(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, blank=True, related_name="worker")
    enrolled = models.DateTimeField(default=timezone.now, editable=False)
    sort_key = SortKeyField(sources=["name", "staff_number"])

    class Meta:
        ordering = ["sort_key", "staff_number"]
        indexes = [models.Index(fields=["name", "staff_number"]), models.Index(fields=["sort_key", "staff_number"])]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("worker", args=[self.staff_number])

    @property
    def phone_link(self) -> str:
        """The address that makes a phone call the worker, or "" without a number."""
        # In "+44 (0)20 ...", the zero is dialled only in place of the country's code.
        number = self.phone.replace("(0)", "") if "+" in self.phone else self.phone
        return "tel:" + re.sub(r"[^+0-9]", "", number) if number else ""


class Membership(Dated):
    """The crew that a worker is in on these days. A worker's memberships never overlap."""

    worker = models.ForeignKey(Worker, models.CASCADE, related_name="memberships", verbose_name=_("worker"))
    crew = models.ForeignKey(Crew, models.PROTECT, related_name="memberships", verbose_name=_("crew"))
    # The worker's own crew, on days when `crew` has only borrowed them. It follows from their covers.
    lent_by = models.ForeignKey(Crew, models.PROTECT, null=True, editable=False, related_name="lendings")

    objects = DatedRows.as_manager()

    def __str__(self) -> str:
        return f"{self.worker}: {self.crew}"

    @property
    def own_crew(self) -> Crew:
        return self.lent_by or self.crew


class Cover(Stamped):
    """A worker fills in for one day, in their own crew or in one that borrows them."""

    worker = models.ForeignKey(Worker, models.CASCADE, related_name="covers", db_index=False)
    date = models.DateField(_("date"), validators=[plausible_day], db_index=True)
    crew = models.ForeignKey(Crew, models.PROTECT, related_name="covers")
    instead_of = models.ForeignKey(Worker, models.SET_NULL, null=True, blank=True, related_name="covered_by")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["worker", "date"], name="one_cover_per_day")]
