"""What disputes and the log hold about people. See `core.personal_data`."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils.translation import gettext_lazy as _

from core.clock import DAY, MICROSECOND, midnight
from core.personal_data import (
    ERASED,
    Expiry,
    Hold,
    RetentionPeriod,
    Sheet,
    Subject,
    Table,
    WorkerTable,
    declare,
    holds_none,
)
from fleet.models import AuditEntry, Worker
from fleet.models.audit import AuditNote
from registry.personal_data import seconds_in_words
from rights import log
from rights.models import Dispute, ErasedTime, Erasure, Retention
from timelines.models import Day
from timelines.personal_data import RESULTS, first_kept_date

TIME_TO_READ_ANSWER = timedelta(days=30)
LONGEST_DAY = 2 * DAY  # with a night shift at its end

holds_none(Retention, ErasedTime)


@declare(Erasure)
class Erasures(Table):
    """It points at the worker only until they are gone."""


@declare(Dispute)
class Disputes(WorkerTable):
    worker = "day__worker"
    login_names = ["decided_by"]
    free_text = ["reason", "answer"]
    title = _("Disputes")
    description = _("Your disputes and their answers. A disputed day stays for at least 30 days after the answer.")
    sheet_name = "disputes"
    columns = [
        *["start", "end", "reason", "created", "state", "answer", "decided", "decided_by"],
        ("activity", "activity__name"),
        "record_said",
    ]
    periods = [RESULTS]
    dated_by = "day__end"

    def sheet_of(self, rows: QuerySet[Any]) -> Sheet:
        return seconds_in_words(super().sheet_of(rows))

    def older_than(self, cutoff: datetime) -> QuerySet[Any]:
        # With a join, SQLite would go through all old days to find the few disputes.
        return Dispute.objects.filter(Exists(Day.objects.filter(pk=OuterRef("day"), date__lt=first_kept_date(cutoff))))

    def holds(self, expiry: Expiry, period: RetentionPeriod, device_id: int | None) -> Iterator[Hold]:
        """All of a disputed day stays until it is decided, and then until the worker has had time to read why."""
        cutoff = expiry.cutoff(period)
        if cutoff is None:
            return
        answered = Q(state__in=[Dispute.State.UPHELD, Dispute.State.REJECTED])
        lately_answered = answered & Q(decided__gt=expiry.now - TIME_TO_READ_ANSWER)
        disputes = Dispute.objects.filter(Q(state=Dispute.State.OPEN) | lately_answered)
        disputes = disputes.filter(day__end__lt=cutoff + LONGEST_DAY)
        if device_id:
            disputes = disputes.filter(day__worker__assignments__device=device_id)
        for day in {dispute.day for dispute in disputes.select_related("day__worker__site")}:
            start = midnight(day.date, day.worker.site.zone)
            # From just after midnight, which is where the day before ends.
            yield Hold(start + MICROSECOND, day.end, worker_id=day.worker_id)
            for worn in day.worker.assignments.during(day.end - LONGEST_DAY, day.end):
                end = min(worn.end or day.end, day.end)
                yield Hold(max(worn.start, day.end - LONGEST_DAY), end, device_id=worn.device_id)


@declare(AuditEntry)
class LogEntries(Table):
    """Entries hold only ids and never change. After an erasure, the worker's id leads nowhere."""

    title = _("The log")
    description = _("Who looked at or changed your record, and when.")

    def sheets(self, subject: Subject) -> Iterator[tuple[str, Sheet]]:
        yield "views", self._views(Worker.objects.get(pk=subject.worker_id))

    def _views(self, worker: Worker) -> Sheet:
        """Without the details, which can name other workers."""
        yield "time", "login", "action", "of"
        columns = ("pk", "at", "note__username", "action", "worker_id")  # tuples are far quicker to read than entries
        sources: list[Any] = [source.values_list(*columns, named=True) for source in log.by_others(worker)]
        entries: Iterator[Any] = log.read_all(sources)
        for entry in entries:
            yield entry.at, entry.note__username, entry.action, "worker" if entry.worker_id else "crew"

    def codes(self) -> Iterator[tuple[str, Any]]:
        yield from AuditEntry.Action.choices


@declare(AuditNote)
class LogNotes(Table):
    login_names = ["username"]
    free_text = ["detail"]
    title = _("Words of log entries")
    not_exported = "They can name other workers."

    def rows_of(self, subject: Subject) -> QuerySet[Any]:
        """The notes about this worker alone. One change to many workers gives their entries one note."""
        about = AuditEntry.objects.filter(worker=subject.worker_id)
        # Entries that share a note share their time, which has an index.
        shared = log.everything().filter(at__in=about.values("at")).exclude(worker=subject.worker_id)
        notes = AuditNote.objects.filter(pk__in=about.values("note")).exclude(pk__in=shared.values("note"))
        return notes.exclude(detail="")

    def erase(self, subject: Subject) -> None:
        """The log still says who did what and when, to a record that is now only a number."""
        self.rows_of(subject).update(detail="")
        if subject.user_id:  # by id as well, since the login may have had another name
            by_them = AuditEntry.objects.filter(user=subject.user_id, crew_count__isnull=False)
            AuditNote.objects.filter(pk__in=by_them.values("note")).update(username=ERASED)
