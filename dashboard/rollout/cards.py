"""Pairing cards, and the page that one leads to."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import segno
from django import forms
from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.db.models import F
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.template.response import TemplateResponse
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_POST

from core.errors import Refusal
from dashboard.access import PageRequest, managers
from dashboard.audit import log_crews_of
from fleet.access import managed_devices
from fleet.models import Assignment, AuditEntry, Device, Worker
from uploads import pairing

MOST_CARDS = 1000  # with QR codes, which take milliseconds each. A longer sheet has only the typed codes


class Card(NamedTuple):
    serial: str
    wearer: Worker | None
    address: str
    code: str
    qr: str  # a data address


def new_cards(devices: Sequence[Device]) -> list[Card]:
    """A card for each device, with whoever has it now or will have it next. Their earlier cards stop working."""
    address = settings.SITE_URL + reverse("pair")
    codes = pairing.issue(devices)
    worn = Assignment.objects.filter(device__in=devices).during(timezone.now(), None).select_related("worker")
    wearers = {assignment.device_id: assignment.worker for assignment in worn.order_by("-start")}
    cards = []
    for device, code in zip(devices, codes, strict=True):
        # A browser keeps what follows the # to itself, so the code is in no server's log.
        qr = qr_code(f"{address}#{code}") if len(devices) <= MOST_CARDS else ""
        cards.append(Card(device.serial, wearers.get(device.pk), address, code, qr))
    return cards


def qr_code(text: str) -> str:
    """A picture of the text, as a data address."""
    # Trying all eight masks for the best takes several times as long, and any of them scans.
    return str(segno.make_qr(text, mask=2).png_data_uri(scale=4))


@managers
@require_POST
def for_device(request: PageRequest, pk: int) -> HttpResponse:
    device = get_object_or_404(managed_devices(request.user), pk=pk)
    return _sheet(request, [device], back=reverse("device-live", args=[pk]))


@managers
@require_POST
def for_unconnected(request: PageRequest) -> HttpResponse:
    """Cards for watches that never connected: first those that have none, so that a large fleet takes several goes."""
    unconnected = managed_devices(request.user).filter(last_contact=None)
    by_need = unconnected.order_by(F("pairing_code__expires").asc(nulls_first=True), "sort_key")
    devices = sorted(by_need[:MOST_CARDS], key=lambda device: device.sort_key)
    if not devices:
        raise Refusal(_("Every watch has connected."))
    return _sheet(request, devices, back=reverse("rollout"))


def _sheet(request: PageRequest, devices: list[Device], back: str) -> HttpResponse:
    cards = new_cards(devices)
    what = devices[0].serial if len(devices) == 1 else f"{len(devices)} watches"
    AuditEntry.record(request.user, AuditEntry.Action.KEY, f"Pairing codes for {what}")
    log_crews_of(request, {card.wearer.pk for card in cards if card.wearer})
    context = {"title": gettext_lazy("Pairing cards"), "cards": cards, "back": back}
    return TemplateResponse(request, "rollout/sheet.html", context)


class PairingCodeForm(forms.Form):
    code = forms.CharField(
        label=gettext_lazy("The code on the card"),
        max_length=40,
        widget=forms.TextInput({"autocomplete": "off", "autocapitalize": "characters", "spellcheck": "false"}),
    )


@login_not_required
@sensitive_post_parameters("code")
def pair(request: HttpRequest) -> HttpResponse:
    """For whoever holds a card, and sets up an app that cannot pair by itself."""
    form = PairingCodeForm(request.POST or None)
    if form.is_valid():
        try:
            device, key = pairing.redeem(form.cleaned_data["code"])
        except Refusal as refusal:
            form.add_error("code", str(refusal))
        else:
            context: dict[str, Any] = {"title": gettext_lazy("Set up the app"), "device": device, "key": key}
            return TemplateResponse(request, "rollout/paired.html", context)
    return render(request, "rollout/pair.html", {"title": _("Pair a watch"), "form": form, "submit": _("Pair")})
