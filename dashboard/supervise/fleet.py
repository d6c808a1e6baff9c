from collections import defaultdict
from typing import Any

from django import forms
from django.contrib.auth.models import User
from django.db.models import Case, Q, QuerySet, When
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from core.search import matching
from dashboard.access import PageRequest, everyone, permissions
from dashboard.audit import log_view
from dashboard.lists import page_of
from dashboard.supervise.asking import asked
from dashboard.supervise.fleet_rows import fleet_rows
from fleet.access import Permission, managed_workers, supervised_crews, supervised_records, supervised_sites
from fleet.models import Membership, Site, Worker
from fleet.plans import members_now
from registry.activities import legend
from registry.models import ModelVersion
from timelines.alerts.causes import shifts_in_progress
from timelines.models.alerts import HEALTH, Alert, HotDay

PAGE = 25


class FleetQuery(forms.Form):
    q = forms.CharField(label=_("Name or staff number"), required=False, max_length=200, widget=forms.SearchInput)
    site = forms.TypedChoiceField(label=_("Site"), required=False, coerce=int)
    crew = forms.TypedChoiceField(label=_("Crew"), required=False, coerce=int)

    def __init__(self, request: PageRequest, sites: list[Site]) -> None:
        super().__init__(request.GET, label_suffix="")
        names, crews = {site.pk: site.name for site in sites}, defaultdict(list)
        for pk, name, site_id in supervised_crews(request.user).values_list("pk", "name", "site"):
            crews[names[site_id]].append((pk, name))
        self.crews = dict(crews)
        choices: dict[str, Any] = self.fields
        choices["site"].choices = list(names.items())
        choices["crew"].choices = [crew for own in crews.values() for crew in own]


@everyone
def home(request: PageRequest) -> HttpResponseBase:
    """Every login lands here."""
    if not permissions(request):
        return render(request, "supervise/no_role.html")
    if Permission.SUPERVISE in permissions(request):
        return fleet_page(request)
    return redirect("streets" if Permission.INSPECT in permissions(request) else "me")


def fleet_page(request: PageRequest) -> HttpResponse:
    user, now, states = request.user, timezone.now(), legend()
    sites = list(supervised_sites(user))
    form = FleetQuery(request, sites)
    query, members = asked(request, form), members_now(sites, now)
    workers = _matching(user, members, query)
    alerts = Alert.objects.open().filter(supervised_records(user))
    unanswered = alerts.unanswered().values("worker")
    on_shift = shifts_in_progress(now).filter(supervised_records(user, "day__")).values("day__worker")
    groups = [unanswered.filter(kind__in=HEALTH), unanswered, alerts.values("worker"), on_shift]
    urgency = Case(*(When(pk__in=group, then=rank) for rank, group in enumerate(groups)), default=len(groups))
    in_order = workers.order_by(urgency, "sort_key", "staff_number").values_list("pk", flat=True)
    page = page_of(request, in_order, PAGE)
    rows = fleet_rows(user, list(page), members, states, now)
    log_view(request, crews={row.crew.pk for row in rows if row.crew})
    context = {
        "form": form,
        "query": query,
        "filtered": any(query.values()),
        "sites": sites,
        "hot_sites": _hot_today(sites),
        "has_model": ModelVersion.objects.filter(active=True).exists(),
        "attention": workers.filter(pk__in=unanswered).count(),
        "on_shift": workers.filter(pk__in=on_shift).count(),
        "now": now,
        "page": page,
        "rows": rows,
        "states": states.values(),
    }
    return render(request, "supervise/fleet.html", context)


def _matching(user: User, members: QuerySet[Membership], query: dict[str, Any]) -> QuerySet[Worker]:
    """Today's members. A manager also sees workers who have yet to join a crew, and can search for those who left."""
    theirs = members.filter(supervised_records(user))
    if crew := query.get("crew"):
        listed = Q(pk__in=theirs.filter(crew=crew).values("worker"))
    else:
        others = managed_workers(user)
        if not query.get("q"):
            others = others.exclude(
                pk__in=Membership.objects.filter(last_day__lte=timezone.localdate()).values("worker")
            )
        listed = Q(pk__in=others) | Q(pk__in=theirs.values("worker"))
    listed &= matching(query.get("q", ""), "sort_key", "staff_number")
    return Worker.objects.filter(listed, Q(site=query["site"]) if query.get("site") else Q())


def _hot_today(sites: list[Site]) -> list[Site]:
    marked = set(HotDay.objects.filter(date__in={site.today() for site in sites}).values_list("site", "date"))
    return [site for site in sites if (site.pk, site.today()) in marked]
