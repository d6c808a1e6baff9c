"""A scheduled report's email. It holds what the schedule's owner may see at the moment of sending."""

from datetime import date

from django.conf import settings
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _

from core import outbox
from core.errors import Refusal
from core.models import Message
from core.spreadsheet import XLSX
from dashboard.access import home_site
from dashboard.reports import files, wording
from dashboard.reports.forms import choices
from dashboard.reports.log_entries import log_export
from dashboard.reports.scheduling import question_of
from dashboard.reports.table import query
from fleet.access import Permission, may
from timelines.models.reports import ReportSchedule
from timelines.reports import Report


@outbox.kind("report")
def scheduled_report(message: Message) -> outbox.Letter | None:
    order = ReportSchedule.objects.filter(pk=message.details["schedule_id"]).first()
    if not order:  # it was stopped meanwhile
        return None
    if not _still_allowed(order):
        raise Refusal(_("Its owner may no longer see this report."))
    site = order.site or home_site(order.owner)
    with timezone.override(site.zone if site else None):
        report = Report(order.owner, question_of(order, date.fromisoformat(message.details["first"])))
        if not message.error:  # a deferred email is one export, however often it is tried
            log_export(order.owner, report)
        return _letter(order, report)


def _still_allowed(order: ReportSchedule) -> bool:
    if not order.owner.is_active or not may(order.owner, Permission.SUPERVISE):
        return False
    offered = choices(order.owner)
    asked = {"site": order.site_id, "crew": order.crew_id, "worker": order.worker_id}
    return all(offered[name].filter(pk=pk).exists() for name, pk in asked.items() if pk)


def _letter(order: ReportSchedule, report: Report) -> outbox.Letter:
    asked = report.question
    title = f"{wording.subject(asked)} · {wording.period(asked)}"
    times = zip(files.time_titles(report), wording.on_clock(report, report.total), strict=True)
    paragraphs = [
        [title, *wording.warnings(report)],
        [_("Totals, in hours and minutes:"), *(f"  {name}: {clock}" for name, clock in times)],
        wording.notes(report),
        [_("The attached file holds every row.")],
        [_("%(owner)s scheduled this email, and can stop it under Reports.") % {"owner": order.owner.username}],
    ]
    return outbox.Letter(
        subject=f"Broomline: {title}",
        body="\n\n".join(map("\n".join, paragraphs)),
        attachments=[outbox.Attachment(files.file_name(report, "xlsx"), files.as_xlsx(report), XLSX)],
        link=settings.SITE_URL + reverse("reports") + query(asked),
    )
