"""What the fleet's tables hold about people. See `core.personal_data`.

Rosters, covers, marks of presence and retracted absences expire with results, so `timelines` declares them.
"""

from collections.abc import Iterator
from typing import Any

from django.db.models import QuerySet
from django.utils.translation import gettext_lazy as _

from core.personal_data import Expiry, Sheet, Subject, Table, WorkerTable, declare, holds_none, part_of
from fleet.changes.undoing import UNDOABLE_FOR
from fleet.models import (
    Assignment,
    Crew,
    Deletion,
    Device,
    Hours,
    Membership,
    Revision,
    Rewrite,
    RewrittenRow,
    Site,
    Worker,
)

holds_none(Site, Crew, Revision, Deletion)
part_of(Hours, "roster")


@declare(Worker)
class WorkerDetails(WorkerTable):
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
class AssignmentRecords(WorkerTable):
    title = _("Watch assignments")
    description = _("Which watch you had, and when.")
    sheet_name = "watches"
    columns = [("watch", "device__serial"), "start", "end"]
    dated_by = "start"


@declare(Rewrite)
class Rewrites(Table):
    title = _("Changes to the past that can be undone")

    def expired(self, expiry: Expiry) -> QuerySet[Any]:
        return self.all_rows().filter(at__lte=expiry.now - UNDOABLE_FOR)


@declare(RewrittenRow)
class RewrittenRows(WorkerTable):
    title = _("Former crews, watches and hours, kept for undoing")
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
        worn = Device.objects.filter(pk__in={time.device_id for time in subject.watch_times}).exclude(last_contact=None)
        contacts = dict(worn.values_list("pk", "last_contact"))
        theirs = [
            device_id
            for device_id, start, end in subject.watch_times
            if (contact := contacts.get(device_id)) and start <= contact <= end
        ]
        return Device.objects.filter(pk__in=theirs)
