"""Planned hours, days off, absences, and a supervisor's word that someone is at work."""

from collections.abc import Iterable
from datetime import date, time
from functools import cached_property
from itertools import pairwise

from django.core.exceptions import ValidationError
from django.core.validators import RegexValidator
from django.db import models
from django.db.models import Q
from django.utils.translation import gettext_lazy as _

from fleet.models.crews import Crew, Worker
from fleet.models.periods import Dated, DatedRows, Stamped, plausible_day

EVERY_DAY = "1234567"  # ISO weekdays: 1 is Monday
SHIFT_FIELDS = ["weekdays", "start", "end", "break_start", "break_end"]
MINUTES_A_DAY = 24 * 60
MINUTES_A_WEEK = 7 * MINUTES_A_DAY


class AbsenceReason(models.TextChoices):
    """A fixed list, so that nobody types a diagnosis into the record."""

    NOT_GIVEN = "", _("No reason given")
    SICK = "sick", _("Sick")
    LEAVE = "leave", _("On leave")
    FAMILY = "family", _("Family")
    TRAINING = "training", _("Training")
    OTHER_DUTY = "other_duty", _("Other duty")
    OTHER = "other", _("Other")


class Roster(Dated):
    """A crew's working hours, or one worker's exception to them. Without hours, it is days off or an absence."""

    crew = models.ForeignKey(Crew, models.CASCADE, null=True, blank=True, related_name="rosters")
    worker = models.ForeignKey(Worker, models.CASCADE, null=True, blank=True, related_name="rosters")
    absent = models.BooleanField(_("absent"), default=False)
    reason = models.CharField(_("reason"), max_length=20, choices=AbsenceReason, blank=True, default="")

    objects = DatedRows.as_manager()

    class Meta:
        constraints = [
            models.CheckConstraint(
                condition=Q(crew=None) ^ Q(worker=None),
                name="roster_of_crew_or_worker",
                violation_error_message=_("A roster is for either a crew or a worker."),
            )
        ]

    def __str__(self) -> str:
        return f"{self.owner}: {self.first_day}"

    @property
    def owner(self) -> Worker | Crew:
        owner = self.worker or self.crew
        assert owner
        return owner

    @cached_property
    def week(self) -> list["Hours"]:
        """Its shifts. `fleet.changes` sets this as if it were a field."""
        return list(self.hours.all()) if self.pk else []

    def hours_on(self, day: date) -> list["Hours"]:
        """The shifts that start on that weekday."""
        return [] if self.absent else [hours for hours in self.week if hours.starts_on(day)]


class Hours(models.Model):
    """One shift, on the wall clock. An end that is not after the start is on the next day."""

    roster = models.ForeignKey(Roster, models.CASCADE, related_name="hours")
    weekdays = models.CharField(
        _("weekdays"), max_length=7, default=EVERY_DAY, validators=[RegexValidator(r"\A[1-7]+\Z")]
    )
    start = models.TimeField(_("start"))
    end = models.TimeField(_("end"))
    break_start = models.TimeField(_("break from"), null=True, blank=True)
    break_end = models.TimeField(_("break until"), null=True, blank=True)

    class Meta:
        ordering = ["start"]
        verbose_name_plural = "hours"

    @property
    def minutes(self) -> int:
        """The shift's length. From midnight to midnight is a whole day."""
        return self._minutes_after_start(self.end) or MINUTES_A_DAY

    def copy_for(self, roster: Roster) -> "Hours":
        return Hours(roster=roster, **{name: getattr(self, name) for name in SHIFT_FIELDS})

    def starts_on(self, day: date) -> bool:
        return str(day.isoweekday()) in self.weekdays

    def clean(self) -> None:
        if self.start is None or self.end is None:
            return
        if self.start == self.end and self.start != time(0):
            raise ValidationError(_("The shift starts and ends at the same time."))
        if self.break_start is None and self.break_end is None:
            return
        if self.break_start is None or self.break_end is None:
            raise ValidationError(_("A break needs both a start and an end."))
        if not self._minutes_after_start(self.break_start) < self._minutes_after_start(self.break_end) <= self.minutes:
            raise ValidationError(_("The break must lie within the shift."))

    def _minutes_after_start(self, clock: time) -> int:
        return (_minute_of_day(clock) - _minute_of_day(self.start)) % MINUTES_A_DAY


class Presence(Stamped):
    """A supervisor has seen the worker at work on this day, whatever their watch says. It adds no recorded time."""

    worker = models.ForeignKey(Worker, models.CASCADE, related_name="presences", db_index=False)
    date = models.DateField(validators=[plausible_day], db_index=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["worker", "date"], name="one_presence_per_day")]


def shifts_by_weekday(week: Iterable[Hours]) -> frozenset[tuple[object, ...]]:
    """The week in a form that is equal for equal hours, however they were divided into rows."""
    return frozenset(
        (weekday, hours.start, hours.end, hours.break_start, hours.break_end)
        for hours in week
        for weekday in hours.weekdays
    )


def refuse_overlaps(week: Iterable[Hours]) -> None:
    """Raise a ValidationError if one shift of the week starts before another has ended."""
    spans = []  # each shift's start and end, in minutes of the week
    for hours in week:
        for weekday in hours.weekdays:
            start = int(weekday) * MINUTES_A_DAY + _minute_of_day(hours.start)
            spans.append((start, start + hours.minutes))
    spans.sort()
    # Sunday's night shift may run into the first shift of the next week.
    spans += [(start + MINUTES_A_WEEK, end + MINUTES_A_WEEK) for start, end in spans[:1]]
    for (_start, end), (next_start, _next_end) in pairwise(spans):
        if end > next_start:
            raise ValidationError(_("Two shifts overlap."))


def _minute_of_day(clock: time) -> int:
    return clock.hour * 60 + clock.minute
