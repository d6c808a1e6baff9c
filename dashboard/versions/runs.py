"""Starting a training, and following, repeating or cancelling any run."""

from django import forms
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST

from dashboard.access import PageRequest, admins, go_back
from registry.models import ModelVersion
from training import activities, counts, guide, runs
from training.models import Run, has_public_dataset

RECIPES = {"default": _("Default: the most accurate"), "paper": _("The paper's, for comparison")}


class RecipeForm(forms.Form):
    recipe = forms.ChoiceField(label=_("Recipe"), choices=list(RECIPES.items()), required=False)

    def clean_recipe(self) -> str:
        return self.cleaned_data["recipe"] or "default"


class TrainingForm(RecipeForm):
    name = forms.CharField(label=_("Name"), max_length=100)
    labels_only = forms.BooleanField(
        label=_("Learn from labels alone"),
        required=False,
        help_text=_("Otherwise the default recipe also learns from a sample of the workers' unlabelled time on shift."),
    )
    field_order = ["name"]


@admins
def train(request: PageRequest) -> HttpResponse:
    name = _("Model %(number)d") % {"number": ModelVersion.objects.count() + 1}
    form = TrainingForm(request.POST or None, initial={"name": name})
    if form.is_valid():
        options = {"recipe": form.cleaned_data["recipe"], "unlabelled": not form.cleaned_data["labels_only"]}
        runs.start_training(Run.Kind.TRAIN, form.cleaned_data["name"], options)
        return redirect("models")
    context = {
        "title": _("Train a model"),
        "submit": _("Start training"),
        "form": form,
        "counts": [count for count in counts.by_activity() if count.training_s],
        "too_few": guide.standing().too_few,
        "unknown_words": sorted(activities.unknown_words()),
        "held_out": counts.held_out_people(),
    }
    return render(request, "versions/train.html", context)


@admins
def first_model(request: PageRequest) -> HttpResponse:
    """The one step to a first model: its button, then its progress, then its result."""
    form = RecipeForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        runs.start_training(Run.Kind.FIRST_MODEL, str(_("First model")), form.cleaned_data)
        return redirect("first-model")
    run = Run.objects.filter(kind=Run.Kind.FIRST_MODEL).order_by("pk").last()
    context = {
        "title": _("A first model"),
        "form": form,
        "run": run,
        "runs": runs.shown(Run.Kind.FIRST_MODEL),
        "has_public": has_public_dataset(),
    }
    return render(request, "versions/first_model.html", context)


@admins
@require_POST
def try_again(request: PageRequest, pk: int) -> HttpResponse:
    runs.try_again(get_object_or_404(Run, pk=pk))
    return go_back(request)


@admins
@require_POST
def discard(request: PageRequest, pk: int) -> HttpResponse:
    runs.discard(get_object_or_404(Run, pk=pk))
    return go_back(request)
