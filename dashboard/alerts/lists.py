"""The open and the closed alerts, and acknowledging them."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from django import forms
from django.contrib import messages
from django.db import transaction
from django.db.models import Case, Count, F, When
from django.http import HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST

from core.errors import Refusal
from core.models import Channel
from core.search import matching
from dashboard.access import PageRequest, go_back, supervisors
from dashboard.asking import asked
from dashboard.audit import log_view
from dashboard.forms import LongSelect, RowsField
from dashboard.lists import page_of, search_text
from fleet.access import supervised_crews
from fleet.models import AuditEntry
from timelines.emergencies.answering import to_answer
from timelines.models.alerts import Alert, Alerts

PAGE_SIZE = 40
URGENCY = Case(*(When(kind=kind, then=rank) for rank, kind in enumerate(Alert.Kind)))
SEVERITY_CHOICES = [(wanted.value, wanted.label) for wanted in Channel.Wanted if wanted != Channel.Wanted.NONE]


class AlertFilter(forms.Form):
    q = forms.CharField(label=_("Name or staff number"), required=False, widget=forms.SearchInput)
    severity = forms.TypedChoiceField(label=_("Severity"), required=False, coerce=int, choices=SEVERITY_CHOICES)
    kind = forms.ChoiceField(label=_("Kind"), required=False, choices=[("", _("All kinds")), *Alert.Kind.choices])
    crew = forms.TypedChoiceField(label=_("Crew"), required=False, coerce=int, widget=LongSelect)

    def __init__(self, request: PageRequest) -> None:
        super().__init__(request.GET)
        field: Any = self.fields["crew"]
        field.choices = [("", _("All crews")), *supervised_crews(request.user).values_list("pk", "name")]

    @property
    def hides_some(self) -> bool:
        wanted = self.cleaned_data
        hides_mild = wanted.get("severity") not in (None, "", Channel.Wanted.ALL)
        return hides_mild or any(wanted.get(name) for name in ("q", "kind", "crew"))


class Acknowledgement(forms.Form):
    """Of the ticked alerts, or of a whole `group`. `newest` keeps out those that opened after the page was drawn."""

    note = forms.CharField(required=False, max_length=500)
    group = forms.RegexField(r"\A(\d{0,18}:)?[a-z_]+\Z", required=False)  # "KIND", or "CREW_ID:KIND"
    alert = RowsField(Alert.objects.all(), required=False)
    newest = forms.IntegerField(required=False, min_value=0, max_value=2**62)

    def chosen(self, alerts: Alerts) -> Alerts:
        if not (group := self.cleaned_data["group"]):
            return alerts.filter(pk__in=self.cleaned_data["alert"])
        crew_id, of_one_crew, kind = group.rpartition(":")
        if of_one_crew:
            alerts = alerts.filter(crew=crew_id or None)
        return alerts.filter(kind=kind, pk__lte=self.cleaned_data["newest"] or 0)


@dataclass
class Group:
    """The open alerts of one kind, in one crew or in all."""

    key: str  # as `Acknowledgement.group`
    shown: list[Alert]  # those on this page
    count: int  # on all pages
    unanswered: int


@supervisors
def open_alerts(request: PageRequest) -> HttpResponse:
    """Grouped by kind and crew, the most urgent kind first."""
    form = AlertFilter(request)
    alerts = _filtered(request, form).open()
    unanswered_first = F("acknowledged").desc(nulls_first=True)
    context = _listing(request, form, alerts.order_by(URGENCY, "crew__sort_key", "crew", unanswered_first, "pk"))
    context["kinds"] = _grouped(context["page"], alerts)
    context["newest"] = Alert.objects.order_by("pk").values_list("pk", flat=True).last()
    return render(request, "alerts/open.html", context)


@supervisors
def closed_alerts(request: PageRequest) -> HttpResponse:
    form = AlertFilter(request)
    alerts = _filtered(request, form).filter(closed__isnull=False).order_by("-closed", "-pk")
    return render(request, "alerts/closed.html", _listing(request, form, alerts))


@supervisors
@require_POST
def acknowledge(request: PageRequest) -> HttpResponse:
    form = Acknowledgement(request.POST)
    if not form.is_valid() or not (form.cleaned_data["group"] or form.cleaned_data["alert"]):
        raise Refusal(gettext("Tick the alerts that you are seeing to."))
    # Each emergency is taken on its own page.
    alerts = form.chosen(_filtered(request, AlertFilter(request)).ordinary())
    count = _acknowledge(request, alerts, form.cleaned_data["note"])
    messages.success(request, gettext("Alerts acknowledged: %(count)d.") % {"count": count})
    return go_back(request)


@transaction.atomic
def _acknowledge(request: PageRequest, alerts: Alerts, note: str) -> int:
    unanswered = list(alerts.unanswered().values_list("kind", "worker"))
    AuditEntry.record_many(
        request.user, [(AuditEntry.Action.ALERT, f"{kind}: acknowledged", worker, None) for kind, worker in unanswered]
    )
    return alerts.acknowledge(request.user.username, note=note)


def _grouped(shown: Iterable[Alert], alerts: Alerts) -> list[tuple[Group, list[Group]]]:
    """Each kind among the shown alerts, with its crews. Their counts are of all `alerts`."""
    counts = Counter[str]()
    unanswered = Counter[str]()
    sizes = alerts.values_list("kind", "crew").annotate(Count("pk"), Count("acknowledged"))
    for kind, crew_id, count, acknowledged in sizes:
        for key in (kind, _key_in_crew(kind, crew_id)):
            counts[key] += count
            unanswered[key] += count - acknowledged

    def groups(among: Iterable[Alert], key_of: Callable[[Alert], str]) -> list[Group]:
        return [Group(key, list(members), counts[key], unanswered[key]) for key, members in groupby(among, key_of)]

    return [
        (of_kind, groups(of_kind.shown, lambda alert: _key_in_crew(alert.kind, alert.crew_id)))
        for of_kind in groups(shown, lambda alert: alert.kind)
    ]


def _key_in_crew(kind: str, crew_id: int | None) -> str:
    return f"{crew_id or ''}:{kind}"


def _filtered(request: PageRequest, form: AlertFilter) -> Alerts:
    wanted = asked(request, form)
    alerts = to_answer(request.user).filter(matching(search_text(request), "worker__name", "worker__staff_number"))
    if wanted.get("severity"):
        alerts = alerts.at_least(wanted["severity"])
    return alerts.filter(**{name: wanted[name] for name in ("kind", "crew") if wanted.get(name)})


def _listing(request: PageRequest, form: AlertFilter, alerts: Alerts) -> dict[str, Any]:
    page = page_of(request, alerts.values_list("pk", flat=True), PAGE_SIZE)
    # Only the page's alerts are joined to their rows, and not all that are sorted or skipped.
    found = Alert.objects.select_related("worker__site", "crew", "device", "emergency").in_bulk(list(page))
    page.object_list = [found[pk] for pk in page if pk in found]
    if dates := [alert.working_date for alert in page]:
        log_view(request, crews={alert.crew_id for alert in page}, days=(min(dates), max(dates)))
    return {"page": page, "form": form, "filtered": form.hides_some}
