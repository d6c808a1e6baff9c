"""What the forms on the shift page do."""

from collections.abc import Callable
from datetime import datetime

from django.contrib import messages
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from core.errors import Refusal
from dashboard.access import PageRequest, everyone, find_shift, supervisors
from dashboard.rights.stretch import CorrectionForm, DisputeForm
from fleet.access import own_records, supervised_workers
from fleet.models import Worker
from rights import disputes
from timelines import corrections
from timelines.models import Day, Shift
from timelines.models.corrections import Correction


@supervisors
@require_POST
def correct(request: PageRequest, pk: int) -> HttpResponse:
    form = CorrectionForm(find_shift(request.user, pk), request.POST)
    worker = form.shift.day.worker
    if not _carry_out(form, lambda: corrections.correct(request.user, worker, *form.stretch())):
        return render(request, "rights/stretch.html", {"form": form, "shift": form.shift})
    messages.success(request, _("Corrected. The totals now include it."))
    return redirect(shift_url(worker, form.stretch().start, form.stretch().end))


@everyone
@require_POST
def dispute(request: PageRequest, pk: int) -> HttpResponse:
    form = DisputeForm(find_shift(request.user, pk, own_records), request.POST)
    if not _carry_out(form, lambda: disputes.open_dispute(request.user, form.shift.day, *form.stretch())):
        return render(request, "rights/stretch.html", {"form": form, "shift": form.shift, "own": True})
    messages.success(request, _("Your dispute is sent. The answer will appear here."))
    return redirect("me-disputes")


@supervisors
@require_POST
def withdraw(request: PageRequest, pk: int) -> HttpResponse:
    theirs = Correction.with_withdrawn.filter(worker__in=supervised_workers(request.user))
    correction = get_object_or_404(theirs.select_related("worker__site"), pk=pk)
    if not corrections.may_read(request.user, correction):
        raise Http404
    if disputes.withdraw_correction(request.user, correction):
        messages.warning(request, _("The correction is withdrawn, and the dispute that it upheld is open again."))
    else:
        messages.success(request, _("The correction is withdrawn."))
    return redirect(shift_url(correction.worker, correction.start, correction.end))


def shift_url(worker: Worker, start: datetime, end: datetime) -> str:
    """The page of the shift that now holds this time, or else the worker's.

    Without a roster, a correction can join, split or remove shifts.
    """
    shift = Shift.objects.filter(day__in=Day.objects.during(worker, start, end), start__lt=end, end__gt=start).first()
    return (shift or worker).get_absolute_url()


def _carry_out(form: CorrectionForm, action: Callable[[], object]) -> bool:
    """Act if the form is valid, and say whether that worked. A refusal goes on the form, which keeps what was typed."""
    try:
        if form.is_valid():
            action()
    except Refusal as refusal:
        form.add_error(None, str(refusal))
    return not form.errors
