"""The page on which a supervisor hands out a crew's beats for a day."""

from datetime import date
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from core.clock import DAY
from core.errors import Refusal
from dashboard.access import PageRequest, supervisors
from dashboard.asking import asked_date
from dashboard.audit import log_view
from fleet.access import supervised_crews
from fleet.models import Crew, Roster, Worker
from fleet.plans import crew_working_day
from streets import handing
from streets.models import Beat


class WorkerField(forms.ModelChoiceField[Worker]):
    def label_from_instance(self, obj: Worker) -> str:
        return f"{obj.name} ({obj.staff_number})"


class HandingForm(forms.Form):
    """Without a worker, the beat is the whole crew's again."""

    beat = forms.ModelChoiceField(Beat.objects.none(), label=_("Beat"), empty_label=None)
    worker = WorkerField(Worker.objects.none(), label=_("Worker"), required=False, empty_label=_("The whole crew"))

    def __init__(self, request: PageRequest, crew: Crew, day: date) -> None:
        super().__init__(request.POST or None, initial=request.GET.dict())
        members = Worker.objects.filter(pk__in=crew.memberships.on(day).values("worker"))
        absences = Roster.objects.filter(absent=True, worker__in=members).on(day)
        fields: dict[str, Any] = self.fields
        fields["beat"].queryset = handing.beats_of(crew, day)
        fields["worker"].queryset = members.exclude(pk__in=absences.values("worker"))


@supervisors
def crew_beats(request: PageRequest, pk: int) -> HttpResponse:
    """`?worker=` and `?beat=` fill in the form."""
    crew = get_object_or_404(supervised_crews(request.user).select_related("site"), pk=pk)
    timezone.activate(crew.site.zone)
    today = crew_working_day(crew, timezone.now())
    day = asked_date(request) or today
    form = HandingForm(request, crew, day)
    if request.method == "POST" and day < today:
        raise Refusal(_("That day's work is over."))
    if form.is_valid():
        _save(request, day, **form.cleaned_data)
        return redirect(f"{reverse('crew-beats', args=[pk])}?date={day}")

    beats = handing.beats_of(crew, day)
    holders = {handed.beat_id: handed.worker for handed in handing.handed_on(day).filter(beat__in=beats)}
    log_view(request, crews=[crew.pk], days=(day, day))
    context = {
        "crew": crew,
        "date": day,
        "earlier": day - DAY,
        "later": day + DAY,
        "form": form if day >= today else None,
        "rows": [(beat, holders.get(beat.pk)) for beat in beats],
    }
    return render(request, "supervise/beats.html", context)


def _save(request: PageRequest, day: date, beat: Beat, worker: Worker | None) -> None:
    if worker:
        handing.hand(request.user, beat, day, worker)
        messages.success(request, _("%(name)s has %(beat)s.") % {"name": worker.name, "beat": beat.name})
    else:
        handing.take_back(request.user, beat, day)
        messages.success(request, _("The whole crew has %(beat)s.") % {"beat": beat.name})
