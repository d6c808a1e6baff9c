"""The service report's pages and files, and issuing a month's."""

from collections.abc import Callable
from datetime import date
from typing import Any

import numpy as np
from django.conf import settings
from django.contrib import messages
from django.contrib.auth.models import User
from django.db import transaction
from django.http import HttpResponse, QueryDict
from django.shortcuts import redirect
from django.utils.http import content_disposition_header
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from core import outbox
from core.clock import DAY
from core.errors import Refusal
from core.models import Channel
from core.search import plain
from core.spreadsheet import XLSX
from dashboard.access import PageRequest, inspectors, managers
from dashboard.lists import page_of, search_text
from dashboard.reports.forms import DatesForm
from dashboard.streets import service_files
from dashboard.streets.pages import Here, encode_looks, map_data, with_streets
from fleet.access import inspected_sites, managed_sites
from fleet.models import Site
from matching.geometry import Indices
from streets import service
from streets.anonymity import pooled_report
from streets.models import StreetMap
from streets.service import ServiceLine, ServiceReport
from streets.states import NO_STATE, StreetState, being_worked_out, complete_until
from timelines.models.reports import Period

DRAFT = "draft"  # as a revision: the month as the data stand now
MISSED_FROM = 0.1  # the share of a segment's due length from which the map shows it as missed
GROUPINGS: dict[str, Callable[[ServiceReport], list[ServiceLine]]] = {
    "beat": ServiceReport.by_beat,
    "street": ServiceReport.by_street,
    "date": ServiceReport.by_date,
}


def asked_dates(query: QueryDict, site: Site) -> tuple[date, date]:
    """By default, this month."""
    if not query.get("from") and not query.get("to"):
        return Period.MONTH.around(site.today())
    form = DatesForm(query)
    if not form.is_valid():
        raise Refusal(" ".join(form.problems()))
    first, last = form.cleaned_data["from"], form.cleaned_data["to"]
    if (last - first).days >= service.MOST_DAYS:
        raise Refusal(_("Ask for a year or less."))
    return first, last


def find_report(site: Site, street_map: StreetMap, first: date, last: date, revision: str = "") -> ServiceReport:
    """Of a month that was issued, the last revision, unless another or the draft is asked for."""
    whole_month = (first, last) == Period.MONTH.around(first)
    revisions = site.issued_reports.filter(month=first) if whole_month else site.issued_reports.none()
    if revision not in ("", DRAFT):
        revisions = revisions.filter(revision__in=[revision] if revision.isdecimal() and len(revision) < 5 else [])
        if not revisions.exists():
            raise Refusal(_("That revision has not been issued."))
    if revision != DRAFT and (issued := revisions.first()):
        return service.frozen_report(issued)
    return service.live_report(site, street_map, first, last)


def asked_report(user: User, query: QueryDict, site: Site, street_map: StreetMap) -> ServiceReport:
    return pooled_report(user, find_report(site, street_map, *asked_dates(query, site), query.get("revision", "")))


@inspectors
@with_streets(inspected_sites)
def report_page(request: PageRequest, here: Here, street_map: StreetMap) -> HttpResponse:
    report = asked_report(request.user, request.GET, here.site, street_map)
    by = request.GET.get("by", "") if request.GET.get("by") in GROUPINGS else "beat"
    lines = GROUPINGS[by](report)
    if words := plain(search_text(request)).split():
        lines = [line for line in lines if all(word in plain(f"{line.beat} {line.street or ''}") for word in words)]
    context = _shown(here, report) | {
        "by": by,
        "groupings": zip(GROUPINGS, (_("By beat"), _("By street"), _("By date")), strict=True),
        "page": page_of(request, lines),
        "periods": _usual_periods(here),
    }
    if report.month:
        context |= _revisions(request, report, street_map)
    return here.render(request, "service", context)


@inspectors
@with_streets(inspected_sites)
def print_page(request: PageRequest, here: Here, street_map: StreetMap) -> HttpResponse:
    report = asked_report(request.user, request.GET, here.site, street_map)
    streets = report.by_street() if request.GET.get("by") == "street" else []
    return here.render(request, "service_print", _shown(here, report) | {"beats": report.by_beat(), "streets": streets})


@inspectors
@with_streets(inspected_sites)
def file(request: PageRequest, here: Here, street_map: StreetMap, extension: str) -> HttpResponse:
    report = asked_report(request.user, request.GET, here.site, street_map)
    if extension == "xlsx":
        response = HttpResponse(service_files.as_xlsx(report), XLSX)
    else:
        response = HttpResponse(service_files.as_geojson(report), service_files.GEOJSON)
    name = service_files.file_name(report, extension)
    response["Content-Disposition"] = str(content_disposition_header(as_attachment=True, filename=name))
    return response


@managers
@require_POST
@with_streets(managed_sites)
def issue(request: PageRequest, here: Here, street_map: StreetMap) -> HttpResponse:
    first, last = Period.MONTH.around(asked_dates(request.GET, here.site)[0])
    with transaction.atomic():
        issued = service.issue(request.user, here.site, first)
        url = report_url(here, first, last, revision=issued.revision)
        facts = {"id": issued.pk, "site": here.site.pk, "month": f"{first:%Y-%m}", "revision": issued.revision}
        outbox.announce(Channel.Announcement.REPORT_ISSUED, topic=str(issued.pk), url=settings.SITE_URL + url, **facts)
    messages.success(request, _("Revision %(number)d is issued.") % {"number": issued.revision})
    return redirect(url)


def report_url(here: Here, first: date, last: date, **query: object) -> str:
    return here.url("service-report", **{"from": first, "to": last}, **query)


def _shown(here: Here, report: ServiceReport) -> dict[str, Any]:
    """What the page and its printed form share."""
    today = here.site.today()
    trend = report.by_date()
    revision = report.issued.revision if report.issued else DRAFT
    return {
        "report": report,
        "heading": service_files.title(report),
        "standing": service_files.standing(report),
        "notes": service_files.notes(report),
        "query": "?" + report_url(here, report.first, report.last, revision=revision).partition("?")[2],
        "total": report.total,
        "states": StreetState,
        "trend": trend,
        "busiest_m": max((line.due_m for line in trend), default=0),
        "map": map_data(report.street_map, encode_looks(_looks(report)), report.segment),
        "being_worked_out": not report.issued
        and being_worked_out(here.site, report.first, min(report.last, today - DAY)),
        "complete_until": complete_until(here.site, today) if report.first <= today <= report.last else None,
    }


def _looks(report: ServiceReport) -> Indices:
    """For each segment, the StreetState that sums up the period."""
    count = len(report.street_map.town)
    slots = np.array([np.bincount(report.segment, column, count) for column in report.slots.T])
    slots[StreetState.PASSED] -= report.passed_so_far
    slots[StreetState.STILL_DUE] += report.passed_so_far
    decided = slots[: StreetState.STILL_DUE].sum(axis=0)
    missed = slots[StreetState.PASSED] + slots[StreetState.NOT_VISITED]
    notable = MISSED_FROM * decided
    conditions = {
        StreetState.NOT_VISITED: missed > notable,
        # A few metres must not stand for the whole segment.
        StreetState.STILL_DUE: slots[StreetState.STILL_DUE] > decided,
        StreetState.UNKNOWN: slots[StreetState.UNKNOWN] > notable,
        StreetState.RECORDED: slots[StreetState.RECORDED] > notable,
        StreetState.SWEPT: decided > 0,
    }
    return np.select(list(conditions.values()), list(map(int, conditions)), NO_STATE)


def _revisions(request: PageRequest, shown: ServiceReport, street_map: StreetMap) -> dict[str, Any]:
    """A month's revisions, and whether the data have moved on from the last."""
    site = shown.site
    revisions = list(site.issued_reports.filter(month=shown.first))
    live = service.live_report(site, street_map, shown.first, shown.last) if revisions else shown
    last_issued = service.frozen_report(revisions[0]) if revisions else None
    changed = last_issued is not None and not last_issued.same_figures(live)
    may_issue = managed_sites(request.user).filter(pk=site.pk).exists() and (changed or not last_issued)
    return {
        "revisions": revisions,
        "next_revision": len(revisions) + 1,
        "change": {"was": last_issued.total, "is": live.total} if last_issued and changed else None,
        "may_issue": may_issue,
        "obstacle": service.obstacle_to_issue(live) if may_issue else "",
    }


def _usual_periods(here: Here) -> list[tuple[str, str]]:
    today = here.site.today()
    periods = {
        _("Yesterday"): Period.DAY.around(today - DAY),
        _("Last week"): Period.WEEK.around(today - 7 * DAY),
        _("This month"): Period.MONTH.around(today),
        _("Last month"): Period.MONTH.around(today.replace(day=1) - DAY),
    }
    return [(title, report_url(here, *dates)) for title, dates in periods.items()]
