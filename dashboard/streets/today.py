"""The map of one date. Only `_last_seen` shows anything of a worker."""

import gzip
from datetime import date
from typing import Any

import numpy as np
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404
from django.utils import timezone

from core.clock import DAY, from_second
from dashboard.access import PageRequest, everyone, inspectors, permissions
from dashboard.audit import log_view
from dashboard.lists import page_of
from dashboard.streets.pages import Here, asked_day, encode_masks, map_data, neighbours, with_streets
from dashboard.supervise.roll_call import namesakes
from dashboard.templatetags.broomline import ago
from fleet.access import Permission, inspected_sites, managed_sites, supervised_crews
from fleet.models import Crew, Site, Worker
from fleet.plans import members_now
from streets.anonymity import pooled_beats
from streets.models import StreetDay, StreetMap
from streets.service import ServiceLine
from streets.states import Ledger, StreetState, being_worked_out, complete_until, metres
from timelines.trails import last_positions
from uploads import positions

MOST_WORKERS_SHOWN = 100


@inspectors
@with_streets(inspected_sites)
def map_page(request: PageRequest, here: Here, newest: StreetMap) -> HttpResponse:
    site = here.site
    day = asked_day(request.GET.get("date"), site)
    crews = list(supervised_crews(request.user).filter(site=site))
    crew = next((crew for crew in crews if str(crew.pk) == request.GET.get("crew")), None)
    ledger = Ledger(site, newest, day, day)
    masks, due = ledger.on_day(day)
    plan = ledger.plan(day)
    beat_id, beat_names = pooled_beats(request.user, site, day, plan.beat)  # of each segment, and by id
    # A supervisor's page is about their own beats, with the rest of the town around them.
    own_crews = [crew] if crew else [] if managed_sites(request.user).filter(pk=site.pk).exists() else crews
    if own_crews:
        due &= np.isin(plan.crew, [crew.pk for crew in own_crews])

    segments = np.flatnonzero(due)
    beat_ids, beat_of_segment = np.unique(beat_id[segments], return_inverse=True)
    by_state = metres(newest.town, masks, segments)
    sums = np.column_stack([np.bincount(beat_of_segment, lengths, len(beat_ids)) for lengths in by_state])
    metres_of_beat = dict(zip(beat_ids.tolist(), sums.tolist(), strict=True))
    names = {pk: name for pk, name in beat_names.items() if pk in metres_of_beat}
    beat = next((pk for pk, name in names.items() if name == request.GET.get("beat")), None)

    silent = segments[ledger.unseen_on(day, segments) & (by_state[StreetState.STILL_DUE] > 0)]

    is_today = day == site.today()
    may_follow = is_today and Permission.SUPERVISE in permissions(request) and positions.collected()
    workers = _last_seen(request, site, [crew] if crew else crews) if may_follow else []
    focus = segments[beat_id[segments] == beat] if beat else segments
    look_up = here.url("street-look-up", date=day)
    context = {
        "map": map_data(ledger.map_on(day), encode_masks(masks), focus, lookUp=look_up, workers=workers or []),
        "total": ServiceLine(by_state.sum(axis=1).tolist()),
        "page": page_of(request, [ServiceLine(metres_of_beat[pk], name) for pk, name in names.items()]),
        "weekly_beats": {names.get(pk) for pk in np.unique(beat_id[plan.weekly]).tolist()},
        "silent_beats": {names.get(pk) for pk in np.unique(beat_id[silent]).tolist()},
        "beat_url": here.url("streets", date=day, crew=crew.pk if crew else ""),
        "states": StreetState,
        "crews": crews,
        "crew": crew,
        "workers": workers,
        "may_follow": may_follow,
        "is_over": ledger.is_over(day),
        "has_beats": plan.beat.any(),
        "collected": positions.collected(),
        "being_worked_out": not is_today and being_worked_out(site, day, day),
        "complete_until": complete_until(site, day),
        "night_goes_on": is_today and _night_goes_on(site, day),
    }
    return here.render(request, "map", context | neighbours(day, site))


@everyone
def drawing(request: PageRequest, pk: int) -> HttpResponse:
    """The lines of a map, which name nobody and never change. Workers need them under their own track."""
    street_map = get_object_or_404(StreetMap.objects.defer("packed_town"), pk=pk, file="")
    own_site = hasattr(request.user, "worker") and _has_worked_at(request.user.worker, street_map.site_id)
    if not own_site and not inspected_sites(request.user).filter(pk=street_map.site_id).exists():
        raise Http404
    headers = {"Cache-Control": "private, max-age=31536000, immutable", "Vary": "Accept-Encoding"}
    content = street_map.town.drawing
    if "gzip" in request.headers.get("Accept-Encoding", ""):
        headers["Content-Encoding"] = "gzip"
    else:
        content = gzip.decompress(content)
    return HttpResponse(content, "application/json", headers=headers)


def _last_seen(request: PageRequest, site: Site, crews: list[Crew]) -> list[dict[str, Any]] | None:
    """Where the workers of these crews who are on shift last were. None if they are too many to tell apart."""
    now = timezone.now()
    of_crews = members_now([site], now).filter(crew__in=crews)
    if of_crews.order_by()[MOST_WORKERS_SHOWN:].exists():
        return None
    members = list(of_crews.select_related("worker"))
    fixes = last_positions([member.worker for member in members], now)
    seen = sorted((member for member in members if member.worker_id in fixes), key=lambda row: row.worker.sort_key)
    if seen:
        log_view(request, crews=[member.crew_id for member in seen], detail=request.path)
    shared_names = namesakes([member.worker for member in seen])
    return [
        {
            "name": member.worker.name,
            "staffNumber": member.worker.staff_number,
            "hasNamesake": member.worker.name in shared_names,
            "url": member.worker.get_absolute_url(),
            "place": [float(fixes[member.worker_id]["lat"]), float(fixes[member.worker_id]["lon"])],
            "age": ago(from_second(float(fixes[member.worker_id]["time"]))),
        }
        for member in seen
    ]


def _has_worked_at(worker: Worker, site_id: int) -> bool:
    return worker.site_id == site_id or worker.memberships.filter(crew__site=site_id).exists()


def _night_goes_on(site: Site, today: date) -> bool:
    return StreetDay.objects.filter(site=site, date=today - DAY, end__gt=timezone.now()).exists()
