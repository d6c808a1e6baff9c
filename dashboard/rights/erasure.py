from typing import Any

from django import forms
from django.contrib import messages
from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext_lazy as _

from dashboard.access import PageRequest, admins, find_worker
from dashboard.lists import page_of, search_text, searched
from fleet.models import Worker
from rights import erasure, tasks
from rights.models import Erasure

PAGE = 20


class ConfirmForm(forms.Form):
    staff_number = forms.CharField(
        label=_("Type the staff number to confirm"), widget=forms.TextInput({"autocomplete": "off"})
    )

    def __init__(self, worker: Worker, data: Any) -> None:
        super().__init__(data, label_suffix="")
        self.worker = worker

    def clean_staff_number(self) -> None:
        if self.cleaned_data["staff_number"] != self.worker.staff_number:
            raise forms.ValidationError(_("That is not this worker's staff number."))


@admins
def find(request: PageRequest) -> HttpResponse:
    query = search_text(request)
    matching = searched(request, Worker.objects.filter(erasure=None), "name", "staff_number")
    page = page_of(request, matching.select_related("site"), PAGE) if query else None
    erasures = list(Erasure.objects.all()[:PAGE])
    shown = {"query": query, "page": page, "erasures": erasures, "busy": not all(row.finished for row in erasures)}
    return render(request, "rights/privacy/find.html", shown)


@admins
def erase(request: PageRequest, staff_number: str) -> HttpResponse:
    worker = find_worker(request.user, staff_number)
    form = ConfirmForm(worker, request.POST if request.method == "POST" else None)
    if form.is_valid():
        erasure.request(request.user, worker)
        transaction.on_commit(tasks.erase.delay, robust=True)
        messages.success(request, _("The erasure has begun. You can leave this page."))
        return redirect("erasures")
    return render(request, "rights/privacy/erase.html", {"worker": worker, "form": form, **erasure.preview(worker)})
