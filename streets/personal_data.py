"""What streets hold about people. See `core.personal_data`."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any

from django.db.models import QuerySet
from django.utils.translation import gettext_lazy as _

from core.clock import from_second
from core.personal_data import BATCH, LoginTable, Sheet, Subject, Table, WorkerTable, declare, holds_none
from streets.models import (
    Beat,
    BeatTerms,
    HandedBeat,
    IssuedReport,
    RecordedSweep,
    Round,
    ServiceSchedule,
    StreetDay,
    StreetMap,
)
from timelines.personal_data import RESULTS, first_kept_date

holds_none(StreetMap, free_text=["file_name"])
holds_none(Beat, free_text=["name"])
holds_none(BeatTerms, StreetDay)


@declare(HandedBeat)
class HandedBeats(WorkerTable):
    title = _("Beats handed out for a day")
    description = _("The beats that a supervisor handed to you, and the days.")
    sheet_name = "beats"
    columns = ["date", ("beat", "beat__name")]
    periods = [RESULTS]
    dated_by = "date"

    def older_than(self, cutoff: datetime) -> QuerySet[Any]:
        return HandedBeat.objects.filter(date__lt=first_kept_date(cutoff))


@declare(Round)
class Rounds(WorkerTable):
    """The city is owed its proof for longer than anyone may know whose work it was, so only the link is deleted."""

    title = _("Days of street passes, which stay but name nobody")
    description = _("The stretches of street that you swept or passed, and when.")
    outlives_worker = True
    periods = [RESULTS]
    dated_by = "end"

    def older_than(self, cutoff: datetime) -> QuerySet[Any]:
        return Round.objects.filter(worker__isnull=False, date__lt=first_kept_date(cutoff))

    def delete_batch(self, rows: QuerySet[Any]) -> bool:
        batch = Round.objects.filter(pk__in=list(rows.values_list("pk", flat=True)[:BATCH]))
        return bool(batch.update(worker=None, due=None, claim=None, tries=0))

    def erase(self, subject: Subject) -> None:
        while self.delete_batch(self.rows_of(subject)):
            pass

    def sheets(self, subject: Subject) -> Iterator[tuple[str, Sheet]]:
        yield "street_passes", _passes_sheet(self.rows_of(subject).order_by("date"))


def _passes_sheet(rounds: QuerySet[Round]) -> Sheet:
    from matching import passes  # here, to keep the matcher out of processes that only expire rows
    from streets.rounds import passes_of

    outcomes = {passes.SWEPT: "swept", passes.PERHAPS_SWEPT: "perhaps_swept", passes.PASSED: "passed"}
    yield "start", "end", "street", "metres", "outcome", "confidence"
    for row in rounds.iterator(50):
        if len(found := passes_of(row.packed_passes)):
            town = StreetMap.objects.in_use(row.site_id)[0].town
            for segment, from_m, to_m, start, end, outcome, percent in found.tolist():
                street = town.names[town.street[segment]]
                yield (
                    from_second(start),
                    from_second(end),
                    street,
                    round(to_m - from_m),
                    outcomes[outcome],
                    percent / 100,
                )


@declare(RecordedSweep)
class RecordedSweeps(Table):
    login_names = ["author", "withdrawn_by"]
    free_text = ["reason"]
    title = _("Streets recorded as swept")


@declare(IssuedReport)
class IssuedReports(Table):
    login_names = ["issued_by"]
    title = _("Issued service reports")


@declare(ServiceSchedule)
class ServiceSchedules(LoginTable):
    login = "owner"
    title = _("Scheduled service reports")
    not_exported = "It is a supervisor's setting, and holds other people's addresses."
