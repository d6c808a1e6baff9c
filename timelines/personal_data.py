"""What timelines, corrections and alerts hold about people. See `core.personal_data`."""

from collections.abc import Iterable, Iterator
from datetime import UTC, date, datetime
from functools import lru_cache
from typing import Any

from django.db.models import Exists, Max, OuterRef, QuerySet
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from core.clock import DAY, from_second, midnight, to_second
from core.personal_data import (
    BATCH,
    Expiry,
    Hold,
    LoginTable,
    RetentionPeriod,
    Sheet,
    Subject,
    WatchTable,
    WatchTime,
    WorkerTable,
    declare,
    holds_none,
    part_of,
)
from fleet.changes import forget_covers
from fleet.models import Cover, Device, Membership, Presence, Retraction, Revision, Roster
from recognition.bouts import MARGIN_S, NO_DATA, WAITING
from registry.activities import legend
from registry.personal_data import seconds_in_words
from timelines import answers
from timelines.models import Block, Day, Horizon, PlannedUntil, Shift
from timelines.models.alerts import Alert, HotDay, Limits
from timelines.models.corrections import Correction
from timelines.models.emergencies import Emergency, EscalationStep
from timelines.models.reports import ReportSchedule, Rollup
from uploads.personal_data import SAMPLES

RESULTS = RetentionPeriod(
    "results",
    _("Results"),
    _("Timelines and shift totals, with their corrections, disputes, alerts and absences. Reports need them."),
)

holds_none(Limits, HotDay, Horizon, PlannedUntil)
holds_none(Rollup)  # a crew's totals, which are added up again without the days that go


def first_kept_date(cutoff: datetime) -> date:
    """A day earlier than the cutoff's own date, so that nothing goes early in any time zone."""
    return cutoff.date() - DAY


def first_kept_moment(cutoff: datetime) -> datetime:
    """How early the first kept day may begin. It must find what it is made of if it is summarised again."""
    return midnight(first_kept_date(cutoff) - DAY, UTC)


@declare(Day)
class DayRecords(WorkerTable):
    title = _("Days on record")
    sheet_name = "days"
    columns = ["date", ("crew", "crew__name"), "rostered", "absent", ("outside_roster_s", "outside_s")]
    periods = [RESULTS]
    dated_by = "end"

    def older_than(self, cutoff: datetime) -> QuerySet[Any]:
        return Day.objects.filter(date__lt=first_kept_date(cutoff))

    def expire(self, expiry: Expiry) -> Iterator[None]:
        if (cutoff := expiry.cutoff(RESULTS)) and (last := self.older_than(cutoff).aggregate(last=Max("date"))["last"]):
            Horizon.advance(days_before=last + DAY)
        yield from super().expire(expiry)


@declare(Shift)
class ShiftRecords(WorkerTable):
    worker = "day__worker"
    title = _("Shifts")
    description = _("Your shifts, with what the model guessed that you were doing at each moment.")
    periods = [RESULTS]
    dated_by = "day__end"

    def older_than(self, cutoff: datetime) -> QuerySet[Any]:
        return Shift.objects.filter(day__date__lt=first_kept_date(cutoff))

    def expire(self, expiry: Expiry) -> Iterator[None]:
        """Nothing: a shift goes with its day."""
        yield from ()

    def erase(self, subject: Subject) -> None:
        """Nothing: a shift goes with its day."""

    def sheets(self, subject: Subject) -> Iterator[tuple[str, Sheet]]:
        shifts = self.rows_of(subject).select_related("day__crew")
        yield "shifts", _totals_sheet(shifts.iterator(50))
        yield "bouts", _bouts_sheet(shifts.iterator(50))


def _totals_sheet(shifts: Iterable[Shift]) -> Sheet:
    states = legend()
    now = timezone.now()
    yield "start", "end", "crew", *(f"{state.name}_s" for state in states.values())
    for shift in shifts:
        totals = shift.totals(now)
        yield shift.start, shift.end, str(shift.day.crew or ""), *(totals.get(code, 0) for code in states)


def _bouts_sheet(shifts: Iterable[Shift]) -> Sheet:
    states = legend()
    now = timezone.now()
    moment = lru_cache(maxsize=1)(from_second)  # a bout begins where the one before it ends
    yield "start", "end", "activity", "confidence"
    for shift in shifts:
        for bout in shift.bouts(now):
            confidence = None if bout.activity in (NO_DATA, WAITING) else bout.confidence
            yield moment(bout.start), moment(bout.end), states[bout.activity].name, confidence


class AttendanceTable(WorkerTable):
    """Rows of the fleet that say how some of a worker's days were planned."""

    periods = [RESULTS]
    first_date = "date"
    dated_by = "date"  # the last

    def older_than(self, cutoff: datetime) -> QuerySet[Any]:
        before = {f"{self.dated_by}__lt": first_kept_moment(cutoff).date()}
        return self.all_rows().filter(worker__isnull=False, **before)

    def expire(self, expiry: Expiry) -> Iterator[None]:
        """Only once the days have gone: summarised without its absence, a day would read as a shift with no data."""
        shaped = Day.objects.filter(
            worker=OuterRef("worker"), date__gte=OuterRef(self.first_date), date__lte=OuterRef(self.dated_by) + DAY
        )
        rows = self.expired(expiry).filter(~Exists(shaped))
        while self.delete_expired(rows):
            yield

    def delete_expired(self, rows: QuerySet[Any]) -> bool:
        return self.delete_batch(rows)


@declare(Roster)
class Rosters(AttendanceTable):
    title = _("Own hours and absences")
    description = _("Your planned working hours, and the days on which you were absent.")
    sheet_name = "absences"
    columns = ["first_day", "last_day", "reason"]
    first_date = "first_day"
    dated_by = "last_day"

    def expire(self, expiry: Expiry) -> Iterator[None]:
        if last := self.expired(expiry).filter(absent=True).aggregate(last=Max("last_day"))["last"]:
            Revision.note_expired_absences(before=last + DAY)
        yield from super().expire(expiry)

    def sheets(self, subject: Subject) -> Iterator[tuple[str, Sheet]]:
        yield self.sheet_name, self.sheet_of(self.rows_of(subject).filter(absent=True))
        yield "hours", self._hours(subject)

    def _hours(self, subject: Subject) -> Sheet:
        """The crews' rosters while the worker was in them, then their own. A row without times means days off."""
        times = ["weekdays", "start", "end", "break_start", "break_end"]
        lookups = ["first_day", "last_day", *(f"hours__{name}" for name in times)]
        yield "crew", "first_day", "last_day", *times
        for member in Membership.objects.filter(worker=subject.worker_id).order_by("first_day"):
            rosters = Roster.objects.filter(crew=member.crew_id).during(member.first_day, member.last_day)
            for first_day, last_day, *hours in rosters.order_by("first_day").values_list(*lookups):
                until = min(filter(None, [last_day, member.last_day]), default=None)
                yield member.crew.name, max(first_day, member.first_day), until, *hours
        for row in self.rows_of(subject).filter(absent=False).order_by("first_day").values_list(*lookups):
            yield "", *row

    def codes(self) -> Iterator[tuple[str, Any]]:
        yield from super().codes()
        yield "weekdays", _("1 is Monday and 7 is Sunday")


@declare(Retraction)
class Retractions(AttendanceTable):
    """Only those of absences have a last day, and so expire."""

    title = _("Crews, watches and absences that were corrected")
    not_exported = "They are what the record no longer says."
    first_date = "first_day"
    dated_by = "last_day"


@declare(Cover)
class Covers(AttendanceTable):
    title = _("Days of filling in")
    description = _("The days on which you filled in for somebody.")
    sheet_name = "covers"
    columns = ["date", ("crew", "crew__name")]

    def delete_expired(self, rows: QuerySet[Any]) -> bool:
        return forget_covers(rows[:BATCH])


@declare(Presence)
class Presences(AttendanceTable):
    title = _("Days marked as present")
    description = _("The days on which a supervisor marked you as present.")
    sheet_name = "marked_present"
    columns = ["date"]


@declare(Block)
class BlockRecords(WatchTable):
    title = _("The model's answers, in blocks")
    not_exported = "The bouts give the same answers for each shift."
    periods = [RESULTS]
    dated_by = "start"

    def rows_in(self, time: WatchTime) -> QuerySet[Any]:
        return Block.objects.filter(device=time.device_id).during(to_second(time.start), to_second(time.end))

    def older_than(self, cutoff: datetime) -> QuerySet[Any]:
        # Naming the devices lets the database use the index on device and start.
        finished = Block.objects.filter(device__in=Device.objects.all(), due=None, tries=0, version__isnull=False)
        return finished.filter(start__lt=to_second(first_kept_moment(cutoff)))  # no joined block crosses a midnight

    def erase_time(self, time: WatchTime) -> None:
        answers.cut(time.device_id, to_second(time.start), to_second(time.end))

    def holds(self, expiry: Expiry, period: RetentionPeriod, device_id: int | None) -> Iterable[Hold]:
        """Samples stay until they are recognised."""
        cutoff = expiry.cutoff(SAMPLES)
        if period != SAMPLES or cutoff is None:
            return []
        old = Block.objects.filter(start__lt=to_second(cutoff) + MARGIN_S)
        if device_id:
            old = old.filter(device=device_id)
        # A query each, since one with OR would use none of their indexes.
        unrecognised = [old.pending(), old.set_aside(), old.without_model()]
        waiting = [row for blocks in unrecognised for row in blocks.values_list("device", "start", "length")]
        ends: dict[tuple[int, int], int] = {}  # of runs of blocks whose margins meet, by their device and start
        run_device = run_start = 0
        for device, start, length in sorted(waiting):
            if device != run_device or start - ends[run_device, run_start] > 2 * MARGIN_S:
                run_device = device
                run_start = start
            ends[device, run_start] = start + length
        return [
            Hold(from_second(start - MARGIN_S), from_second(end + MARGIN_S), device_id=device)
            for (device, start), end in ends.items()
        ]


@declare(Correction)
class Corrections(WorkerTable):
    login_names = ["author", "withdrawn_by"]
    free_text = ["reason"]
    title = _("Corrections")
    description = _("Your supervisors' corrections of your shifts, with their reasons.")
    sheet_name = "corrections"
    columns = [
        *["start", "end", "reason", "author", "created", "withdrawn", "withdrawn_by"],
        ("activity", "activity__name"),
        "model_said",
    ]
    periods = [RESULTS]
    dated_by = "end"

    def sheet_of(self, rows: QuerySet[Any]) -> Sheet:
        return seconds_in_words(super().sheet_of(rows))

    def older_than(self, cutoff: datetime) -> QuerySet[Any]:
        return super().older_than(first_kept_moment(cutoff))


@declare(Alert)
class AlertRecords(WorkerTable):
    login_names = ["acknowledged_by", "closed_by"]
    free_text = ["note"]
    title = _("Alerts")
    description = _(
        "Alerts about your breaks, your rest and your watch, and your calls for help. A call for help carries your "
        "place if the device knows it, even off shift and where no positions are collected."
    )
    sheet_name = "alerts"
    columns = ["kind", "opened", "closed", "acknowledged", "acknowledged_by", "amount", "ending", "closed_by", "note"]
    periods = [RESULTS]
    dated_by = "closed"

    def older_than(self, cutoff: datetime) -> QuerySet[Any]:
        return super().older_than(first_kept_moment(cutoff))

    def codes(self) -> Iterator[tuple[str, Any]]:
        yield from super().codes()
        yield "amount", _("What was measured when an alert opened: seconds, or the battery's per cent")


part_of(Emergency, "alert")
part_of(Emergency.told.through, "emergency")


@declare(EscalationStep)
class EscalationSteps(LoginTable):
    title = _("Their place in an escalation chain")
    not_exported = "It is a setting of the site."


@declare(ReportSchedule)
class ReportSchedules(WorkerTable):
    title = _("Scheduled reports about them, or by their login")
    not_exported = "It is a supervisor's setting, and holds other people's addresses."

    def rows_of(self, subject: Subject) -> QuerySet[Any]:
        return super().rows_of(subject) | ReportSchedule.objects.filter(owner__worker=subject.worker_id)
