from django.conf import settings
from django.contrib import messages
from django.db import transaction
from django.http import HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from dashboard.access import PageRequest, admins, supervisors
from dashboard.alerts.forms import HotDayForm, LimitsForm, are_valid
from dashboard.lists import page_of
from fleet.access import supervised_sites
from fleet.models import Site
from timelines.alerts.limits import limits_of
from timelines.models.alerts import HotDay

SITES_PER_PAGE = 4
HOT_DAYS_PER_PAGE = 30


@supervisors
def all_limits(request: PageRequest) -> HttpResponse:
    page = page_of(request, supervised_sites(request.user), SITES_PER_PAGE)
    sites = [(site, list(zip(*_usual_and_hot(site), strict=True))) for site in page]
    return render(request, "alerts/limits.html", {"page": page, "sites": sites, "email": settings.EMAIL_ENABLED})


@admins
def edit_limits(request: PageRequest, pk: int) -> HttpResponse:
    site = get_object_or_404(Site, pk=pk)
    usual, hot = _usual_and_hot(site, request.POST if request.method == "POST" else None)
    if are_valid(usual, hot):
        with transaction.atomic():
            usual.save()
            hot.save()
        messages.success(request, _("The limits are saved. They apply within a minute."))
        return redirect("alert-limits")
    return render(request, "alerts/edit_limits.html", {"site": site, "rows": list(zip(usual, hot, strict=True))})


@supervisors
def hot_days(request: PageRequest) -> HttpResponse:
    sites = supervised_sites(request.user)
    form = HotDayForm(request.POST if request.method == "POST" else None, sites)
    if form.is_valid():
        HotDay.objects.get_or_create(**form.cleaned_data)
        return redirect("hot-days")
    marked = HotDay.objects.filter(site__in=sites).select_related("site").order_by("-date", "pk")
    page = page_of(request, marked, HOT_DAYS_PER_PAGE)
    return render(request, "alerts/hot_days.html", {"form": form, "page": page})


@supervisors
@require_POST
def unmark_hot_day(request: PageRequest, pk: int) -> HttpResponse:
    get_object_or_404(HotDay, pk=pk, site__in=supervised_sites(request.user)).delete()
    return redirect("hot-days")


def _usual_and_hot(site: Site, posted: QueryDict | None = None) -> tuple[LimitsForm, LimitsForm]:
    return (
        LimitsForm(posted, instance=limits_of(site.pk, hot=False), prefix="usual"),
        LimitsForm(posted, instance=limits_of(site.pk, hot=True), prefix="hot"),
    )
