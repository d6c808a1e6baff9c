from django import forms
from django.contrib import messages
from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext_lazy as _

from dashboard.access import PageRequest, admins
from rights import retention, tasks
from rights.models import Retention

LONGEST_DAYS = 36_500


class PeriodsForm(forms.Form):
    """Each period is a number of days or a tick for "for ever", so that an empty form chooses nothing."""

    samples_days = forms.IntegerField(
        label=_("Days to keep raw samples"), min_value=1, max_value=LONGEST_DAYS, required=False
    )
    samples_for_ever = forms.BooleanField(label=_("Keep raw samples for ever"), required=False)
    results_days = forms.IntegerField(
        label=_("Days to keep results"), min_value=1, max_value=LONGEST_DAYS, required=False
    )
    results_for_ever = forms.BooleanField(label=_("Keep results for ever"), required=False)

    def clean(self) -> None:
        for kind in ("samples", "results"):
            days, for_ever = f"{kind}_days", self.cleaned_data[f"{kind}_for_ever"]
            if days in self.cleaned_data and bool(self.cleaned_data[days]) == for_ever:
                self.add_error(days, _("Either give a number of days, or tick “for ever”."))

    def periods(self) -> tuple[int | None, int | None]:
        return self.cleaned_data["samples_days"], self.cleaned_data["results_days"]


@admins
def periods(request: PageRequest) -> HttpResponse:
    """The form asks for a preview; only the preview's button saves."""
    chosen = Retention.objects.first()
    days = {"samples": chosen.samples_days, "results": chosen.results_days} if chosen else {}
    initial = {f"{kind}_days": days[kind] for kind in days} | {f"{kind}_for_ever": not days[kind] for kind in days}
    form = PeriodsForm(request.POST or request.GET or None, initial=initial, label_suffix="")
    if form.is_valid() and request.method == "POST":
        retention.choose(request.user, *form.periods())
        transaction.on_commit(tasks.expire.delay, robust=True)
        messages.success(request, _("The periods are saved."))
        return redirect("privacy")
    preview = retention.preview(*form.periods()) if form.is_valid() else None
    shown = {"form": form, "chosen": chosen, "preview": preview}
    return render(request, "rights/privacy/retention.html", shown)
