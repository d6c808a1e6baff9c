"""Comparing, switching, rolling back, and bringing past shifts up to date."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST

from core.errors import Refusal
from dashboard.access import PageRequest, admins
from dashboard.forms import DateInput
from dashboard.versions import scores
from dashboard.versions.runs import shown_runs
from fleet.models import AuditEntry
from registry import versions
from registry.models import ModelVersion
from training import checks, reprocessing, switching
from training.models import Reprocessing, Run

NOTABLY_MORE_UNSURE = 0.1


class ReasonForm(forms.Form):
    reason = forms.CharField(required=False, max_length=500)


class DatesForm(forms.Form):
    first = forms.DateField(label=_("From"), widget=DateInput())
    last = forms.DateField(label=_("To"), widget=DateInput())

    def clean(self) -> dict[str, Any]:
        if not self.errors and self.cleaned_data["last"] < self.cleaned_data["first"]:
            raise forms.ValidationError(_("The last day is before the first."))
        return self.cleaned_data


@admins
def compare(request: PageRequest, pk: int) -> HttpResponse:
    candidate, active = get_object_or_404(ModelVersion, pk=pk), versions.active_version()
    if candidate == active:
        return redirect(candidate)
    check, states = switching.comparison(candidate, active), scores.states_by_name()
    runs = [run for run in shown_runs(Run.Kind.CHECK) if run.version_id == pk]
    context: dict[str, Any] = {
        "title": _("Switch to %(name)s") % {"name": candidate},
        "version": candidate,
        "active": active,
        "verdict": switching.verdict(candidate, active),
        "simulated": not checks.shows_accuracy(candidate),
        "outdated": check and checks.is_outdated(check),
        "lost": [states[name] for name in active.labels if name not in candidate.labels] if active else [],
        "runs": runs,
        "busy": any(run.due for run in runs),
    }
    if check and check.pair:
        context["new"], context["old"] = map(scores.presented, check.pair)
        context["more_unsure"] = context["new"]["unsure"] > context["old"]["unsure"] + NOTABLY_MORE_UNSURE
        context["unchecked"] = [row["state"] for row in context["new"]["activities"] if not row["true_minutes"]]
        context["activities"] = scores.side_by_side(*check.pair)
    if check and check.totals:
        context["totals"], context["shifts"] = scores.changed_totals(check.totals), check.totals["shifts"]
        context["changed"] = check.totals["changed_s"] / max(sum(check.totals["active"].values()), 1)
    return render(request, "versions/compare.html", context)


@admins
@require_POST
def switch(request: PageRequest, pk: int) -> HttpResponse:
    version, form = get_object_or_404(ModelVersion, pk=pk), ReasonForm(request.POST)
    if not form.is_valid():
        raise Refusal(form.errors["reason"][0])
    switching.switch(version, request.user, form.cleaned_data["reason"])
    return _switched(request, version)


@admins
@require_POST
def roll_back(request: PageRequest, pk: int) -> HttpResponse:
    version = get_object_or_404(ModelVersion, pk=pk)
    switching.roll_back(version, request.user)
    return _switched(request, version)


def _switched(request: PageRequest, version: ModelVersion) -> HttpResponse:
    messages.success(request, _("%(name)s is now active. Past shifts keep their results.") % {"name": version})
    return redirect("models")


@admins
def reprocess(request: PageRequest) -> HttpResponse:
    form, active = DatesForm(request.POST or None), versions.active_version()
    if form.is_valid():
        job = reprocessing.begin(**form.cleaned_data)
        AuditEntry.record(request.user, AuditEntry.Action.SWITCH, f"{active}: reprocess {job.first} to {job.last}")
        return redirect("reprocess")
    jobs = list(Reprocessing.objects.order_by("-pk")[:10])
    done = next((reprocessing.progress(job) for job in jobs if not job.finished), None)
    context = {"title": _("Reprocess past shifts"), "form": form, "active": active, "jobs": jobs, "done": done}
    return render(request, "versions/reprocess.html", context)


@admins
@require_POST
def stop_reprocessing(request: PageRequest) -> HttpResponse:
    reprocessing.stop()
    return redirect("reprocess")
