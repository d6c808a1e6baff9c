"""Importing streets: a file, its preview, and accepting it."""

from typing import Any

import numpy as np
from django.contrib import messages
from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from core.errors import Refusal
from dashboard.access import PageRequest, managers
from dashboard.streets.forms import AcceptForm, StreetImportForm
from dashboard.streets.pages import Here, encode_looks, find_site, map_data
from fleet.access import managed_sites
from fleet.models import AuditEntry
from streets import importing
from streets.models import StreetMap
from streets.states import NO_STATE

NEW, GONE, UNCHANGED = 0, 1, 2  # the looks of segments in a preview, as its legend numbers them


@managers
def import_page(request: PageRequest) -> HttpResponse:
    if not managed_sites(request.user).exists():
        return render(request, "streets/no_streets.html")
    here = find_site(managed_sites(request.user), request.GET.get("site"))
    form = StreetImportForm(request.POST or None, request.FILES or None)
    if form.is_valid():
        importing.start(here.site, form.cleaned_data["file"], form.cleaned_data["crs"])
        return redirect(here.url("street-import"))
    draft = importing.draft_of(here.site)
    context = {"form": form, "draft": draft, "in_use": here.newest_map}
    if draft and not draft.file and not form.is_bound:
        if "X-Refresh" in request.headers:  # the page that was waiting for it loads again on a redirect
            return redirect(here.url("streets"))
        return here.render(request, "preview", context | _preview(here, draft))
    return here.render(request, "import", context)


@managers
@require_POST
def accept(request: PageRequest, pk: int) -> HttpResponse:
    draft = _find_draft(request, pk)
    form = AcceptForm(request.POST)
    if not form.is_valid():
        raise Refusal(_("Write the date as year-month-day, such as 2026-06-30."))
    first_day = form.cleaned_data["first_day"]
    with transaction.atomic():
        importing.accept(draft, first_day)
        AuditEntry.record(request.user, AuditEntry.Action.EDIT, f"Streets of {draft.site.name} from {first_day}")
    messages.success(request, _("The streets are in use."))
    return redirect(Here(draft.site, []).url("beats"))


@managers
@require_POST
def discard(request: PageRequest, pk: int) -> HttpResponse:
    site = _find_draft(request, pk).site
    importing.discard_draft(site)
    return redirect(Here(site, []).url("street-import"))


def _find_draft(request: PageRequest, pk: int) -> StreetMap:
    drafts = StreetMap.objects.filter(site__in=managed_sites(request.user), first_day=None)
    return get_object_or_404(drafts.defer("packed_town"), pk=pk)


def _preview(here: Here, draft: StreetMap) -> dict[str, Any]:
    town = draft.town
    former = here.newest_map
    was_in_use = np.zeros(len(town), bool)
    if former:
        was_in_use[: len(former.town)] = former.town.in_use
    looks = np.select([town.in_use & was_in_use, town.in_use, was_in_use], [UNCHANGED, NEW, GONE], NO_STATE)
    earliest = importing.earliest_day(here.site)
    return {
        "map": map_data(draft, encode_looks(looks), np.flatnonzero(looks != NO_STATE)),
        "length_m": town.length_m[town.in_use].sum(),
        "names": len(town.plain_names),
        "unnamed_m": town.length_m[town.in_use & (town.street == 0)].sum(),
        "new_m": town.length_m[looks == NEW].sum(),
        "gone_m": town.length_m[looks == GONE].sum(),
        "lost_from_beats_m": importing.lost_from_beats_m(here.site, town),
        "earliest": earliest,
        # A first import rewrites nothing, so it may as well use all the trails that there are.
        "accept_form": AcceptForm(initial={"first_day": here.site.today() if former else earliest}),
    }
