"""What the fleet's tables hold about people. See `core.personal_data`."""

from collections.abc import Iterator
from typing import Any

from django.db.models import QuerySet
from django.utils.translation import gettext_lazy as _

from core.personal_data import Expiry, Sheet, Subject, Table, WorkerTable, declare, holds_none, part_of
from fleet.changes.undoing import UNDOABLE_FOR
from fleet.models import (
    Assignment,
    Cover,
    Crew,
    Deletion,
    Device,
    Hours,
    Membership,
    Presence,
    Retraction,
    Revision,
    Rewrite,
    RewrittenRow,
    Roster,
    Site,
    Worker,
)

holds_none(Site, Crew, Revision, Deletion)
part_of(Hours, "roster")


@declare(Worker)
class Workers(WorkerTable):
    worker = "pk"
    title = _("Name and staff number")
    description = _("Your name, staff number, phone number and site.")
    sheet_name = "worker"
    columns = ["staff_number", "name", "phone", ("site", "site__name"), "enrolled"]


@declare(Membership)
class Memberships(WorkerTable):
    title = _("Crew memberships")
    description = _("Which crew you were in on each day.")
    sheet_name = "crews"
    columns = [("crew", "crew__name"), "first_day", "last_day", ("lent_by", "lent_by__name")]
    dated_by = "first_day"


@declare(Assignment)
class Assignments(WorkerTable):
    title = _("Watch assignments")
    description = _("Which watch you had, and when.")
    sheet_name = "watches"
    columns = [("watch", "device__serial"), "start", "end"]
    dated_by = "start"


@declare(Roster)
class Rosters(WorkerTable):
    title = _("Own hours and absences")
    description = _("Your planned working hours, and the days on which you were absent.")
    sheet_name = "absences"
    columns = ["first_day", "last_day", "reason"]
    dated_by = "first_day"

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


@declare(Cover)
class Covers(WorkerTable):
    title = _("Days of filling in")
    description = _("The days on which you filled in for somebody.")
    sheet_name = "covers"
    columns = ["date", ("crew", "crew__name")]
    dated_by = "date"


@declare(Presence)
class Presences(WorkerTable):
    title = _("Days marked as present")
    description = _("The days on which a supervisor marked you as present.")
    sheet_name = "marked_present"
    columns = ["date"]
    dated_by = "date"


@declare(Rewrite)
class Rewrites(Table):
    title = _("Changes to the past that can be undone")

    def expired(self, expiry: Expiry) -> QuerySet[Any]:
        return self.all_rows().filter(at__lte=expiry.now - UNDOABLE_FOR)


@declare(RewrittenRow)
class RewrittenRows(WorkerTable):
    title = _("Former crews, watches and hours, kept for undoing")
    not_exported = "They are what the record no longer says."


@declare(Retraction)
class Retractions(WorkerTable):
    title = _("Crews and watches that were recorded by mistake")
    not_exported = "They are what the record no longer says."


@declare(Device)
class Devices(Table):
    """A watch is the employer's, and stays. Only its latest state is kept, which is about whoever wears it now."""

    description = _("Your watch's latest battery level, and when it was last heard from.")
    title = _("Battery level")
    sheet_name = "watch_now"
    columns = [("watch", "serial"), ("battery_percent", "battery"), "last_contact", "clock_error_s"]

    def sheets(self, subject: Subject) -> Iterator[tuple[str, Sheet]]:
        yield self.sheet_name, self.sheet_of(self._last_heard_from(subject))

    def _last_heard_from(self, subject: Subject) -> QuerySet[Any]:
        """The watches whose latest contact fell in the worker's time."""
        watches = Device.objects.none()
        for time in subject.watch_times:
            watches |= Device.objects.filter(pk=time.device_id, last_contact__range=(time.start, time.end))
        return watches
