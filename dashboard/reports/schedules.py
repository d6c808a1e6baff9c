"""The page on which reports are ordered by email, and stopped."""

from typing import Any

from django.conf import settings
from django.contrib import messages
from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import get_language
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from dashboard.access import PageRequest, supervisors
from dashboard.lists import page_of
from dashboard.reports import scheduling, wording
from dashboard.reports.forms import ScheduleForm
from dashboard.reports.table import query
from dashboard.reports.views import ROWS_PER_PAGE, asks_for_report
from fleet.access import Permission, may_read
from timelines.models.reports import SEND_AT, ReportSchedule
from timelines.reports import Question


@supervisors
@asks_for_report
def schedules_page(request: PageRequest, asked: Question) -> HttpResponse:
    form = ScheduleForm(request.POST if request.method == "POST" else None, initial={"recipients": request.user.email})
    if settings.EMAIL_ENABLED and form.is_valid():
        scheduling.schedule(request.user, asked, language=get_language(), **form.cleaned_data)
        messages.success(request, _("The report is scheduled."))
        return redirect(request.get_full_path())
    schedules = visible_report_schedules(request.user).select_related("owner", "site", "crew", "worker")
    page = page_of(request, schedules, ROWS_PER_PAGE)
    context = {
        "form": form,
        "email_enabled": settings.EMAIL_ENABLED,
        "subject": wording.subject(asked),
        "query": query(asked),
        "send_at": SEND_AT,
        "page": page,
        "schedules": [_described(order) for order in page],
    }
    return render(request, "reports/schedules.html", context)


@supervisors
@require_POST
def stop(request: PageRequest, pk: int) -> HttpResponse:
    get_object_or_404(visible_report_schedules(request.user), pk=pk).delete()
    messages.success(request, _("That report will not be sent again."))
    return redirect("report-schedules")


def _described(order: ReportSchedule) -> dict[str, Any]:
    return {
        "order": order,
        "about": wording.subject(scheduling.question_of(order, order.next_first)),
        "next_day": order.send_day(),
        "messages": order.latest_messages(),
    }


def visible_report_schedules(user: User) -> QuerySet[ReportSchedule]:
    return ReportSchedule.objects.all() if may_read(user, Permission.ADMINISTER) else user.report_schedules.all()
