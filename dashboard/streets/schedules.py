"""Service reports by email: ordering them, stopping them, and queueing each when its period is over."""

from datetime import date, datetime

from django.conf import settings
from django.contrib import messages
from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Q, QuerySet
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils.translation import get_language
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from core import outbox
from core.clock import DAY, on_wall
from core.models import Message
from dashboard.access import PageRequest, inspectors
from dashboard.reports.forms import ScheduleForm
from dashboard.reports.scheduling import SEND_AT
from dashboard.streets.pages import Here, with_streets
from fleet.access import inspected_sites, managed_sites
from fleet.models import Site
from streets.models import ServiceSchedule, StreetMap
from timelines.models.reports import Period


@inspectors
@with_streets(inspected_sites)
def schedules_page(request: PageRequest, here: Here, street_map: StreetMap) -> HttpResponse:
    form = ScheduleForm(request.POST or None, initial={"recipients": request.user.email, "period": Period.MONTH})
    if settings.EMAIL_ENABLED and form.is_valid():
        first, last = Period(form.cleaned_data["period"]).around(here.site.today())
        request.user.service_schedules.create(
            site=here.site, language=get_language(), next_first=first, due=_due(here.site, last), **form.cleaned_data
        )
        messages.success(request, _("The report is scheduled."))
        return redirect(here.url("service-schedules"))
    schedules = visible_service_schedules(request.user).filter(site=here.site).select_related("owner")
    context = {
        "form": form,
        "email_enabled": settings.EMAIL_ENABLED,
        "schedules": [(schedule, latest_messages(schedule)) for schedule in schedules],
    }
    return here.render(request, "schedules", context)


@inspectors
@require_POST
def stop(request: PageRequest, pk: int) -> HttpResponse:
    schedule = get_object_or_404(visible_service_schedules(request.user), pk=pk)
    schedule.delete()
    messages.success(request, _("That report will not be sent again."))
    return redirect(Here(schedule.site, []).url("service-schedules"))


@transaction.atomic
def queue_next(schedule: ServiceSchedule) -> None:
    """Queue the report of the period that is over, and move on to the next. A site that was down so catches up."""
    period = Period(schedule.period)
    first, last = period.around(schedule.next_first)
    if schedule.finish(next_first=last + DAY, due=_due(schedule.site, period.around(last + DAY)[1])):
        recipients = [one for address in schedule.recipients for one in outbox.by_email(address, schedule.language)]
        outbox.send(
            "service_report", recipients, topic=f"{schedule.pk}:{first}", schedule=schedule.pk, first=str(first)
        )


def latest_messages(schedule: ServiceSchedule) -> QuerySet[Message]:
    """Those of the last period that it sent."""
    first = Period(schedule.period).around(schedule.next_first - DAY)[0]
    return Message.objects.filter(kind="service_report", topic=f"{schedule.pk}:{first}")


def _due(site: Site, last_day: date) -> datetime:
    return on_wall(last_day + DAY, SEND_AT, site.zone)


def visible_service_schedules(user: User) -> QuerySet[ServiceSchedule]:
    return ServiceSchedule.objects.filter(Q(owner=user) | Q(site__in=managed_sites(user)))
