from django import forms
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.text import slugify
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST

from dashboard.access import PageRequest, admins
from registry.activities import legend, next_colour
from registry.models import Activity
from training.labelling import remove_activity


class ActivityForm(forms.ModelForm[Activity]):
    class Meta:
        model = Activity
        fields = ["title", "colour", "kind"]
        widgets = {"colour": forms.ColorInput}
        labels = {"kind": _("Counts as")}

    def clean_title(self) -> str:
        """An activity's `name` is made from its first title and then stays, since models and the API hold it."""
        title: str = self.cleaned_data["title"]
        name = self.instance.name or slugify(title, allow_unicode=True).replace("-", "_")[:100]
        others = [state for code, state in legend().items() if code != self.instance.pk]
        if any(name == state.name or title.casefold() in (state.name, state.title.casefold()) for state in others):
            raise forms.ValidationError(_("That name is taken."))
        if not name:
            raise forms.ValidationError(_("The title needs a letter or a digit."))
        self.instance.name = name
        return title


@admins
def activity_list(request: PageRequest) -> HttpResponse:
    rows = [(state, Activity.Kind(state.kind).label) for state in legend().values() if state.kind]
    return render(request, "labels/activities.html", {"title": _("Activities"), "rows": rows})


@admins
def edit(request: PageRequest, pk: int | None = None) -> HttpResponse:
    activity = Activity(colour=next_colour()) if pk is None else get_object_or_404(Activity, pk=pk)
    form = ActivityForm(request.POST or None, instance=activity)
    if form.is_valid():
        form.save()
        return redirect("activities")
    intro = _("Changes show on past shifts too.") if pk else _("A model learns it once it has labels.")
    title = _("Edit the activity") if pk else _("Add an activity")
    return render(request, "labels/activity.html", {"title": title, "intro": intro, "form": form})


@admins
@require_POST
def remove(request: PageRequest, pk: int) -> HttpResponse:
    remove_activity(get_object_or_404(Activity, pk=pk))
    return redirect("activities")
