"""An admin tries Broomline on their own sweeping, with a phone and without setting anything up.

They become a worker at a site of its own, so that they count in no real crew's figures.
"""

from django.conf import settings
from django.contrib.auth.models import User
from django.http import HttpResponse
from django.shortcuts import render
from django.template.response import TemplateResponse
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from dashboard.access import PageRequest, admins
from dashboard.rollout.cards import qr_code
from fleet import changes
from fleet.models import AuditEntry, Crew, Device, Site, Worker
from fleet.models.crews import time_zones
from registry.versions import active_version
from uploads import pairing

TRIAL = "Phone trial"  # the name of the site, and of its crew


@admins
def trial(request: PageRequest) -> HttpResponse:
    name = f"trial-{request.user.pk}"  # the worker's staff number, and the phone's serial number
    context: dict[str, object] = {
        "title": _("Try it with your phone"),
        "is_https": settings.SITE_URL.startswith("https:"),
    }
    if request.method == "POST":
        phone = _enrol(request.user, name, request.POST.get("time_zone", ""))
        [code] = pairing.issue([phone])
        AuditEntry.record(request.user, AuditEntry.Action.KEY, f"Pairing codes for {phone}")
        path = f"{reverse('recorder')}?trial#{code}"
        context |= {"path": path, "qr": qr_code(settings.SITE_URL + path), "phone": phone}
        return TemplateResponse(request, "wearables/trial_card.html", context)
    context |= {
        "phone": Device.objects.filter(serial=name).first(),
        "worker": Worker.objects.filter(staff_number=name).first(),
        "has_model": active_version() is not None,
    }
    return render(request, "wearables/trial.html", context)


def _enrol(user: User, name: str, time_zone: str) -> Device:
    """Add whatever of the trial's site, crew, worker and phone is not there from an earlier try."""
    with changes.making(user) as change:
        site = next(iter(change.named(Site, TRIAL)), None)
        site = site or changes.save_site(change, None, TRIAL, _known_zone(time_zone))
        crew = next((crew for crew in change.named(Crew, TRIAL) if crew.site is site), None)
        crew = crew or changes.add_crew(change, site, TRIAL)
        worker = next(iter(change.named(Worker, name)), None)
        worker = worker or changes.enrol(change, name, user.get_username(), crew, site.today())
        phone = next(iter(change.named(Device, name)), None)
        phone = phone or changes.enrol_device(change, name, "Phone")
        changes.hand_over(change, phone, worker)
    return phone


def _known_zone(time_zone: str) -> str:
    return time_zone if time_zone in dict(time_zones()) else "UTC"
