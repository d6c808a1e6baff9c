"""The list of activities: adding, editing, merging and removing one."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.text import slugify
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST

from dashboard.access import PageRequest, admins
from recognition.bouts import STATE_NAMES
from registry.activities import current_activities, legend, next_colour, save_activity, state_of
from registry.models import Activity, merges
from training import activities

LONGEST_NAME = 100


class ActivityForm(forms.ModelForm[Activity]):
    class Meta:
        model = Activity
        fields = ["title", "colour", "kind", "heavy", "sweeps_street"]
        widgets = {"colour": forms.ColorInput}
        labels = {"kind": _("Counts as")}

    def clean_title(self) -> str:
        """An activity's `name` is made from its first title and then stays, since models and the API hold it."""
        title: str = self.cleaned_data["title"]
        name = self.instance.name or slugify(title, allow_unicode=True).replace("-", "_")[:LONGEST_NAME]
        if not name:
            raise forms.ValidationError(_("The title needs a letter or a digit."))
        others = [state_of(activity) for activity in Activity.objects.exclude(pk=self.instance.pk)]
        others += [state for state in legend().values() if state.code in STATE_NAMES]
        if any(name == state.name or title.casefold() in (state.name, state.title.casefold()) for state in others):
            raise forms.ValidationError(_("That name is taken."))
        self.instance.name = name
        return title


class MergeForm(forms.Form):
    target = forms.TypedChoiceField(label=_("Merge it into"), coerce=int)

    def __init__(self, data: Any, activity: Activity) -> None:
        super().__init__(data)
        others = [(state.code, state.title) for state in current_activities() if state.code != activity.pk]
        self.fields["target"].choices = [("", "–"), *others]  # type: ignore[attr-defined]


@admins
def activity_list(request: PageRequest) -> HttpResponse:
    everything = Activity.objects.in_bulk()
    merged = merges()
    context = {
        "title": _("Activities"),
        "rows": [(state_of(each), each) for each in everything.values() if each.pk not in merged],
        "merged": [(state_of(everything[pk]), state_of(everything[target])) for pk, target in merged.items()],
    }
    return render(request, "labels/activities.html", context)


@admins
def edit(request: PageRequest, pk: int | None = None) -> HttpResponse:
    activity = Activity(colour=next_colour()) if pk is None else get_object_or_404(Activity, pk=pk)
    form = ActivityForm(request.POST or None, instance=activity)
    if form.is_valid():
        save_activity(form.instance)
        return redirect("activities")
    if pk is None:
        words = {"title": _("Add an activity"), "intro": _("A model learns it once it has labels.")}
    else:
        words = {"title": _("Edit the activity"), "intro": _("Changes show on past shifts too.")}
    return render(request, "labels/activity.html", {"form": form, **words})


@admins
def merge(request: PageRequest, pk: int) -> HttpResponse:
    activity = get_object_or_404(Activity, pk=pk)
    title = state_of(activity).title
    form = MergeForm(request.POST or None, activity)
    if form.is_valid():
        target = get_object_or_404(Activity, pk=form.cleaned_data["target"])
        activities.merge(request.user, activity, target)
        done = _("“%(old)s” now counts as “%(new)s”. Past shifts follow in the background.")
        messages.success(request, done % {"old": title, "new": state_of(target).title})
        return redirect("activities")
    context = {
        "title": _("Merge “%(title)s”") % {"title": title},
        "submit": _("Merge"),
        "form": form,
        "activity": activity,
        "preview": activities.preview_merge(request.user, activity),
    }
    return render(request, "labels/merge.html", context)


@admins
@require_POST
def separate(request: PageRequest, pk: int) -> HttpResponse:
    activities.separate(request.user, get_object_or_404(Activity, pk=pk))
    return redirect("activities")


@admins
@require_POST
def remove(request: PageRequest, pk: int) -> HttpResponse:
    activities.remove(get_object_or_404(Activity, pk=pk))
    return redirect("activities")
