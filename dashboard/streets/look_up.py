"""Looking up a street and a date, and the page that answers a complaint."""

from typing import Any

import numpy as np
from django.http import HttpResponse
from django.utils import timezone
from django.utils.translation import gettext as _

from dashboard.access import PageRequest, inspectors
from dashboard.lists import page_of, search_text
from dashboard.streets.pages import Here, asked_day, encode_masks, map_data, with_streets
from fleet.access import inspected_sites
from streets.anonymity import hides_times
from streets.lookup import Lookup, find_streets
from streets.models import StreetMap
from streets.states import Ledger, StreetState, being_worked_out, complete_until


@inspectors
@with_streets(inspected_sites)
def look_up_page(request: PageRequest, here: Here, newest: StreetMap, template: str = "look_up") -> HttpResponse:
    day = asked_day(request.GET.get("date"), here.site)
    text = search_text(request)
    ledger = Ledger(here.site, newest, day, day)
    town = ledger.map_on(day).town
    streets = find_streets(town, text) if text else []
    context: dict[str, Any] = {"text": text, "day": day}
    if len(streets) != 1:
        return here.render(request, "look_up", context | {"page": page_of(request, [town.names[n] for n in streets])})

    found = Lookup(ledger, streets[0], day)
    only_this_street = np.isin(np.arange(len(newest.town)), found.segments)
    context |= {
        "found": found,
        "hides_times": hides_times(request.user, here.site, day, found.segments),
        "verdict": verdict(found),
        "map": map_data(found.street_map, encode_masks(found.masks * only_this_street), found.segments),
        "states": StreetState,
        "being_worked_out": day < here.site.today() and being_worked_out(here.site, day, day),
        "complete_until": complete_until(here.site, day),
        "now": timezone.now(),
    }
    return here.render(request, template, context)


def verdict(found: Lookup) -> str:
    """The answer in one sentence. It says "not swept" only of a street about which nothing is unknown."""
    totals = found.totals
    if found.covers(StreetState.SWEPT):
        return _("The street was swept.")
    if found.covers(StreetState.SWEPT, StreetState.RECORDED):
        if found.beyond_corners(StreetState.SWEPT):
            return _("The street was swept, in part according to a supervisor's record.")
        return _("A supervisor recorded the street as swept.")
    if found.beyond_corners(StreetState.SWEPT):
        return _("Part of the street was swept.")
    if totals[StreetState.RECORDED]:
        return _("A supervisor recorded part of it as swept.")
    if not found.due_m:
        return _("The street was not due that day, and no sweeping was recorded.")
    if found.beyond_corners(StreetState.UNKNOWN):
        return _("It is not known whether the street was swept.")
    if not found.is_over and found.daily_part_was_missed:
        return _("Part of the street was due that day, and was not swept. Another part is due by the end of the week.")
    if found.someone_is_silent:
        return _("The street is still due, unless someone whose positions are missing has swept it.")
    if not found.is_over:
        return _("The street is still due.")
    if totals[StreetState.SWEPT] or totals[StreetState.UNKNOWN]:
        return _("The street was due, and was not swept, but perhaps for a few metres.")
    return _("The street was due, and was not swept.")
