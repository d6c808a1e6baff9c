"""The page on which admins choose how long data is kept."""

from collections.abc import Iterator
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.http import urlencode
from django.utils.translation import gettext as _

from core import personal_data
from core.personal_data import RetentionPeriod
from dashboard.access import PageRequest, admins
from rights import retention
from rights.models import Retention
from rights.retention import Periods

LONGEST_DAYS = 36_500


class PeriodsForm(forms.Form):
    """Each period is a number of days or a tick for "for ever", so that an empty form chooses nothing."""

    def __init__(self, data: Any, initial: Periods) -> None:
        super().__init__(data, initial=_as_fields(initial))
        for period in personal_data.periods():
            what = {"what": period.title.lower()}
            self.fields[f"{period.name}_days"] = forms.IntegerField(
                label=_("Days to keep %(what)s") % what,
                help_text=period.help_text,
                min_value=1,
                max_value=LONGEST_DAYS,
                required=False,
            )
            for_ever = forms.BooleanField(label=_("Keep %(what)s for ever") % what, required=False)
            self.fields[f"{period.name}_for_ever"] = for_ever

    def field_pairs(self) -> Iterator[tuple[forms.BoundField, forms.BoundField]]:
        for period in personal_data.periods():
            yield self[f"{period.name}_days"], self[f"{period.name}_for_ever"]

    def clean(self) -> None:
        for days, for_ever in self.field_pairs():
            if not days.errors and bool(self.cleaned_data[days.name]) == self.cleaned_data[for_ever.name]:
                self.add_error(days.name, _("Either give a number of days, or tick “for ever”."))

    def periods(self) -> Periods:
        return {period.name: self.cleaned_data[f"{period.name}_days"] for period in personal_data.periods()}


@admins
def periods(request: PageRequest) -> HttpResponse:
    """Show the periods and a preview of others, and save only what the preview showed."""
    chosen = Retention.objects.first()
    in_force = retention.in_force()
    # Until an admin has chosen, "for ever" is not ticked for them.
    initial = {name: days for name, days in in_force.items() if chosen or days}
    sent = (request.POST or request.GET).dict()
    # An address from before a period existed leaves that period as it is.
    left_out = {name: days for name, days in initial.items() if not {f"{name}_days", f"{name}_for_ever"} & sent.keys()}
    form = PeriodsForm(sent | _as_fields(left_out) if sent else None, initial)
    if request.method == "POST" and form.is_valid():
        return _preview_or_save(request, form.periods())
    shown: dict[str, Any] = {"form": form, "chosen": chosen, "periods": period_rows(in_force)}
    if form.is_valid():
        days = form.periods()
        shown |= {
            "preview": retention.preview(days),
            "previewed": _as_query(days),
            "periods": period_rows(days),
            "all_for_ever": not any(days.values()),
        }
    return render(request, "rights/privacy/retention.html", shown)


def period_rows(days: Periods) -> list[tuple[RetentionPeriod, int | None]]:
    return [(period, days[period.name]) for period in personal_data.periods()]


def _preview_or_save(request: PageRequest, days: Periods) -> HttpResponse:
    query = _as_query(days)
    preview_url = f"{reverse('privacy')}?{query}"
    if "preview" in request.POST:
        return redirect(f"{preview_url}#preview")
    if request.POST.get("previewed", query) != query:
        messages.warning(request, _("Nothing is saved yet: you changed the periods. Read the new preview, then save."))
        return redirect(preview_url)
    retention.choose(request.user, days)
    messages.success(request, _("The periods are saved."))
    return redirect("privacy")


def _as_fields(days: Periods) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for name, length in days.items():
        if length:
            fields[f"{name}_days"] = length
        else:
            fields[f"{name}_for_ever"] = "on"
    return fields


def _as_query(days: Periods) -> str:
    return urlencode(_as_fields(days))
