"""What there is to train on, and bringing in more."""

from collections import Counter
from difflib import get_close_matches
from typing import Any
from uuid import uuid4

from django import forms
from django.contrib import messages
from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import Exists, OuterRef, Q
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST

from core.errors import Refusal
from dashboard.access import PageRequest, admins
from dashboard.audit import log_workers
from dashboard.lists import page_of
from fleet.models import AuditEntry
from recognition.formats import ReadOptions
from recognition.signal.recording import MG_PER_UNIT
from registry.activities import Legend, current_activities, legend
from registry.models import Activity
from timelines.alerts.wording import duration
from training import activities, counts, files, guide, runs, split
from training.models import LabelCount, LabelledFile, Person, Run, has_public_dataset

BY_FILE = ("", _("As the file says"))
READ_OPTIONS = ("rate_hz", "unit", "date_order", "columns")
# What a word in a file can become, besides another name of an activity.
NEW_ACTIVITY = "new"
LEFT_OUT = "out"


class FilesInput(forms.FileInput):
    allow_multiple_selected = True


class FilesField(forms.FileField):
    widget = FilesInput

    def clean(self, data: Any, initial: Any = None) -> list[Any]:
        return [forms.FileField.clean(self, each) for each in data or [None]]


class LabelImportForm(forms.Form):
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
    columns = forms.CharField(
        label=_("Columns"),
        required=False,
        max_length=500,
        help_text=_("If the file has no header or several sensors: time=1,x=2,y=3,z=4,label=5, by number or name"),
    )

    def clean_columns(self) -> str:
        columns: str = self.cleaned_data["columns"]
        try:
            ReadOptions(columns=columns or None)
        except Refusal as refusal:
            raise forms.ValidationError(str(refusal)) from None
        return columns


class WordsForm(forms.Form):
    """What each label in the imported files that is no activity shall be. A close match is offered first."""

    def __init__(self, data: Any, words: Counter[str]) -> None:
        super().__init__(data)
        states = current_activities()
        choices = [
            (NEW_ACTIVITY, _("A new activity")),
            (LEFT_OUT, _("Leave it out")),
            (_("The same as"), [(state.code, state.title) for state in states]),
        ]
        codes = {text.lower(): state.code for state in states for text in (state.name, state.title)}
        self.words = {}
        for word, seconds in sorted(words.items()):
            close = get_close_matches(word, codes, n=1, cutoff=0.8)
            # Named by the word, so that an import meanwhile cannot shift the answers.
            name = f"word-{word.encode().hex()}"
            self.words[name] = word
            self.fields[name] = forms.ChoiceField(
                label=f"“{word}” ({duration(seconds)})",
                choices=choices,
                initial=codes[close[0]] if close else NEW_ACTIVITY,
                required=False,
            )

    @transaction.atomic
    def save(self) -> None:
        decided = {self.words[name]: choice for name, choice in self.cleaned_data.items() if choice}
        activities.add_words([word for word, choice in decided.items() if choice == NEW_ACTIVITY])
        for word, choice in decided.items():
            if choice == LEFT_OUT:
                activities.leave_word_out(word)
            elif choice != NEW_ACTIVITY:
                activities.read_word_as(word, Activity.objects.get(pk=choice))


@admins
def training_data(request: PageRequest) -> HttpResponse:
    shown_runs = runs.shown(Run.Kind.IMPORT, Run.Kind.DOWNLOAD)
    busy = any(run.due for run in shown_runs) or counts.under_way()  # first, or work could end unseen in between
    has_counts = Exists(LabelCount.objects.filter(person=OuterRef("pk")))
    has_files = Exists(LabelledFile.objects.filter(person=OuterRef("pk")))
    people = Person.objects.annotate(has_files=has_files).filter(has_counts | has_files | Q(missing_s__gt=0))
    page = page_of(request, people.select_related("worker").prefetch_related("counts").order_by("-changed", "pk"), 20)
    log_workers(request, [person.worker_id for person in page if person.worker_id], "Training data")
    states = legend()
    context = {
        "title": _("Training data"),
        "runs": shown_runs,
        "busy": busy,
        "counts": counts.by_activity(),
        "standing": guide.standing(),
        "unknown_words": sorted(activities.unknown_words()),
        "held_out": counts.held_out_people(),
        "has_public": has_public_dataset(),
        "page": page,
        "people": [_person_row(person, states) for person in page],
    }
    return render(request, "labels/data.html", context)


def _person_row(person: Person, states: Legend) -> dict[str, Any]:
    own = sorted(person.counts.all(), key=lambda count: count.activity_id)
    return {
        "person": person,
        "activities": [(states[count.activity_id], count.labelled_s + count.corrected_s) for count in own],
        "labelled_s": sum(count.labelled_s for count in own),
        "corrected_s": sum(count.corrected_s for count in own),
    }


@admins
def import_files(request: PageRequest) -> HttpResponse:
    form = LabelImportForm(request.POST, request.FILES) if request.method == "POST" else LabelImportForm()
    if not form.is_valid():
        return render(request, "labels/import.html", {"title": _("Import labelled files"), "form": form})
    reading = {name: form.cleaned_data[name] for name in READ_OPTIONS if form.cleaned_data[name]}
    options = {"enrolled": form.cleaned_data["enrolled"], "reading": reading}
    for file in form.cleaned_data["files"]:
        stored = default_storage.save(f"incoming/{uuid4().hex}", file)
        runs.start(Run.Kind.IMPORT, file.name, file=stored, options=options)
    return redirect("training-data")


@admins
def decide_words(request: PageRequest) -> HttpResponse:
    words = activities.unknown_words()
    form = WordsForm(request.POST or None, words)
    if form.is_valid():
        form.save()
        AuditEntry.record(request.user, AuditEntry.Action.LABEL, "Decided what the words in labelled files mean")
        return redirect("training-data")
    return render(request, "form.html", {"title": _("New words in files"), "intro": _about_words(words), "form": form})


def _about_words(words: Counter[str]) -> str:
    if not words:
        return str(_("Every label in the imported files is an activity."))
    intro = _("Imported files use these labels, which are no activities here. They teach nothing until you decide.")
    if all(word.isascii() for word in words):
        return str(intro)
    advice = _("If their letters are wrong, the file was not UTF-8: save it as CSV UTF-8, and import it again.")
    return f"{intro} {advice}"


@admins
@require_POST
def add_public(request: PageRequest) -> HttpResponse:
    if not Run.objects.pending().filter(kind=Run.Kind.DOWNLOAD).exists():
        runs.start(Run.Kind.DOWNLOAD, str(_("The public dataset")))
    return redirect("training-data")


@admins
@require_POST
def remove_files(request: PageRequest, pk: int) -> HttpResponse:
    person = get_object_or_404(Person, pk=pk)
    files.remove_files(person)
    AuditEntry.record(request.user, AuditEntry.Action.LABEL, "Removed labelled files", worker=person.worker)
    messages.success(request, _("The files were removed. Models that learnt from them stay as they are."))
    return redirect("training-data")


@admins
@require_POST
def release(request: PageRequest, pk: int) -> HttpResponse:
    person = get_object_or_404(Person, pk=pk)
    split.release(person)
    AuditEntry.record(request.user, AuditEntry.Action.LABEL, "No longer held out of training", worker=person.worker)
    return redirect("training-data")
