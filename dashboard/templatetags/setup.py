from datetime import date
from typing import Any

from django import template
from django.contrib.auth.models import User
from django.urls import reverse
from django.utils import timezone
from django.utils.dates import WEEKDAYS_ABBR
from django.utils.translation import gettext as _

from fleet.access import may_plan
from fleet.models import Crew, Device, Site, Worker
from fleet.plans import working_day
from registry.versions import active_version
from rights import retention

register = template.Library()


@register.simple_tag
def first_steps() -> list[dict[str, Any]]:
    """Empty once all are done."""
    steps = [
        (Site.objects.exists(), _("Add a site"), reverse("setup-site-new")),
        (Crew.objects.exists(), _("Add a crew and its hours"), reverse("setup-crew-new")),
        (Worker.objects.exists(), _("Add or import workers"), reverse("setup-workers")),
        (Device.objects.exists(), _("Enrol watches"), reverse("device-new")),
        (active_version() is not None, _("Switch on a model"), reverse("models")),
        (retention.is_chosen(), _("Choose how long data is kept"), reverse("privacy")),
    ]
    following = next((path for done, _title, path in steps if not done), None)
    return [{"done": d, "title": title, "path": p, "next": p == following} for d, title, p in steps if following]


@register.simple_tag
def day_to_plan(user: User, worker: Worker) -> dict[str, Any] | None:
    day = working_day(worker, timezone.now())
    if not may_plan(user, worker, day, day):
        return None
    return {"day": day.isoformat(), "absent": worker.rosters.filter(absent=True).on(day).exists()}


@register.simple_tag
def may_plan_day(user: User, worker: Worker, day: date) -> bool:
    return may_plan(user, worker, day, day)


@register.filter
def weekdays(digits: str) -> str:
    names = [str(WEEKDAYS_ABBR[int(digit) - 1]) for digit in digits]
    return f"{names[0]}–{names[-1]}" if len(digits) > 2 and digits in "1234567" else ", ".join(names)
