"""What the street pages share: which site they are about, and how a map gets its data."""

from base64 import b64encode
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from functools import wraps
from typing import Any
from urllib.parse import urlencode

import numpy as np
from django.conf import settings
from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.http import Http404, HttpResponse, HttpResponseBase
from django.shortcuts import render
from django.urls import reverse
from django.utils import timezone
from django.utils.dateparse import parse_date
from django.utils.html import escape
from django.utils.translation import gettext as _

from core.clock import DAY
from core.errors import Refusal
from dashboard.access import PageRequest
from fleet.access import inspected_sites, prepared_for_login
from fleet.models import Site
from fleet.models.periods import EARLIEST_DAY
from matching.geometry import Indices
from streets.cover import SLOTS, Masks
from streets.models import StreetMap
from streets.states import runs
from streets.town import Town
from uploads import positions

Sites = Callable[[User], QuerySet[Site]]


@dataclass
class Here:
    """The site that a page is about."""

    site: Site
    choices: list[Site]

    @property
    def newest_map(self) -> StreetMap | None:
        return StreetMap.objects.in_use(self.site).first()

    def url(self, name: str, **query: object) -> str:
        return f"{reverse(name)}?{urlencode({'site': self.site.pk, **query})}"

    def render(self, request: PageRequest, template: str, context: dict[str, Any]) -> HttpResponse:
        shared = {"site": self.site, "sites": self.choices, "site_query": f"?site={self.site.pk}"}
        return render(request, f"streets/{template}.html", shared | context)


def find_site(sites: QuerySet[Site], asked: str | None) -> Here:
    """The site with the id that was asked for, or else the first that has streets. Times then show in its zone."""
    choices = list(sites)
    if asked:
        found = [site for site in choices if str(site.pk) == asked]
    else:
        mapped = set(StreetMap.objects.filter(first_day__isnull=False).values_list("site", flat=True))
        found = sorted(choices, key=lambda site: site.pk not in mapped)
    if not found:
        raise Http404("You have no such site.")
    timezone.activate(found[0].zone)
    return Here(found[0], choices)


def with_streets(sites: Sites) -> Callable[[Callable[..., HttpResponseBase]], Callable[..., HttpResponseBase]]:
    """A decorator for a view of `?site=`, one of the user's `sites`. The view also gets a Here and the newest map.

    A site without streets gets a page that says what is missing, and never an empty map.
    """

    def decorate(view: Callable[..., HttpResponseBase]) -> Callable[..., HttpResponseBase]:
        @wraps(view)
        def wrapped(request: PageRequest, **arguments: Any) -> HttpResponseBase:
            if not sites(request.user).exists():
                return render(request, "streets/no_streets.html")
            here = find_site(sites(request.user), request.GET.get("site"))
            if not (street_map := here.newest_map):
                return here.render(request, "no_streets", {"collected": positions.collected()})
            try:
                return view(request, here, street_map, **arguments)
            except Refusal as refusal:
                if request.method == "POST":
                    raise
                response = here.render(request, "refused", {"problem": str(refusal)})
                response.status_code = 400
                return response

        return wrapped

    return decorate


def offered_to(user: User) -> bool:
    """Whether the navigation leads to streets. A fleet that does not collect positions is spared them."""
    return positions.collected() or bool(_first_street_map(user))


@prepared_for_login
def _first_street_map(user: User) -> QuerySet[StreetMap, int]:
    """Any of the user's sites. Every page asks."""
    return StreetMap.objects.filter(site__in=inspected_sites(user)).order_by().values_list("pk", flat=True)[:1]


def asked_day(text: str | None, site: Site) -> date:
    """The date in a query, or today."""
    try:
        day = parse_date(text) if text else site.today()
    except ValueError:
        day = None
    if not day or day < EARLIEST_DAY:
        raise Refusal(_("Write the date as year-month-day, such as 2026-06-30."))
    if day > site.today():
        raise Refusal(_("That day has not come yet."))
    return day


def neighbours(day: date, site: Site) -> dict[str, date | None]:
    return {"day": day, "day_before": day - DAY, "day_after": day + DAY if day < site.today() else None}


def map_data(street_map: StreetMap | None, runs: str = "", focus: Indices | None = None, **more: Any) -> dict[str, Any]:
    """What streets-map.js needs. The map opens on the segments of `focus`, or else on all that are in use."""
    credits = [escape(settings.MAP_CREDIT)] if settings.MAP_TILES and settings.MAP_CREDIT else []
    data = {"tiles": settings.MAP_TILES, "credits": credits, "runs": runs, **more}
    if street_map:
        if street_map.from_openstreetmap:
            credits.append(escape(_("Streets © OpenStreetMap contributors, ODbL")))
        data["drawing"] = f"{reverse('street-drawing', args=[street_map.pk])}?made={street_map.created:%Y%m%d%H%M%S%f}"
        data["bounds"] = _bounds(street_map.town, focus)
    return data


def encode_masks(masks: Masks) -> str:
    """A byte for each run of slots: its state in the upper three bits, and its last slot in the lower five."""
    found = runs(masks)
    return b64encode((found["state"] * SLOTS + found["last_slot"]).tobytes()).decode()


def encode_looks(looks: Indices) -> str:
    """As `encode_masks`, where each segment has one look from end to end."""
    return b64encode((looks * SLOTS + SLOTS - 1).astype(np.uint8).tobytes()).decode()


def _bounds(town: Town, focus: Indices | None) -> list[list[float]]:
    """South-west and north-east, latitude first."""
    segments = focus if focus is not None and len(focus) else np.flatnonzero(town.in_use)
    ends = np.concatenate([town.first_point[segments], town.first_point[segments + 1] - 1])
    longitudes, latitudes = town.points[ends].T
    return [[latitudes.min(), longitudes.min()], [latitudes.max(), longitudes.max()]]
