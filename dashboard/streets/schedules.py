"""Service reports by email: ordering them and stopping them."""

from django.conf import settings
from django.contrib import messages
from django.contrib.auth.models import User
from django.db.models import Q, QuerySet
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils.translation import get_language
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from dashboard.access import PageRequest, inspectors
from dashboard.reports import scheduling
from dashboard.reports.forms import ScheduleForm
from dashboard.streets.pages import Here, with_streets
from fleet.access import inspected_sites, managed_sites
from streets.models import ServiceSchedule, StreetMap
from timelines.models.reports import Period


@inspectors
@with_streets(inspected_sites)
def schedules_page(request: PageRequest, here: Here, street_map: StreetMap) -> HttpResponse:
    form = ScheduleForm(request.POST or None, initial={"recipients": request.user.email, "period": Period.MONTH})
    if settings.EMAIL_ENABLED and form.is_valid():
        first, _last = Period(form.cleaned_data["period"]).around(here.site.today())
        schedule = ServiceSchedule(
            owner=request.user, site=here.site, language=get_language(), next_first=first, **form.cleaned_data
        )
        scheduling.start(schedule)
        messages.success(request, _("The report is scheduled."))
        return redirect(here.url("service-schedules"))
    schedules = visible_service_schedules(request.user).filter(site=here.site).select_related("owner")
    context = {
        "form": form,
        "email_enabled": settings.EMAIL_ENABLED,
        "schedules": [(schedule, schedule.latest_messages()) for schedule in schedules],
    }
    return here.render(request, "schedules", context)


@inspectors
@require_POST
def stop(request: PageRequest, pk: int) -> HttpResponse:
    schedule = get_object_or_404(visible_service_schedules(request.user), pk=pk)
    schedule.delete()
    messages.success(request, _("That report will not be sent again."))
    return redirect(Here(schedule.site, []).url("service-schedules"))


def visible_service_schedules(user: User) -> QuerySet[ServiceSchedule]:
    return ServiceSchedule.objects.filter(Q(owner=user) | Q(site__in=managed_sites(user)))
