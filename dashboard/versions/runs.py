"""Starting a training, and following or cancelling any run."""

from django import forms
from django.db.models import Q
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST

from core.errors import Refusal
from dashboard.access import PageRequest, admins, go_back
from registry.models import ModelVersion
from training import running, tallies
from training.models import Person, Run

RECIPES = {"default": _("Default: the most accurate"), "paper": _("The paper's, for comparison")}


class TrainingForm(forms.Form):
    name = forms.CharField(label=_("Name"), max_length=100)
    recipe = forms.ChoiceField(label=_("Recipe"), choices=list(RECIPES.items()))


def shown_runs(*kinds: Run.Kind) -> list[Run]:
    """Those under way, and failures until they are dismissed."""
    runs = Run.objects.filter(kind__in=kinds).filter(Q(due__isnull=False) | ~Q(failure="") | ~Q(error=""))
    return list(runs.order_by("pk")[:100])


@admins
def train(request: PageRequest) -> HttpResponse:
    name = _("Model %(number)d") % {"number": ModelVersion.objects.count() + 1}
    form = TrainingForm(request.POST or None, initial={"name": name})
    if form.is_valid():
        if Run.objects.pending().filter(kind=Run.Kind.TRAIN).exists():
            raise Refusal(_("A model is being trained already. Wait for it, or cancel it."))
        running.start(Run.Kind.TRAIN, form.cleaned_data["name"], options={"recipe": form.cleaned_data["recipe"]})
        return redirect("models")
    context = {
        "title": _("Train a model"),
        "submit": _("Start training"),
        "form": form,
        "stock": [each for each in tallies.stock() if each.learn_s],
        "kept_out": Person.objects.filter(kept_out=True, checkable=True).count(),
    }
    return render(request, "versions/train.html", context)


@admins
@require_POST
def discard(request: PageRequest, pk: int) -> HttpResponse:
    running.discard(get_object_or_404(Run, pk=pk))
    return go_back(request)
