"""The pages on which supervisors decide disputes, and a worker withdraws one."""

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST

from core.errors import Refusal
from dashboard.access import PageRequest, everyone, supervisors
from dashboard.audit import log_view, log_workers
from dashboard.lists import page_of
from dashboard.rights.on_shift import shift_url
from dashboard.rights.stretch import text_field
from registry.activities import legend
from rights import disputes
from rights.models import Dispute

PAGE_SIZE = 25


class DecisionForm(forms.Form):
    answer = text_field(_("Answer"), _("The worker will read this. It is needed if you do not uphold."), required=False)


@supervisors
def dispute_list(request: PageRequest) -> HttpResponse:
    """The open disputes, those that have waited longest first; or the closed ones, the newest first."""
    theirs = disputes.decidable_by(request.user).select_related("day__worker__site", "day__crew")
    closed = request.GET.get("show") == "closed"
    if closed:
        rows = theirs.exclude(state=Dispute.State.OPEN).order_by("-id")
    else:
        rows = theirs.filter(state=Dispute.State.OPEN).order_by("id")
    page = page_of(request, rows, PAGE_SIZE)
    # By worker, since a dispute stays in the list after its worker has moved to another crew.
    log_workers(request, {dispute.day.worker_id for dispute in page})
    shown = {"page": page, "closed": closed, "waiting": not closed, "legend": legend()}
    return render(request, "rights/disputes.html", shown)


@supervisors
def dispute_page(request: PageRequest, pk: int) -> HttpResponse:
    dispute = _find(request, pk)
    log_view(request, worker=dispute.day.worker)
    return _show(request, dispute, DecisionForm())


@supervisors
@require_POST
def decide(request: PageRequest, pk: int, upheld: bool) -> HttpResponse:
    dispute = _find(request, pk)
    form = DecisionForm(request.POST)
    if not form.is_valid():
        return _show(request, dispute, form)
    close = disputes.uphold if upheld else disputes.reject
    try:
        close(request.user, dispute, form.cleaned_data["answer"])
    except Refusal as refusal:
        form.add_error(None, str(refusal))
        dispute.refresh_from_db()  # somebody else may have closed it
        return _show(request, dispute, form)
    messages.success(request, _("Upheld. The record is corrected.") if upheld else _("Your answer is saved."))
    return redirect("disputes")


@everyone
@require_POST
def take_back(request: PageRequest, pk: int) -> HttpResponse:
    disputes.take_back(request.user, get_object_or_404(Dispute, day__worker__user=request.user, pk=pk))
    messages.success(request, _("Your dispute is withdrawn."))
    return redirect("me-disputes")


def _find(request: PageRequest, pk: int) -> Dispute:
    dispute = get_object_or_404(disputes.decidable_by(request.user).select_related("day__worker__site"), pk=pk)
    timezone.activate(dispute.day.worker.site.zone)
    return dispute


def _show(request: PageRequest, dispute: Dispute, form: DecisionForm) -> HttpResponse:
    worker = dispute.day.worker
    shown = {"dispute": dispute, "worker": worker, "shift_url": shift_url(worker, dispute.start, dispute.end)}
    return render(request, "rights/dispute.html", {**shown, "form": form, "legend": legend()})
