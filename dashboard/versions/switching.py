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
from fleet.models import AuditEntry
from registry import versions
from registry.models import ModelVersion
from training import checks, guide, reprocessing, runs, switching
from training.models import Check, Reprocessing, Run

NOTABLY_MORE_UNSURE = 0.1


class ReasonForm(forms.Form):
    reason = forms.CharField(required=False, max_length=500)


class ReprocessingForm(forms.Form):
    first = forms.DateField(label=_("From"), widget=DateInput())
    last = forms.DateField(label=_("To"), widget=DateInput())

    def clean(self) -> dict[str, Any]:
        if not self.errors and self.cleaned_data["last"] < self.cleaned_data["first"]:
            raise forms.ValidationError(_("The last day is before the first."))
        return self.cleaned_data


@admins
def compare(request: PageRequest, pk: int) -> HttpResponse:
    candidate = get_object_or_404(ModelVersion, pk=pk)
    active = versions.active_version()
    if candidate == active:
        return redirect(candidate)
    shown_runs = [run for run in runs.shown(Run.Kind.CHECK) if run.version_id == pk]
    check = switching.comparison(candidate, active)
    states = scores.StatesByName()
    known = {states[name] for name in candidate.labels}
    context: dict[str, Any] = {
        "title": _("Switch to %(name)s") % {"name": candidate},
        "version": candidate,
        "active": active,
        "verdict": switching.verdict(candidate, active),
        "simulated": not checks.shows_accuracy(candidate),
        "too_few": [states[name] for name in guide.too_few_for(candidate)],
        "unchecked_on_workers": not Check.objects.filter(version=candidate, on_workers=True).exists(),
        "outdated": check and checks.is_outdated(check),
        "lost": [states[name] for name in active.labels if states[name] not in known] if active else [],
        "added": [states[name] for name in candidate.labels if name not in states],
        "runs": shown_runs,
        "busy": any(run.due for run in shown_runs),
    }
    if check and check.pair:
        new, old = map(scores.presented, check.pair)
        context |= {
            "new": new,
            "old": old,
            "on_workers": check.pair_on_workers,
            "more_unsure": new["unsure"] > old["unsure"] + NOTABLY_MORE_UNSURE,
            "unchecked": [row["state"] for row in new["activities"] if not row["true_minutes"]],
            "activities": scores.side_by_side(new, old),
        }
    if check and check.totals:
        context |= {
            "totals": scores.changed_totals(check.totals),
            "shifts": check.totals["shifts"],
            "changed": check.totals["changed_s"] / max(sum(check.totals["active"].values()), 1),
        }
    return render(request, "versions/compare.html", context)


@admins
@require_POST
def switch(request: PageRequest, pk: int) -> HttpResponse:
    version = get_object_or_404(ModelVersion, pk=pk)
    form = ReasonForm(request.POST)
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
    job = reprocessing.under_way()
    if job and not job.stopped:
        again = _("The dates from %(first)s to %(last)s were being reprocessed. That starts again, with this model.")
        messages.warning(request, again % {"first": job.first, "last": job.last})
    return redirect("models")


@admins
def reprocess(request: PageRequest) -> HttpResponse:
    form = ReprocessingForm(request.POST or None)
    active = versions.active_version()
    if form.is_valid():
        job = reprocessing.begin(**form.cleaned_data)
        AuditEntry.record(request.user, AuditEntry.Action.SWITCH, f"{active}: reprocess {job.first} to {job.last}")
        return redirect("reprocess")
    running = reprocessing.under_way()
    context = {
        "title": _("Reprocess past shifts"),
        "form": form,
        "active": active,
        "jobs": Reprocessing.objects.select_related("version").order_by("-pk")[:10],
        "running": running,
        "done": running and reprocessing.progress(running),
    }
    return render(request, "versions/reprocess.html", context)


@admins
@require_POST
def stop_reprocessing(request: PageRequest) -> HttpResponse:
    reprocessing.stop()
    return redirect("reprocess")
