"""Scheduled reports. Each period goes out once, with what the schedule's owner may see at that moment."""

import logging
from datetime import date, time
from smtplib import SMTPRecipientsRefused, SMTPResponseException

from django.conf import settings
from django.contrib.auth.models import User
from django.core.mail import EmailMessage, get_connection
from django.urls import reverse
from django.utils import timezone, translation
from django.utils.translation import gettext as _

from core.clock import DAY, on_wall
from dashboard.access import home_site
from dashboard.reports import files, wording
from dashboard.reports.forms import choices
from dashboard.reports.table import query
from fleet.access import Role, roles_of
from fleet.models import AuditEntry, Site
from timelines.models.reports import Period, ReportSchedule
from timelines.report_parts import Question
from timelines.reports import Report

log = logging.getLogger(__name__)
SEND_AT = time(9)  # by then the period's last night shift has ended


def schedule(owner: User, asked: Question, period: str, recipients: list[str], language: str) -> ReportSchedule:
    """The first to go out is the period that is now running."""
    return owner.report_schedules.create(
        recipients=recipients,
        language=language,
        period=period,
        by=asked.by,
        site=asked.site,
        crew=asked.crew,
        worker=asked.worker,
        next_first=Period(period).around(timezone.localdate())[0],
    )


def question_of(row: ReportSchedule) -> Question:
    return Question(*row.next_dates(), row.by, row.site, row.crew, row.worker)


def send_day(row: ReportSchedule) -> date:
    return row.next_dates()[1] + DAY


def send_due() -> None:
    """One period of each schedule, so that a site that was down catches up over the next turns."""
    if not settings.EMAIL_ENABLED:
        return
    for row in ReportSchedule.objects.select_related("owner", "site", "crew__site", "worker__site"):
        if send_day(row) <= timezone.localdate() + DAY and _is_due(row):
            site = row.site or home_site(row.owner)
            with translation.override(row.language), timezone.override(site.zone if site else None):
                try:
                    _send(row)
                except Exception as error:  # one schedule's trouble must not hold up the others
                    log.exception("Scheduled report %d failed", row.pk)
                    reason = _("Not sent yet, and will be tried again: %(cause)s") % {"cause": error}
                    ReportSchedule.objects.filter(pk=row.pk, next_first=row.next_first).update(error=reason)


def _is_due(row: ReportSchedule) -> bool:
    """When it is time at every site that the report covers."""
    within = row.crew or row.worker
    sites: list[Site] = [within.site] if within else [row.site] if row.site else list(choices(row.owner)["site"])
    zones = [site.zone for site in sites] or [timezone.get_default_timezone()]
    return all(on_wall(send_day(row), SEND_AT, zone) <= timezone.now() for zone in zones)


def _send(row: ReportSchedule) -> None:
    rows = ReportSchedule.objects.filter(pk=row.pk)
    unsent, taken = rows.filter(next_first=row.next_first), rows.filter(next_first=send_day(row))
    if not _still_allowed(row):
        unsent.update(next_first=send_day(row), error=_("Not sent: its owner may no longer see this report."))
        return
    with get_connection() as connection:
        report = Report(row.owner, question_of(row))
        message = _message(row, report)
        # Whoever moves the schedule on sends the email. If the outcome is then lost, it is not sent a second time.
        if not unsent.update(next_first=send_day(row), error=_("The mail server has not confirmed the last email.")):
            return
        wording.log(row.owner, AuditEntry.Action.EXPORT, report.question, [report.total])
        try:
            connection.send_messages([message])
        except (SMTPRecipientsRefused, SMTPResponseException) as refusal:
            if _is_temporary(refusal):
                taken.update(next_first=row.next_first)
                raise
            taken.update(error=_("The mail server refused the last email: %(cause)s") % {"cause": refusal})
        else:
            taken.update(last_sent=timezone.now(), error="")


def _is_temporary(refusal: SMTPRecipientsRefused | SMTPResponseException) -> bool:
    if isinstance(refusal, SMTPRecipientsRefused):
        return any(code < 500 for code, _text in refusal.recipients.values())
    return refusal.smtp_code < 500


def _still_allowed(row: ReportSchedule) -> bool:
    if not row.owner.is_active or roles_of(row.owner).isdisjoint({Role.ADMIN, Role.SUPERVISOR}):
        return False
    asked = {"site": row.site_id, "crew": row.crew_id, "worker": row.worker_id}
    return all(choices(row.owner)[name].filter(pk=pk).exists() for name, pk in asked.items() if pk)


def _message(row: ReportSchedule, report: Report) -> EmailMessage:
    asked = report.question
    title = " ".join(f"{wording.subject(asked)} · {wording.period(asked)}".split())  # a header is one line
    times = zip(files.time_titles(report), wording.on_clock(report.total), strict=True)
    paragraphs = [
        [title, *wording.warnings(report)],
        [_("Totals, in hours and minutes:"), *(f"  {name}: {clock}" for name, clock in times)],
        wording.notes(report),
        [_("The attached file holds every row."), settings.SITE_URL + reverse("reports") + query(asked)],
        [_("%(owner)s scheduled this email, and can stop it under Reports.") % {"owner": row.owner.username}],
    ]
    message = EmailMessage(f"Broomline: {title}", "\n\n".join(map("\n".join, paragraphs)), to=row.recipients)
    message.attach(files.file_name(report, "xlsx"), files.as_xlsx(report), files.XLSX)
    return message
