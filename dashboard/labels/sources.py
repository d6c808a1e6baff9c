"""What there is to train on, and bringing in more."""

from typing import Any
from uuid import uuid4

from django import forms
from django.contrib import messages
from django.core.files.storage import default_storage
from django.db.models import Exists, OuterRef, Q
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST

from dashboard.access import PageRequest, admins
from dashboard.lists import page_of
from dashboard.versions.runs import shown_runs
from recognition.signal.recording import MG_PER_UNIT
from registry.activities import legend
from training import files, running, sides, tallies
from training.models import LabelledFile, Person, Run, Tally

BY_FILE = ("", _("As the file says"))


class FilesInput(forms.FileInput):
    allow_multiple_selected = True


class FilesField(forms.FileField):
    widget = FilesInput

    def clean(self, data: Any, initial: Any = None) -> list[Any]:
        return [forms.FileField.clean(self, each) for each in data or [None]]


class ImportForm(forms.Form):
    files = FilesField(label=_("Labelled files"), max_length=200)  # type: ignore[assignment]
    enrolled = forms.BooleanField(
        label=_("They are workers enrolled here, named by staff number"),
        required=False,
        help_text=_("Each file then joins that worker's labels, and is erased with them."),
    )
    rate_hz = forms.FloatField(
        label=_("Samples a second"), required=False, min_value=2, max_value=10_000, help_text=_("If there are no times")
    )
    unit = forms.ChoiceField(label=_("Unit"), required=False, choices=[BY_FILE, *((u, u) for u in MG_PER_UNIT)])
    date_order = forms.ChoiceField(
        label=_("Dates"), required=False, choices=[BY_FILE, ("dmy", _("Day first")), ("mdy", _("Month first"))]
    )


@admins
def training_data(request: PageRequest) -> HttpResponse:
    has_labels = Exists(Tally.objects.filter(person=OuterRef("pk"))) | Q(missing_s__gt=0)
    people = Person.objects.filter(has_labels).select_related("worker").order_by("-changed", "pk")
    page = page_of(request, people.prefetch_related("tallies"), 20)
    with_files = set(LabelledFile.objects.filter(person__in=list(page)).values_list("person", flat=True))
    states, runs = legend(), shown_runs(Run.Kind.IMPORT, Run.Kind.DOWNLOAD)
    context = {
        "title": _("Training data"),
        "runs": runs,
        "busy": any(run.due for run in runs) or Person.objects.filter(recount__lte=timezone.now()).exists(),
        "stock": tallies.stock(),
        "wanted": {"seconds": tallies.WANTED_S, "people": tallies.WANTED_PEOPLE},
        "kept_out": Person.objects.filter(kept_out=True, checkable=True).count(),
        "has_public": LabelledFile.objects.filter(person__public=True).exists(),
        "page": page,
        "people": [_row(person, states) | {"has_files": person.pk in with_files} for person in page],
    }
    return render(request, "labels/data.html", context)


def _row(person: Person, states: dict[int, Any]) -> dict[str, Any]:
    own = sorted(person.tallies.all(), key=lambda tally: tally.activity_id)
    return {
        "person": person,
        "activities": [(states[tally.activity_id], tally.labelled_s + tally.corrected_s) for tally in own],
        "labelled_s": sum(tally.labelled_s for tally in own),
        "corrected_s": sum(tally.corrected_s for tally in own),
    }


@admins
def import_files(request: PageRequest) -> HttpResponse:
    form = ImportForm(request.POST, request.FILES) if request.method == "POST" else ImportForm()
    if not form.is_valid():
        return render(request, "labels/import.html", {"title": _("Import labelled files"), "form": form})
    reading = {name: form.cleaned_data[name] or None for name in ("rate_hz", "unit", "date_order")}
    options = {"enrolled": form.cleaned_data["enrolled"], "reading": reading}
    for file in form.cleaned_data["files"]:
        stored = default_storage.save(f"incoming/{uuid4().hex}", file)
        running.start(Run.Kind.IMPORT, file.name, file=stored, options=options)
    return redirect("training-data")


@admins
@require_POST
def add_public(request: PageRequest) -> HttpResponse:
    if not Run.objects.pending().filter(kind=Run.Kind.DOWNLOAD).exists():
        running.start(Run.Kind.DOWNLOAD, str(_("The public dataset")))
    return redirect("training-data")


@admins
@require_POST
def remove_files(request: PageRequest, pk: int) -> HttpResponse:
    files.remove_files(get_object_or_404(Person, pk=pk))
    messages.success(request, _("The files were removed. Models that learnt from them stay as they are."))
    return redirect("training-data")


@admins
@require_POST
def release(request: PageRequest, pk: int) -> HttpResponse:
    sides.release(get_object_or_404(Person, pk=pk))
    return redirect("training-data")
