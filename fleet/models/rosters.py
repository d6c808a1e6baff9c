from collections.abc import Iterable
from datetime import time
from itertools import pairwise

from django.core.exceptions import ValidationError
from django.core.validators import RegexValidator
from django.db import models
from django.db.models import Q
from django.utils.translation import gettext_lazy as _

from fleet.models.crews import Crew, Worker
from fleet.models.periods import Dated, DatedRows

EVERY_DAY = "1234567"
DAY_MIN = 24 * 60


class Roster(Dated):
    """A crew's working hours, or one worker's exception to them. One without hours means days off."""

    crew = models.ForeignKey(Crew, models.CASCADE, null=True, blank=True, related_name="rosters")
    worker = models.ForeignKey(Worker, models.CASCADE, null=True, blank=True, related_name="rosters")
    absent = models.BooleanField(_("absent"), default=False)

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
        return f"{self.worker or self.crew}: {self.first_day}"


class Hours(models.Model):
    """One shift, on the wall clock. An end that is not after the start is on the next day."""

    roster = models.ForeignKey(Roster, models.CASCADE, related_name="hours")
    weekdays = models.CharField(
        _("weekdays"), max_length=7, default=EVERY_DAY, validators=[RegexValidator(r"\A[1-7]+\Z")]
    )  # 1 is Monday
    start = models.TimeField(_("start"))
    end = models.TimeField(_("end"))
    break_start = models.TimeField(_("break from"), null=True, blank=True)
    break_end = models.TimeField(_("break until"), null=True, blank=True)

    class Meta:
        ordering = ["start"]
        verbose_name_plural = "hours"

    @property
    def minutes(self) -> int:
        return self._since_start(self.end) or DAY_MIN

    def clean(self) -> None:
        if self.start is None or self.end is None:
            return
        if self.start == self.end != time():
            raise ValidationError(_("The shift starts and ends at the same time."))
        if self.break_start is None and self.break_end is None:
            return
        if self.break_start is None or self.break_end is None:
            raise ValidationError(_("A break needs both a start and an end."))
        if not self._since_start(self.break_start) < self._since_start(self.break_end) <= self.minutes:
            raise ValidationError(_("The break must lie within the shift."))

    def _since_start(self, clock: time) -> int:
        return (_minute(clock) - _minute(self.start)) % DAY_MIN


def refuse_overlaps(week: Iterable[Hours]) -> None:
    spans = sorted(
        (int(day) * DAY_MIN + _minute(hours.start), hours.minutes) for hours in week for day in hours.weekdays
    )
    next_week = [(start + 7 * DAY_MIN, minutes) for start, minutes in spans[:1]]
    if any(start + minutes > following for (start, minutes), (following, _length) in pairwise(spans + next_week)):
        raise ValidationError(_("Two shifts overlap."))


def _minute(clock: time) -> int:
    return clock.hour * 60 + clock.minute
