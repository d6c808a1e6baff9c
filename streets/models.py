"""Street maps, beats, what each worker's day did to the streets, and issued reports."""

from datetime import date, datetime
from functools import lru_cache
from typing import TYPE_CHECKING, Self

from django.conf import settings
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from core.models import Job, Jobs
from fleet.models import Crew, Site, Worker
from fleet.models.names import SortKeyField
from fleet.models.periods import Dated, DatedRows
from matching.geometry import Indices
from streets import packing
from timelines.models.reports import Period, Schedule

if TYPE_CHECKING:
    from streets.town import Town

EVERY_WEEKDAY = "0123456"


class StreetMaps(Jobs["StreetMap"]):
    def in_use(self, site: Site | int) -> Self:
        """The accepted maps of a site, newest first, without their large column."""
        return self.filter(site=site, first_day__isnull=False).defer("packed_town").order_by("-pk")

    def on(self, site: Site | int, day: date) -> "StreetMap | None":
        return self.in_use(site).filter(first_day__lte=day).first()


class StreetMap(Job):
    """One import of a site's streets. It is a draft until it has a first day. As a job, it reads the file."""

    site = models.ForeignKey(Site, models.CASCADE, related_name="street_maps")
    created = models.DateTimeField(default=timezone.now)
    file = models.FileField(upload_to="streets")  # deleted once it is read
    file_name = models.CharField(max_length=200)
    crs = models.CharField(max_length=40, blank=True)
    packed_town = models.BinaryField(default=b"")
    from_openstreetmap = models.BooleanField(default=False)
    pavements = models.PositiveIntegerField(default=0)
    left_out = models.PositiveIntegerField(default=0)
    first_day = models.DateField(null=True)

    objects = StreetMaps.as_manager()
    retried_when_set_aside = False

    def describe(self) -> str:
        return gettext("Reading a street file")

    @property
    def town(self) -> "Town":
        return _town(self.pk, self.created)


@lru_cache(maxsize=8)
def _town(pk: int, created: datetime) -> "Town":
    """A map never changes once it is read. `created` tells it from one that had its id before a restore."""
    from streets.town import Town  # here, to keep shapely out of processes that never draw a street

    return Town.unpack(StreetMap.objects.values_list("packed_town", flat=True).get(pk=pk))


class Beat(models.Model):
    site = models.ForeignKey(Site, models.CASCADE, related_name="beats")
    name = models.CharField(_("name"), max_length=100)
    sort_key = SortKeyField(sources=["name"])

    class Meta:
        ordering = ["sort_key", "name"]
        constraints = [models.UniqueConstraint(fields=["site", "name"], name="beat_name_in_site")]

    def __str__(self) -> str:
        return self.name


class BeatTerms(Dated):
    """A beat's streets, crew and frequency on these days. On any day, a segment is in one beat at most."""

    beat = models.ForeignKey(Beat, models.CASCADE, related_name="terms")
    crew = models.ForeignKey(Crew, models.SET_NULL, null=True, related_name="beat_terms")
    weekdays = models.CharField(max_length=7, blank=True)  # a digit for each day it is due, 0 for Monday
    packed_segments = models.BinaryField()

    objects = DatedRows.as_manager()

    @property
    def weekly(self) -> bool:
        """Without weekdays, it is due once in each week from Monday to Sunday."""
        return not self.weekdays

    @property
    def segments(self) -> Indices:
        return packing.unpack_segments(self.packed_segments)


class HandedBeat(models.Model):
    """A beat is one worker's for a day. Read these through `streets.handing`."""

    beat = models.ForeignKey(Beat, models.CASCADE, related_name="+")
    date = models.DateField()
    worker = models.ForeignKey(Worker, models.CASCADE, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["date", "beat"], name="beat_handed_once_a_day")]


class Round(Job):
    """Where one worker went on one date. As a job, it is the matching of their trail."""

    worker = models.ForeignKey(Worker, models.SET_NULL, null=True, related_name="rounds", db_index=False)
    site = models.ForeignKey(Site, models.CASCADE, related_name="+", db_index=False)
    crew = models.ForeignKey(Crew, models.SET_NULL, null=True, related_name="+")  # on that date
    date = models.DateField()
    end = models.DateTimeField()  # of the worker's day: midnight, or later after a night shift
    packed_passes = models.BinaryField(default=b"")  # of streets.rounds.STORED_PASS
    packed_as_matched = models.BinaryField(default=b"")  # of streets.rounds.AS_MATCHED
    # What the worker may have swept unseen: anything, or else the segments within reach of the gaps in their trail.
    unseen = models.BooleanField(default=True)
    packed_reach = models.BinaryField(default=b"")  # a bit for each segment

    objects = Jobs.as_manager()

    class Meta(Job.Meta):
        constraints = [models.UniqueConstraint(fields=["worker", "date"], name="one_round_per_date")]
        indexes = [*Job.Meta.indexes, models.Index(fields=["site", "date"])]

    def describe(self) -> str:
        return gettext("Matching a worker's trail of %(date)s to the streets") % {"date": self.date}


class StreetDay(Job):
    """All rounds of one site and date, added up and naming nobody. As a job, it is the adding up."""

    site = models.ForeignKey(Site, models.CASCADE, related_name="+", db_index=False)
    date = models.DateField()
    as_of = models.DateTimeField(null=True)  # when its rounds were read
    complete_until = models.DateTimeField(null=True)  # it may lack what arrived after this
    rests_until = models.DateTimeField(null=True)  # it is not added up again before then
    end = models.DateTimeField(null=True)  # of its last round
    crew_ids = models.JSONField(default=list)  # the crews that have a round
    packed_cover = models.BinaryField(default=b"")  # see streets.cover
    packed_sweeps = models.BinaryField(default=b"")  # the swept passes, by segment

    objects = Jobs.as_manager()

    class Meta(Job.Meta):
        constraints = [models.UniqueConstraint(fields=["site", "date"], name="one_street_day_per_date")]

    def describe(self) -> str:
        return gettext("Adding up the streets of %(date)s") % {"date": self.date}


class RecordedSweep(models.Model):
    """A supervisor's word that some segments were swept on a date."""

    site = models.ForeignKey(Site, models.CASCADE, related_name="recorded_sweeps", db_index=False)
    date = models.DateField()
    packed_segments = models.BinaryField()
    reason = models.CharField(_("reason"), max_length=300)
    author = models.CharField(max_length=150)
    created = models.DateTimeField(default=timezone.now)
    withdrawn = models.DateTimeField(null=True)
    withdrawn_by = models.CharField(max_length=150, blank=True)

    class Meta:
        ordering = ["-pk"]
        indexes = [models.Index(fields=["site", "date"])]

    @property
    def segments(self) -> Indices:
        return packing.unpack_segments(self.packed_segments)


class IssuedReport(models.Model):
    """One revision of a month's service report. It never changes."""

    site = models.ForeignKey(Site, models.CASCADE, related_name="issued_reports", db_index=False)
    month = models.DateField()  # its first day
    revision = models.PositiveSmallIntegerField()
    issued = models.DateTimeField(default=timezone.now)
    issued_by = models.CharField(max_length=150)
    street_map = models.ForeignKey(StreetMap, models.RESTRICT, related_name="+")
    packed_report = models.BinaryField()

    class Meta:
        ordering = ["-month", "-revision"]
        constraints = [models.UniqueConstraint(fields=["site", "month", "revision"], name="one_report_per_revision")]


class ServiceSchedule(Schedule):
    """A site's service report that goes out by email."""

    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="service_schedules")
    site = models.ForeignKey(Site, models.CASCADE, related_name="+")
    period = models.CharField(_("when"), max_length=5, choices=Period, default=Period.MONTH)

    objects = Jobs.as_manager()

    message_kind = "service_report"

    def describe(self) -> str:
        return gettext("A scheduled service report")

    def covered_sites(self) -> list[Site]:
        return [self.site]
