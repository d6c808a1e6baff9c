"""The words of a scheduled service report."""

from datetime import date

from django.conf import settings
from django.utils.translation import gettext as _

from core import outbox
from core.errors import Refusal
from core.models import Message
from core.outbox.letter import Attachment, Letter
from core.spreadsheet import XLSX
from fleet.access import inspected_sites
from streets.models import ServiceSchedule, StreetMap
from timelines.models.reports import Period


@outbox.kind("service_report")
def service_report(message: Message) -> Letter | None:
    # Here, since every process that sends any message imports this module.
    from dashboard.streets import service_files
    from dashboard.streets.pages import Here
    from dashboard.streets.service import find_report, report_url
    from dashboard.templatetags.streets import km
    from streets.anonymity import pooled_report
    from streets.states import StreetState

    schedule = ServiceSchedule.objects.filter(pk=message.details["schedule_id"]).first()
    if not schedule:  # it was stopped meanwhile
        return None
    if not schedule.owner.is_active or not inspected_sites(schedule.owner).filter(pk=schedule.site_id).exists():
        raise Refusal(_("Its owner may no longer see this report."))
    site = schedule.site
    first, last = Period(schedule.period).around(date.fromisoformat(message.details["first"]))
    report = pooled_report(schedule.owner, find_report(site, StreetMap.objects.in_use(site)[0], first, last))
    total = report.total
    lengths = zip((_("Due"), *StreetState.labels), (total.due_m, *total.metres), strict=True)
    link = settings.SITE_URL + report_url(Here(site, []), first, last)
    paragraphs = [
        [service_files.title(report), service_files.standing(report)],
        [f"  {name}: {km(metres)} km" for name, metres in lengths],
        service_files.notes(report),
        [_("The attached file has every beat, street and date.")],
    ]
    return Letter(
        subject=f"Broomline: {service_files.title(report)}",
        body="\n\n".join(map("\n".join, paragraphs)),
        attachments=[Attachment(service_files.file_name(report, "xlsx"), service_files.as_xlsx(report), XLSX)],
        link=link,
    )
