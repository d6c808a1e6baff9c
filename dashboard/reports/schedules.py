"""The page on which reports are ordered by email, and stopped."""

from django.conf import settings
from django.contrib import messages
from django.contrib.auth.models import User
from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import get_language
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from dashboard.access import PageRequest, supervisors
from dashboard.reports import mail, wording
from dashboard.reports.forms import ScheduleForm
from dashboard.reports.table import query
from dashboard.reports.views import ROWS_PER_PAGE, asks_for_report
from timelines.models.reports import ReportSchedule
from timelines.report_parts import Question


@supervisors
@asks_for_report
def schedules_page(request: PageRequest, asked: Question) -> HttpResponse:
    form = ScheduleForm(request.POST if request.method == "POST" else None, initial={"recipients": request.user.email})
    if settings.EMAIL_ENABLED and form.is_valid():
        mail.schedule(request.user, asked, language=get_language(), **form.cleaned_data)
        messages.success(request, _("The report is scheduled."))
        return redirect(request.get_full_path())
    schedules = _managed_by(request.user).select_related("owner", "site", "crew", "worker")
    page = Paginator(schedules, ROWS_PER_PAGE).get_page(request.GET.get("page"))
    context = {
        "form": form,
        "email_enabled": settings.EMAIL_ENABLED,
        "subject": wording.subject(asked),
        "query": query(asked),
        "send_at": mail.SEND_AT,
        "page": page,
        "schedules": [(row, wording.subject(mail.question_of(row)), mail.send_day(row)) for row in page],
    }
    return render(request, "reports/schedules.html", context)


@supervisors
@require_POST
def stop(request: PageRequest, id: int) -> HttpResponse:
    get_object_or_404(_managed_by(request.user), pk=id).delete()
    messages.success(request, _("That report will not be sent again."))
    return redirect("report-schedules")


def _managed_by(user: User) -> QuerySet[ReportSchedule]:
    return ReportSchedule.objects.all() if user.is_superuser else user.report_schedules.all()
