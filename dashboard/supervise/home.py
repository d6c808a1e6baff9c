"""Where every login lands: a roll call of workers, or an overview of crews."""

from collections import Counter
from typing import Any

from django import forms
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from dashboard.access import PageRequest, everyone, permissions
from dashboard.asking import asked
from dashboard.lists import LONGEST_SEARCH
from dashboard.supervise.overview import overview
from dashboard.supervise.roll import Standing, call_roll
from dashboard.supervise.roll_call import roll_call
from fleet.access import Permission, supervised_crews, supervised_sites
from fleet.models import Crew, Site
from fleet.plans import members_now
from registry.models import ModelVersion
from timelines.alerts.limits import limits_today

MOST_CREWS_IN_ROLL_CALL = 3  # a supervisor of more starts with the overview


class HomeQuery(forms.Form):
    q = forms.CharField(label=_("Name or staff number"), required=False, max_length=LONGEST_SEARCH)
    site = forms.TypedChoiceField(label=_("Site"), required=False, coerce=int)
    crew = forms.TypedChoiceField(label=_("Crew"), required=False, coerce=int)
    show = forms.ChoiceField(
        label=_("Show"), required=False, choices=[(name, name) for name in ("crews", "workers", *Standing)]
    )

    def __init__(self, request: PageRequest, sites: list[Site], crews: list[Crew]) -> None:
        super().__init__(request.GET)
        fields: dict[str, Any] = self.fields
        fields["site"].choices = [(site.pk, site.name) for site in sites]
        fields["crew"].choices = [(crew.pk, crew.name) for crew in crews if str(crew.pk) == request.GET.get("crew")]


@everyone
def home(request: PageRequest) -> HttpResponseBase:
    if not permissions(request):
        return render(request, "supervise/no_role.html")
    if Permission.SUPERVISE in permissions(request):
        return _today(request)
    return redirect("streets" if Permission.INSPECT in permissions(request) else "me")


def _today(request: PageRequest) -> HttpResponse:
    now = timezone.now()
    all_sites = list(supervised_sites(request.user))
    all_crews = list(supervised_crews(request.user).only("name", "site"))
    query = asked(request, HomeQuery(request, all_sites, all_crews))
    crew = next((crew for crew in all_crews if crew.pk == query.get("crew")), None)
    site_id = crew.site_id if crew else query.get("site")
    sites = [site for site in all_sites if not site_id or site.pk == site_id]
    crews = [crew] if crew else [each for each in all_crews if not site_id or each.site_id == site_id]
    if sites:
        timezone.activate(sites[0].zone)

    members = members_now(sites, now)
    roll = call_roll(members.filter(crew__in=[each.pk for each in crews]), sites, now)
    limits = limits_today(sites, now)
    context = {
        "query": query,
        # A refresh leaves these notices as they are, and a level down they would only be in the way.
        "shows_notices": not request.GET and "X-Refresh" not in request.headers,
        "now": now,
        "all_sites": all_sites,
        "sites": sites,
        "has_crews_to_choose": len(all_crews) > 1,
        "crew": crews[0] if len(crews) == 1 else None,
        "tally": Counter(entry.standing for entry in roll.values()),
        "hot_sites": [site for site in sites if limits[site.pk].hot],
        "lacks_model": roll and not ModelVersion.objects.filter(active=True).exists(),
    }
    if _wants_overview(request, query, crews):
        return render(request, "supervise/overview.html", context | overview(request, sites, crews, roll, now))
    return render(
        request, "supervise/roll_call.html", context | roll_call(request, query, sites, crews, members, roll, now)
    )


def _wants_overview(request: PageRequest, query: dict[str, Any], crews: list[Crew]) -> bool:
    if query.get("show") or query.get("q"):
        return query.get("show") == "crews"
    return len(crews) > (1 if Permission.MANAGE in permissions(request) else MOST_CREWS_IN_ROLL_CALL)
