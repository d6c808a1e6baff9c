"""What the set-up pages, and their parts within other pages, need."""

from datetime import date
from typing import Any

from django import template
from django.contrib.auth.models import User
from django.urls import reverse
from django.utils import timezone
from django.utils.dates import WEEKDAYS_ABBR
from django.utils.formats import date_format
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from fleet.access import may_plan
from fleet.changes import Effect
from fleet.models import Crew, Device, Site, Worker
from fleet.models.rosters import EVERY_DAY
from fleet.plans import plan_days, starting_later, working_day
from registry.models import ModelVersion
from registry.versions import active_version
from rights import retention
from timelines.alerts.wording import duration

NAMED_WORKERS = 40

register = template.Library()


@register.simple_tag
def first_steps() -> list[dict[str, Any]]:
    """What a new site has to do, in order. Empty once all is done."""
    steps = [
        (Site.objects.exists(), _("Add a site"), reverse("setup-site-new")),
        (Crew.objects.exists(), _("Add a crew and its hours"), reverse("setup-crew-new")),
        (Worker.objects.exists(), _("Add or import workers"), reverse("setup-workers")),
        (Device.objects.exists(), _("Enrol watches"), reverse("device-new")),
        (active_version() is not None, _("Switch on a model"), reverse("first-model" if has_no_model() else "models")),
        (retention.is_chosen(), _("Choose how long data is kept"), reverse("privacy")),
    ]
    next_path = next((path for done, _title, path in steps if not done), None)
    if next_path is None:
        return []
    return [{"done": done, "title": title, "path": path, "next": path == next_path} for done, title, path in steps]


@register.simple_tag
def has_no_model() -> bool:
    return not ModelVersion.objects.exists()


@register.simple_tag
def day_to_plan(user: User, worker: Worker) -> dict[str, Any]:
    """Whether the worker has `left` or `starts_later`.

    If the user may plan their working day, also that `day` and whether they are `absent`.
    """
    now = timezone.now()
    day = working_day(worker, now)
    [plan] = plan_days(worker, day, day)
    starts_later = plan.crew_id is None and bool(starting_later({worker.pk}, now))
    if plan.left and not starts_later:
        last = worker.memberships.filter(last_day__lt=day).order_by("last_day").last()
        return {"left": True, "last_day": last.last_day if last else None}
    found: dict[str, Any] = {"starts_later": True} if starts_later else {}
    if not plan.left and may_plan(user, worker, day, day):
        found |= {"day": day.isoformat(), "absent": bool(plan.roster and plan.roster.absent)}
    return found


@register.simple_tag
def may_plan_day(user: User, worker: Worker, day: date) -> bool:
    return may_plan(user, worker, day, day)


@register.filter
def weekdays(digits: str) -> str:
    """ISO weekdays as names: "Mon–Fri", or "Sat, Sun"."""
    names = [str(WEEKDAYS_ABBR[int(digit) - 1]) for digit in digits]
    is_a_run = len(digits) > 2 and digits in EVERY_DAY
    return f"{names[0]}–{names[-1]}" if is_a_run else ", ".join(names)


@register.filter
def full_name(subject: object) -> str:
    """A worker's name comes with their staff number, which tells namesakes apart."""
    return f"{subject.name} ({subject.staff_number})" if isinstance(subject, Worker) else str(subject)


@register.filter
def effect_time(effect: Effect) -> str:
    """When the effect holds, on the clock of the worker's site."""
    if effect.start:
        zone = effect.reach[0].worker.site.zone
        first = date_format(effect.start.astimezone(zone), "DATETIME_FORMAT")
        last = date_format(effect.end.astimezone(zone), "DATETIME_FORMAT") if effect.end else None
        return f"{_period(first, last)} ({zone})"
    if effect.first_day:
        return _period(date_format(effect.first_day), date_format(effect.last_day) if effect.last_day else None)
    return ""


@register.filter
def rewritten(effect: Effect) -> str:
    """How much of the past the effect rewrites and, for a crew or a site, whose."""
    if effect.start:
        now = timezone.now()
        length = duration((min(effect.end or now, now) - effect.start).total_seconds())
    elif effect.first_day:
        count = (max(days.last_day or date.min for days in effect.past) - effect.first_day).days + 1
        length = ngettext("%(count)d day", "%(count)d days", count) % {"count": count}
    else:
        length = _("all days")
    if isinstance(effect.subject, Worker):
        return _("Rewrites %(length)s.") % {"length": length}
    workers = sorted({days.worker for days in effect.past}, key=lambda worker: worker.sort_key)
    names = ", ".join(map(full_name, workers[:NAMED_WORKERS]))
    if more := len(workers[NAMED_WORKERS:]):
        names = _("%(names)s and %(number)d more") % {"names": names, "number": more}
    return _("Rewrites %(length)s of %(names)s.") % {"length": length, "names": names}


def _period(first: str, last: str | None) -> str:
    if last is None:
        return _("From %(day)s") % {"day": first}
    return first if first == last else f"{first} – {last}"
