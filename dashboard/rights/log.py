from typing import Any

from django import forms
from django.contrib.auth.models import User
from django.http import HttpResponse
from django.shortcuts import render
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from core.clock import DAY, EPOCH, midnight
from dashboard.access import PageRequest, admins
from dashboard.forms import DateInput
from fleet.models import AuditEntry, Crew, Worker
from rights import log


class LogFilter(forms.Form):
    action = forms.ChoiceField(
        label=_("What"), choices=[("", _("Anything")), *AuditEntry.Action.choices], required=False
    )
    login = forms.ModelChoiceField(
        User.objects.all(),
        to_field_name="username",
        label=_("By login"),
        required=False,
        widget=forms.TextInput({"size": 12}),
        error_messages={"invalid_choice": _("No login has that name.")},
    )
    worker = forms.ModelChoiceField(
        Worker.objects.all(),
        to_field_name="staff_number",
        label=_("About staff number"),
        required=False,
        widget=forms.TextInput({"size": 12}),
        error_messages={"invalid_choice": _("No worker has that staff number.")},
    )
    until = forms.DateField(label=_("Up to"), required=False, widget=DateInput())

    def sources(self) -> log.Sources:
        asked = self.cleaned_data
        conditions = {name: asked[field] for name, field in [("action", "action"), ("user", "login")] if asked[field]}
        if asked["until"]:
            last = max(EPOCH.date(), min(asked["until"], timezone.localdate()))
            conditions["at__lt"] = midnight(last + DAY, timezone.get_current_timezone())
        sources = log.about(asked["worker"]) if asked["worker"] else [log.everything()]
        return [source.filter(**conditions) for source in sources]


@admins
def whole_log(request: PageRequest) -> HttpResponse:
    form = LogFilter(request.GET, label_suffix="")
    page = log_page(request, form.sources() if form.is_valid() else [])
    # Not by a join: an entry outlives what it names.
    workers = Worker.objects.in_bulk({entry.worker_id for entry in page["entries"]} - {None})
    crews = Crew.objects.in_bulk({entry.crew_id for entry in page["entries"]} - {None})
    rows = [(entry, workers.get(entry.worker_id), crews.get(entry.crew_id)) for entry in page["entries"]]
    return render(request, "rights/privacy/log.html", {"form": form, "rows": rows, **page})


def log_page(request: PageRequest, sources: log.Sources) -> dict[str, Any]:
    after = request.GET.get("after", "")
    last = AuditEntry.objects.filter(pk=after).first() if after.isdecimal() and len(after) < 19 else None
    entries = log.page_after(sources, last, log.PAGE + 1)
    return {"entries": entries[: log.PAGE], "older": len(entries) > log.PAGE and entries[-2].pk, "newer": bool(last)}
