"""The page on which admins read the log."""

from functools import cache
from typing import Any, NamedTuple, TypeVar

from django import forms
from django.contrib.auth.models import User
from django.db.models import Model, QuerySet
from django.http import HttpResponse
from django.shortcuts import render
from django.utils import timezone
from django.utils.formats import date_format
from django.utils.translation import gettext_lazy as _

from core.clock import DAY, EPOCH, midnight
from core.search import find_by_text
from dashboard.access import PageRequest, admins
from dashboard.audit import log_view
from dashboard.forms import DateInput
from fleet.models import AuditEntry, Crew, Worker
from rights import log

LONGEST_ID = 18  # digits; more would overflow the database's integers
Row = TypeVar("Row", bound=Model)


class LogLine(NamedTuple):
    """An entry, with the words that a template's filters would take most of the page's time to find."""

    entry: AuditEntry
    day: str
    minute: str
    second: str
    action: str


class LogFilter(forms.Form):
    action = forms.ChoiceField(
        label=_("What"), choices=[("", _("Anything")), *AuditEntry.Action.choices], required=False
    )
    login = forms.CharField(label=_("By login"), required=False, widget=forms.TextInput({"size": 12}))
    worker = forms.CharField(label=_("About staff number"), required=False, widget=forms.TextInput({"size": 12}))
    until = forms.DateField(label=_("Up to"), required=False, widget=DateInput())

    def clean_login(self) -> User | None:
        return _one(User.objects.all(), "username", self.cleaned_data["login"], _("No login has that name."))

    def clean_worker(self) -> Worker | None:
        typed = self.cleaned_data["worker"]
        return _one(Worker.objects.all(), "staff_number", typed, _("No worker has that staff number."))

    def sources(self) -> log.Sources:
        asked = self.cleaned_data
        conditions = {}
        if asked["action"]:
            conditions["action"] = asked["action"]
        if asked["login"]:
            conditions["user"] = asked["login"]
        if asked["until"]:
            last = max(EPOCH.date(), min(asked["until"], timezone.localdate()))
            conditions["at__lt"] = midnight(last + DAY, timezone.get_current_timezone())
        sources = log.about(asked["worker"]) if asked["worker"] else [log.everything()]
        return [source.filter(**conditions) for source in sources]


def _one(rows: QuerySet[Row], field: str, typed: str, not_found: Any) -> Row | None:
    """The row with this text, or None if nothing was typed."""
    if not typed:
        return None
    row = find_by_text(rows, field, typed)
    if not row:
        raise forms.ValidationError(not_found)
    return row


@admins
def whole_log(request: PageRequest) -> HttpResponse:
    form = LogFilter(request.GET)
    page = log_page(request, form.sources() if form.is_valid() else [])
    entries = [line.entry for line in page["lines"]]
    # Not by a join: an entry outlives what it names.
    workers = Worker.objects.in_bulk({entry.worker_id for entry in entries} - {None})
    crews = Crew.objects.in_bulk({entry.crew_id for entry in entries} - {None})
    rows = [(line, workers.get(line.entry.worker_id), crews.get(line.entry.crew_id)) for line in page["lines"]]
    log_view(request, worker=form.cleaned_data.get("worker"))
    return render(request, "rights/privacy/log.html", {"form": form, "rows": rows, **page})


def log_page(request: PageRequest, sources: log.Sources) -> dict[str, Any]:
    """The `lines` that follow the entry in `?after=`, with what `rights/parts/older.html` needs to lead on."""
    after = request.GET.get("after", "")
    is_id = after.isdecimal() and len(after) <= LONGEST_ID
    last = AuditEntry.objects.filter(pk=after).first() if is_id else None
    found = log.page_after(sources, last, log.PAGE_SIZE + 1)  # the extra one tells whether there are older ones
    entries = found[: log.PAGE_SIZE]
    older = entries[-1].pk if len(found) > len(entries) else None
    return {"lines": _lines(entries), "older": older, "newer": bool(last)}


def _lines(entries: list[AuditEntry]) -> list[LogLine]:
    zone = timezone.get_current_timezone()
    day_in_words = cache(date_format)
    actions = {action: str(AuditEntry.Action(action).label) for action in {entry.action for entry in entries}}
    lines = []
    for entry in entries:
        at = entry.at.astimezone(zone)
        lines.append(LogLine(entry, day_in_words(at.date()), f"{at:%H:%M}", f"{at:%S}", actions[entry.action]))
    return lines
