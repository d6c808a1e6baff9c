"""Making, changing and ending beats."""

import numpy as np
from django.contrib import messages
from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils.translation import gettext as _
from django.utils.translation import ngettext
from django.views.decorators.http import require_POST

from core.errors import Refusal
from dashboard.access import PageRequest, managers
from dashboard.lists import page_of, searched
from dashboard.streets.forms import BeatForm, ColumnsForm
from dashboard.streets.pages import Here, encode_looks, find_site, map_data, with_streets
from fleet.access import managed_sites
from fleet.models import AuditEntry
from matching.geometry import Indices
from streets import beats
from streets.models import EVERY_WEEKDAY, BeatTerms, StreetMap
from streets.states import NO_STATE, Ledger

IN_A_BEAT = 0  # the look of such a segment, as the templates' legends number it


@managers
@with_streets(managed_sites)
def beats_page(request: PageRequest, here: Here, street_map: StreetMap) -> HttpResponse:
    town = street_map.town
    in_a_beat = _beat_of_each_segment(here, street_map) > 0
    page = page_of(request, searched(request, beats.current(here.site), "beat__name", "crew__name"))
    context = {
        "page": page,
        "rows": [(terms, town.length_m[terms.segments].sum()) for terms in page],
        "in_beats_m": town.length_m[in_a_beat].sum(),
        "all_m": town.length_m[town.in_use].sum(),
        "has_columns": bool(town.columns),
        "map": map_data(street_map, encode_looks(np.where(in_a_beat, IN_A_BEAT, NO_STATE))),
    }
    return here.render(request, "beats", context)


@managers
@with_streets(managed_sites)
def add_page(request: PageRequest, here: Here, street_map: StreetMap) -> HttpResponse:
    return _beat_page(request, here, street_map, None)


@managers
def edit_page(request: PageRequest, pk: int) -> HttpResponse:
    terms = _find_terms(request, pk)
    here = find_site(managed_sites(request.user), str(terms.beat.site_id))
    return _beat_page(request, here, StreetMap.objects.in_use(here.site)[0], terms)


@managers
@require_POST
def end(request: PageRequest, pk: int) -> HttpResponse:
    beat = _find_terms(request, pk).beat
    with transaction.atomic():
        beats.end(beat, beat.site.today())
        AuditEntry.record(request.user, AuditEntry.Action.EDIT, f"Ended the beat {beat.name}")
    messages.success(request, _("%(name)s is no longer due. Its earlier days stay in reports.") % {"name": beat.name})
    return redirect(Here(beat.site, []).url("beats"))


@managers
@with_streets(managed_sites)
def columns_page(request: PageRequest, here: Here, street_map: StreetMap) -> HttpResponse:
    form = ColumnsForm(here.site, street_map.town, request.POST or None)
    if form.is_valid():
        asked = form.cleaned_data
        try:
            wanted = beats.from_columns(
                here.site, street_map.town, asked["beat_column"], asked["crew_column"], asked["weekdays"]
            )
            _save(request, here, wanted, form)
        except Refusal as refusal:
            form.add_error(None, str(refusal))
        else:
            return redirect(here.url("beats"))
    return here.render(request, "beat_columns", {"form": form})


def _beat_page(request: PageRequest, here: Here, street_map: StreetMap, terms: BeatTerms | None) -> HttpResponse:
    beat = terms.beat if terms else None
    initial = terms and {
        "name": terms.beat.name,
        "crew": terms.crew_id,
        "segments": terms.segments,
        "how_often": "weekly" if terms.weekly else "days",
        "weekdays": list(terms.weekdays or EVERY_WEEKDAY),
    }
    form = BeatForm(here.site, beat, request.POST or None, initial=initial)
    if form.is_valid():
        asked = form.cleaned_data
        try:
            with transaction.atomic():
                if beat:
                    beat.name = asked["name"]
                    beat.save()
                wanted = beats.WantedTerms(asked["segments"], asked["crew"], asked["weekdays"])
                _save(request, here, {asked["name"]: wanted}, form)
        except Refusal as refusal:
            form.add_error(None, str(refusal))
        else:
            return redirect(here.url("beats"))

    in_another = ~np.isin(_beat_of_each_segment(here, street_map), [0, beat.pk if beat else 0])
    runs = encode_looks(np.where(in_another, IN_A_BEAT, NO_STATE))
    context = {"form": form, "beat": beat, "map": map_data(street_map, runs, terms.segments if terms else None)}
    return here.render(request, "beat", context)


@transaction.atomic
def _save(request: PageRequest, here: Here, wanted: dict[str, beats.WantedTerms], form: BeatForm | ColumnsForm) -> None:
    first_day = form.cleaned_data["first_day"]
    losers = beats.save(here.site, wanted, first_day)
    AuditEntry.record(request.user, AuditEntry.Action.EDIT, f"Beats from {first_day}: {', '.join(wanted)[:500]}")
    saved = ngettext("%(count)d beat is saved.", "%(count)d beats are saved.", len(wanted))
    messages.success(request, saved % {"count": len(wanted)})
    if losers:
        messages.warning(request, _("Streets were taken from: %(names)s.") % {"names": ", ".join(losers)[:500]})
    if any(not beat.crew for beat in wanted.values()):
        messages.warning(request, _("Some beats have no crew. Until they do, what is not swept counts as unknown."))


def _find_terms(request: PageRequest, beat_id: int) -> BeatTerms:
    current = BeatTerms.objects.filter(beat__site__in=managed_sites(request.user), last_day=None)
    return get_object_or_404(current.select_related("beat__site"), beat=beat_id)


def _beat_of_each_segment(here: Here, street_map: StreetMap) -> Indices:
    today = here.site.today()
    return Ledger(here.site, street_map, today, today).plan(today).beat
