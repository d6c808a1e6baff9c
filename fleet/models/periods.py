"""What the fleet's tables share: a time of last change, runs of whole days, and stretches between two moments."""

from datetime import date, datetime
from typing import Self, TypeVar

from django.core.exceptions import ValidationError
from django.db import models
from django.db.models import Q
from django.utils.translation import gettext_lazy as _

Row = TypeVar("Row", bound=models.Model)
EARLIEST_DAY = date(1950, 1, 1)
LATEST_DAY = date(2099, 12, 31)


def plausible_day(day: date) -> None:
    """Refuse a mistyped year."""
    if not EARLIEST_DAY <= day <= LATEST_DAY:
        raise ValidationError(_("The year must be between 1950 and 2099."))


class Stamped(models.Model):
    """A row that other systems copy, and so ask for by when it last changed."""

    changed_at = models.DateTimeField(auto_now=True)

    class Meta:
        abstract = True


class DatedRows(models.QuerySet[Row]):
    def during(self, first: date, last: date | None) -> Self:
        """The rows that hold on any day from `first` to `last`, both included."""
        return self.filter(Q(last_day=None) | Q(last_day__gte=first), first_day__lte=last or date.max)

    def on(self, day: date) -> Self:
        return self.during(day, day)


class Dated(Stamped):
    """A row that holds from its first day to its last, both included. Without a last day, it goes on."""

    first_day = models.DateField(_("first day"), validators=[plausible_day])
    last_day = models.DateField(_("last day"), null=True, blank=True, validators=[plausible_day])

    class Meta:
        abstract = True

    def covers(self, day: date) -> bool:
        return self.first_day <= day <= (self.last_day or date.max)

    def overlaps(self, first: date, last: date | None) -> bool:
        return self.first_day <= (last or date.max) and first <= (self.last_day or date.max)

    def clean(self) -> None:
        if self.first_day and self.last_day and self.last_day < self.first_day:
            raise ValidationError(_("The last day is before the first."))


class TimedRows(models.QuerySet[Row]):
    """For rows with a `start` and an `end`, which may be open. The end itself is not included."""

    def during(self, start: datetime, end: datetime | None) -> Self:
        unfinished = self.filter(Q(end=None) | Q(end__gt=start))
        return unfinished.filter(start__lt=end) if end else unfinished

    def at(self, moment: datetime) -> Self:
        return self.during(moment, None).filter(start__lte=moment)
