"""One search for workers, crews, watches and streets. Each kind comes from what the user may open."""

from typing import NamedTuple
from urllib.parse import urlencode

from django.contrib.auth.models import User
from django.http import HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.translation import gettext as _

from core.search import matching
from dashboard.access import PageRequest, inspectors, permissions
from dashboard.lists import LONGEST_SEARCH
from dashboard.setup.visible import current_members, visible_devices
from fleet.access import Permission, inspected_sites, managed_devices, supervised_crews, supervised_workers
from streets.lookup import find_streets
from streets.models import StreetMap

MOST_SUGGESTED = 5  # of each kind
MOST_LISTED = 30


class Found(NamedTuple):
    title: str
    detail: str
    path: str


@inspectors
def search_page(request: PageRequest) -> HttpResponse:
    """With `?brief`, only the list that drops down from the search box."""
    # The box is on pages that have a `q` of their own.
    text = request.GET.get("find", "").strip()[:LONGEST_SEARCH]
    brief = "brief" in request.GET
    most = MOST_SUGGESTED if brief else MOST_LISTED
    finders = {_("Streets"): _streets}
    if Permission.SUPERVISE in permissions(request):
        finders = {_("Workers"): _workers, _("Crews"): _crews, _("Watches"): _watches} | finders
    groups = []
    for title, find in finders.items():
        if text and (found := find(request.user, text, most + 1)):
            groups.append({"title": title, "found": found[:most], "has_more": len(found) > most})
    return render(request, "frame/found.html" if brief else "frame/search.html", {"text": text, "groups": groups})


def _workers(user: User, text: str, most: int) -> list[Found]:
    """A whole staff number comes first, however many others contain it."""
    theirs = supervised_workers(user)
    exact = theirs.filter(staff_number__in=[text, text.upper()])
    others = theirs.filter(matching(text, "name", "staff_number")).exclude(pk__in=exact)
    return [Found(worker.name, worker.staff_number, worker.get_absolute_url()) for worker in [*exact, *others[:most]]]


def _crews(user: User, text: str, most: int) -> list[Found]:
    crews = supervised_crews(user).filter(matching(text, "name")).select_related("site")
    return [Found(crew.name, crew.site.name, f"{reverse('fleet')}?crew={crew.pk}") for crew in crews[:most]]


def _watches(user: User, text: str, most: int) -> list[Found]:
    """A supervisor may not open a watch's own page, and gets its line in the list."""
    devices = list(visible_devices(user, current_members(user)).filter(matching(text, "serial"))[:most])
    managed = set(managed_devices(user).filter(pk__in=[device.pk for device in devices]))
    found = []
    for device in devices:
        in_list = f"{reverse('devices')}?{urlencode({'q': device.serial})}"
        path = reverse("device", args=[device.pk]) if device in managed else in_list
        found.append(Found(device.serial, device.kind, path))
    return found


def _streets(user: User, text: str, most: int) -> list[Found]:
    found = []
    for site in inspected_sites(user):
        if street_map := StreetMap.objects.in_use(site).first():
            for index in find_streets(street_map.town, text)[:most]:
                name = street_map.town.names[index]
                path = f"{reverse('street-look-up')}?{urlencode({'site': site.pk, 'q': name})}"
                found.append(Found(name, site.name, path))
    return found
