"""One version: its page, and its file in and out."""

from pathlib import PurePath

from django import forms
from django.contrib import messages
from django.contrib.auth.models import User
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.http import content_disposition_header
from django.utils.text import slugify
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST

from core.errors import Refusal
from dashboard.access import PageRequest, admins, go_back
from dashboard.versions.runs import RECIPES
from dashboard.versions.scores import StatesByName, presented
from fleet.models import AuditEntry
from registry import versions
from registry.models import ModelVersion
from training import checks, guide, runs
from training.models import Check, Run


class UploadForm(forms.Form):
    file = forms.FileField(label=_("Model file"))

    def clean_file(self) -> ModelVersion:
        """Register the file, unless the site has it already, and give its version."""
        from recognition.model import LARGEST_BYTES

        file = self.cleaned_data["file"]
        data = file.read(LARGEST_BYTES + 1)
        try:
            return versions.register_once(PurePath(file.name).stem[:100], data)
        except Refusal as refusal:
            raise forms.ValidationError(str(refusal)) from None


@admins
def detail(request: PageRequest, pk: int) -> HttpResponse:
    version = get_object_or_404(ModelVersion, pk=pk)
    shown_runs = [run for run in runs.shown(Run.Kind.CHECK) if run.version_id == pk]
    states = StatesByName()
    contents = version.trained_on or {}
    check = Check.objects.filter(version=version, scores__isnull=False).first()
    scores = check.scores if check else version.scores
    simulated = not checks.shows_accuracy(version)
    context = {
        "title": version.name,
        "version": version,
        "recipe": RECIPES[version.recipe],
        "simulated": simulated,
        "too_few": [states[name] for name in guide.too_few_for(version)],
        "check": check,
        "outdated": check and checks.is_outdated(check),
        "report": presented(scores) if scores and not simulated else None,
        "learnt": [(states[name], contents.get("seconds", {}).get(name)) for name in version.labels],
        "left_out": [states[name] for name in contents.get("left_out", [])],
        "runs": shown_runs,
        "busy": any(run.due for run in shown_runs),
    }
    return render(request, "versions/version.html", context)


@admins
@require_POST
def check_again(request: PageRequest, pk: int) -> HttpResponse:
    runs.start_check(get_object_or_404(ModelVersion, pk=pk))
    return go_back(request)


@admins
def download(request: PageRequest, pk: int) -> HttpResponse:
    version = get_object_or_404(ModelVersion, pk=pk)
    try:
        return model_file(request.user, version)
    except Refusal as refusal:
        messages.error(request, str(refusal))
        return redirect(version)


def model_file(user: User, version: ModelVersion) -> HttpResponse:
    """The download of a version's file, which is logged."""
    response = HttpResponse(versions.stored_bytes(version), "application/octet-stream")
    AuditEntry.record(user, AuditEntry.Action.EXPORT, f"The file of model {version}")
    name = f"{slugify(version.name, allow_unicode=True) or 'broomline'}.model"
    response["Content-Disposition"] = content_disposition_header(True, name) or ""
    response["Content-Encoding"] = "identity"  # or it would be compressed again
    return response


@admins
def upload(request: PageRequest) -> HttpResponse:
    form = UploadForm(request.POST, request.FILES) if request.method == "POST" else UploadForm()
    if form.is_valid():
        runs.start_check(form.cleaned_data["file"])
        return redirect(form.cleaned_data["file"])
    intro = _("A file from “broomline train” or from another site. It is checked first, and nothing switches yet.")
    context = {"title": _("Upload a model"), "intro": intro, "form": form, "submit": _("Upload")}
    return render(request, "form.html", context)


@admins
@require_POST
def delete(request: PageRequest, pk: int) -> HttpResponse:
    versions.delete(get_object_or_404(ModelVersion, pk=pk))
    return redirect("models")
