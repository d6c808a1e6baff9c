from django.db.models import Case, F, When
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.http import require_POST

from dashboard.access import PageRequest, go_back, supervisors
from dashboard.audit import log_view
from dashboard.lists import page_of
from fleet.access import supervised_records
from timelines.models.alerts import Alert, Alerts

PAGE = 30


@supervisors
def open_alerts(request: PageRequest) -> HttpResponse:
    urgency = Case(*(When(kind=kind, then=rank) for rank, kind in enumerate(Alert.Kind)))
    return _listing(request, Alert.objects.open().order_by(F("acknowledged").desc(nulls_first=True), urgency, "pk"))


@supervisors
def closed_alerts(request: PageRequest) -> HttpResponse:
    return _listing(request, Alert.objects.filter(closed__isnull=False).order_by("-closed", "-pk"))


@supervisors
@require_POST
def acknowledge(request: PageRequest, pk: int) -> HttpResponse:
    alert = get_object_or_404(Alert.objects.filter(supervised_records(request.user)), pk=pk)
    Alert.objects.filter(pk=alert.pk).acknowledge(request.user.username)
    return go_back(request)


def _listing(request: PageRequest, alerts: Alerts) -> HttpResponse:
    theirs = alerts.filter(supervised_records(request.user)).prefetch_related("worker__site", "crew")
    page = page_of(request, theirs, PAGE)
    if page:
        log_view(request, crews={alert.crew_id for alert in page if alert.crew_id})
    return render(request, "alerts/list.html", {"page": page})
