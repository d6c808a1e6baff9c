"""An emergency's page, the banner that leads to it, and a worker's own alerts."""

from typing import Any

from django import forms
from django.contrib import messages
from django.contrib.auth.models import User
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST, require_safe
from rest_framework.request import Request

from core.errors import Refusal
from dashboard.access import PageRequest, allow, everyone, supervisors
from dashboard.audit import log_view
from dashboard.emergencies.situation import latest_movement, route_of
from dashboard.lists import page_of
from dashboard.streets.pages import map_data
from fleet.access import Permission, may_see, own_records
from streets.models import StreetMap
from timelines.emergencies import answering
from timelines.emergencies.escalation import messages_about
from timelines.models.alerts import Alert, Alerts

Ending = Alert.Ending
OUTCOMES = [Ending.HELPED, Ending.SERVICES_CALLED, Ending.FALSE_ALARM, Ending.TEST, Ending.OTHER]
MESSAGES_SHOWN = 12


class OutcomeForm(forms.Form):
    outcome = forms.ChoiceField(
        label=_("What happened?"), choices=[(each.value, each.label) for each in OUTCOMES], widget=forms.RadioSelect
    )
    note = forms.CharField(
        label=_("Note"),
        required=False,
        max_length=2000,
        widget=forms.Textarea({"rows": 2}),
        help_text=_("The worker can read it."),
    )


@everyone
@require_safe
def emergency_page(request: PageRequest, pk: int) -> HttpResponse:
    facts = open_emergency(request, request.user, pk)
    alert = facts["alert"]
    route = facts["route"]
    street_map = StreetMap.objects.in_use(alert.site).first() if alert.site else None
    context = facts | {
        "may_read_record": alert.worker and may_see(request.user, alert.worker, alert.crew_id),
        "place": route[-1] if route else None,
        "route": [[place.lat, place.lon, place.accuracy_m] for place in route],
        "map": map_data(street_map),
        "told": facts["told"][:MESSAGES_SHOWN],
        "form": OutcomeForm(),
    }
    return render(request, "emergencies/emergency.html", context)


def open_emergency(request: PageRequest | Request, user: User, pk: int) -> dict[str, Any]:
    """What the user may know of an emergency, on its page and in the API alike. The look is logged."""
    may_answer = answering.to_follow(user).filter(pk=pk).exists()
    alert = _find(Alert.objects.all() if may_answer else Alert.objects.filter(own_records(user)), pk)
    timezone.activate(alert.zone)
    log_view(request, worker=alert.worker)
    next_wearer = alert.emergency.next_wearer() if may_answer and not alert.closed else None
    if next_wearer:
        log_view(request, worker=next_wearer)
    return {
        "alert": alert,
        "emergency": alert.emergency,
        "may_answer": may_answer,
        "next_wearer": next_wearer,
        "route": route_of(alert),
        "movement": None if alert.closed else latest_movement(alert),
        "told": messages_about(alert).select_related("user", "channel").order_by("-pk") if may_answer else [],
    }


@supervisors
@require_safe
def banner(request: PageRequest) -> HttpResponse:
    """What every page shows at its top, for its script to fetch again."""
    return render(request, "emergencies/banner.html")


@supervisors
@require_POST
def take(request: PageRequest, pk: int) -> HttpResponse:
    alert = _find(answering.to_answer(request.user), pk)
    answering.take(request.user, alert)
    return redirect(alert)


@supervisors
@require_POST
def hand_back(request: PageRequest, pk: int) -> HttpResponse:
    alert = _find(answering.to_answer(request.user), pk)
    answering.hand_back(request.user, alert)
    return redirect(alert)


@supervisors
@require_POST
def close(request: PageRequest, pk: int) -> HttpResponse:
    alert = _find(answering.to_answer(request.user), pk)
    form = OutcomeForm(request.POST)
    if not form.is_valid():
        raise Refusal(gettext("Say what happened, in a note of at most 2,000 characters."))
    answering.close(request.user, alert, **form.cleaned_data)
    messages.success(request, gettext("The emergency is closed."))
    return redirect(alert)


@allow(Permission.READ_OWN_RECORD)
@require_safe
def own_alerts(request: PageRequest) -> HttpResponse:
    worker = request.user.worker
    alerts = worker.alerts.select_related("emergency").order_by("-opened", "-pk")
    log_view(request, worker=worker)
    return render(request, "emergencies/own.html", {"worker": worker, "page": page_of(request, alerts)})


def _find(among: Alerts, pk: int) -> Alert:
    return get_object_or_404(among.emergencies().select_related("worker__site", "device", "emergency__event"), pk=pk)
