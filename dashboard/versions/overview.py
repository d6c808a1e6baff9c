"""The list of versions, and the chart that shows when the active one has stopped fitting."""

from datetime import date
from itertools import islice
from typing import NamedTuple

from django.db.models import BooleanField, ExpressionWrapper, Q
from django.http import HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _

from dashboard.access import PageRequest, admins
from dashboard.charts import Figure, plain
from dashboard.lists import page_of
from registry import versions
from registry.activities import COLOURS
from registry.models import ModelVersion
from training import runs, unsure
from training.checks import shows_accuracy
from training.models import Check, LabelCount, Run

LINE_COLOURS = [COLOURS[number] for number in (0, 3, 2, 5, 4, 7)]  # neighbours far apart
DAY_MS = 86_400_000


class ListedVersion(NamedTuple):
    version: ModelVersion
    simulated: bool
    f1: float | None  # on the site's workers whom it never saw


@admins
def overview(request: PageRequest) -> HttpResponse:
    shown_runs = runs.shown(*runs.TRAININGS, Run.Kind.CHECK)
    trained_here = ExpressionWrapper(Q(trained_on__isnull=False), BooleanField())
    public_only = ExpressionWrapper(Q(trained_on__public=True, trained_on__people=0), BooleanField())
    listed = ModelVersion.objects.defer("people", "scores", "trained_on")
    listed = listed.annotate(trained_here=trained_here, public_only=public_only)
    page = page_of(request, listed, 10)
    active = versions.active_version()
    checks = Check.objects.filter(Q(version__in=list(page)) | Q(version__active=True), on_workers=True)
    f1 = dict(checks.values_list("version", "scores__macro_f1"))

    def row(version: ModelVersion) -> ListedVersion:
        return ListedVersion(version, not shows_accuracy(version), f1.get(version.pk))

    most_used = islice(unsure.unsure_shares().items(), len(LINE_COLOURS))
    shares = {kind or _("Unknown kind"): by_date for kind, by_date in most_used}
    dates = sorted({day for by_date in shares.values() for day in by_date}, reverse=True)
    context = {
        "title": _("Models"),
        "active": active and row(active),
        "previous": versions.previous_version(),
        "has_labels": LabelCount.objects.exists(),
        "runs": shown_runs,
        "busy": any(run.due for run in shown_runs),
        "page": page,
        "rows": [row(version) for version in page],
        "kinds": list(shares),
        "unsure": [(day.isoformat(), [by_date.get(day) for by_date in shares.values()]) for day in dates],
        "figure": _unsure_figure(shares),
    }
    return render(request, "versions/overview.html", context)


def _unsure_figure(shares: dict[str, dict[date, float]]) -> Figure:
    lines = [
        {
            "name": plain(kind),
            "x": [day.isoformat() for day in days],
            "y": [round(share, 4) for share in days.values()],
            "mode": "lines+markers",
            "marker": {"size": 5, "color": colour},
        }
        for (kind, days), colour in zip(shares.items(), LINE_COLOURS, strict=False)
    ]
    highest = max((share for days in shares.values() for share in days.values()), default=0)
    shown = [day for days in shares.values() for day in days]
    ticks = {"dtick": DAY_MS} if shown and (max(shown) - min(shown)).days < 7 else {}  # never within a day
    layout = {
        "height": 260,
        "showlegend": True,
        "hovermode": "x unified",
        "xaxis": {"type": "date", "tickformat": "%m-%d", "hoverformat": "%Y-%m-%d", "fixedrange": True} | ticks,
        "legend": {"y": 1, "yanchor": "bottom"},
        "yaxis": {"tickformat": ".0%", "hoverformat": ".1%", "range": [0, max(highest * 1.1, 0.1)], "fixedrange": True},
    }
    return {"data": lines, "layout": layout}
