"""The pages on which admins erase a worker, and see how far that has got."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext_lazy as _

from core.errors import Refusal
from core.search import fold
from dashboard.access import PageRequest, admins, find_worker
from dashboard.audit import log_view
from dashboard.lists import page_of, search_text, searched
from fleet.models import Worker
from rights import erasure
from rights.models import Erasure

PAGE_SIZE = 20
MOST_MENTIONS_SHOWN = 300  # Django refuses a form of over 1,000 fields


class ErasureForm(forms.Form):
    chosen = forms.MultipleChoiceField(
        required=False,
        error_messages={"invalid_choice": _("Some of this text has changed meanwhile. Read the list again.")},
    )
    strike_unshown = forms.BooleanField(required=False)
    staff_number = forms.CharField(
        label=_("Type the staff number to confirm"), widget=forms.TextInput({"autocomplete": "off"})
    )

    def __init__(self, plan: erasure.ErasurePlan, data: Any) -> None:
        super().__init__(data)
        self.plan = plan
        self.shown_mentions = plan.mentions[:MOST_MENTIONS_SHOWN]
        self.unshown_mentions = plan.mentions[MOST_MENTIONS_SHOWN:]
        self.fields["chosen"].choices = [(key, key) for key in plan.choices()]  # type: ignore[attr-defined]

    def clean_staff_number(self) -> None:
        if fold(self.cleaned_data["staff_number"]) != fold(self.plan.worker.staff_number):
            raise forms.ValidationError(_("That is not this worker's staff number."))

    def chosen_keys(self) -> set[str]:
        keys = set(self.cleaned_data["chosen"])
        if self.cleaned_data["strike_unshown"]:
            keys.update(mention.key for mention in self.unshown_mentions)
        return keys


@admins
def find(request: PageRequest) -> HttpResponse:
    query = search_text(request)
    matching = searched(request, Worker.objects.filter(erasure=None), "name", "staff_number")
    unfinished = list(Erasure.objects.filter(finished=None))
    shown = {
        "query": query,
        "page": page_of(request, matching.select_related("site"), PAGE_SIZE) if query else None,
        "erasures": [*unfinished, *Erasure.objects.exclude(finished=None)[:PAGE_SIZE]],
        "busy": bool(unfinished),
    }
    return render(request, "rights/privacy/find.html", shown)


@admins
def erase(request: PageRequest, staff_number: str) -> HttpResponse:
    plan = erasure.plan(find_worker(request.user, staff_number))
    form = ErasureForm(plan, request.POST if request.method == "POST" else None)
    if form.is_valid():
        try:
            erasure.request(request.user, plan, form.chosen_keys())
        except Refusal as refusal:
            form.add_error(None, str(refusal))
        else:
            messages.success(request, _("The erasure has begun. You can leave this page."))
            return redirect("erasures")
    log_view(request, worker=plan.worker)
    return render(request, "rights/privacy/erase.html", {"worker": plan.worker, "plan": plan, "form": form})
