"""What the log says of a report that was seen or exported."""

from collections.abc import Iterable
from datetime import date
from typing import TypedDict

from django.contrib.auth.models import User

from fleet.models import AuditEntry, Worker
from timelines.models.reports import Grouping
from timelines.reports import Question, Report, ReportRow

MOST_CREWS_IN_A_SUM = 50


class RecordsShown(TypedDict):
    """The keywords of `log_view`."""

    detail: str
    worker: Worker | None
    crews: list[int]
    days: tuple[date, date]


def records_shown(question: Question, rows: Iterable[ReportRow]) -> RecordsShown:
    """Whose records these rows of a report show, and of which dates.

    A sum over very many crews tells nothing of any one of them, so it stays out of their workers' logs.
    """
    crews = sorted({crew.pk for row in rows for crew in row.crews})
    if question.worker or (question.by in (Grouping.SITE, Grouping.DATE) and len(crews) > MOST_CREWS_IN_A_SUM):
        crews = []
    return RecordsShown(
        detail=f"Report by {question.by}, {question.first} to {question.last}",
        worker=question.worker,
        crews=crews,
        days=(question.first, question.last),
    )


def log_export(user: User, report: Report) -> None:
    AuditEntry.record(user, AuditEntry.Action.EXPORT, **records_shown(report.question, [report.total]))
