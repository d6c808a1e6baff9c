"""Recording streets as swept, and withdrawing such a record."""

import numpy as np
from django.contrib import messages
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from core.errors import Refusal
from dashboard.access import PageRequest, supervisors
from dashboard.streets.forms import RecordForm
from dashboard.streets.pages import Here, asked_day, encode_masks, map_data, neighbours, with_streets
from fleet.access import supervised_sites
from streets import recording
from streets.models import RecordedSweep, StreetMap
from streets.states import Ledger, StreetState


@supervisors
@with_streets(supervised_sites)
def record_page(request: PageRequest, here: Here, newest: StreetMap) -> HttpResponse:
    day = asked_day(request.GET.get("date"), here.site)
    ledger = Ledger(here.site, newest, day, day)
    street_map = ledger.map_on(day)
    town = street_map.town
    theirs = recording.in_charge_of(request.user, here.site, day)
    on_street = theirs[[town.names[street] == request.GET.get("q") for street in town.street[theirs].tolist()]]
    form = RecordForm(request.POST or None, initial={"segments": on_street})
    if form.is_valid():
        try:
            recording.record(request.user, here.site, day, **form.cleaned_data)
        except Refusal as refusal:
            form.add_error(None, str(refusal))
        else:
            messages.success(request, _("The streets are recorded as swept."))
            return redirect(here.url("street-record", date=day))

    masks, _due = ledger.on_day(day)
    runs = encode_masks(masks * np.isin(np.arange(len(newest.town)), theirs))
    records = [
        (sweep, newest.town.length_m[sweep.segments].sum(), newest.town.names_of(sweep.segments))
        for sweep in here.site.recorded_sweeps.filter(date=day)
        if np.isin(sweep.segments, theirs).any()
    ]
    context = {
        "form": form,
        "map": map_data(street_map, runs, on_street if len(on_street) else theirs, choosable=theirs.tolist()),
        "has_beats": len(theirs) > 0,
        "states": StreetState,
        "records": records,
    }
    return here.render(request, "record", context | neighbours(day, here.site))


@supervisors
@require_POST
def withdraw(request: PageRequest, pk: int) -> HttpResponse:
    sweep = get_object_or_404(RecordedSweep, site__in=supervised_sites(request.user), pk=pk)
    if not recording.may_withdraw(request.user, sweep):
        raise Http404
    recording.withdraw(request.user, sweep)
    messages.success(request, _("The record is withdrawn."))
    return redirect(Here(sweep.site, []).url("street-record", date=sweep.date))
