"""The page that installs Broomline's app on a Bangle.js 2, for whoever holds the watch and its pairing card."""

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _
from django.utils.translation import pgettext
from django.views.decorators.http import require_safe


@login_not_required
@require_safe
def installer(request: HttpRequest) -> HttpResponse:
    context = {
        "title": _("Install on a Bangle.js 2"),
        "is_https": settings.SITE_URL.startswith("https:"),  # Gadgetbridge makes no other requests
        "phrases": phrases(),
    }
    return render(request, "wearables/bangle.html", context)


def phrases() -> dict[str, list[str]]:
    """What the watch can show, by the name that its app uses. A line has room for about 16 letters."""
    not_recording = pgettext("on the watch", "NOT recording")
    recording = pgettext("on the watch", "Recording")
    kept = pgettext("on the watch", "samples are kept")
    tell_admin = pgettext("on the watch", "tell an admin")
    return {
        "hold-for-help": [pgettext("on the watch", "Need help?"), pgettext("on the watch", "hold the button")],
        "keep-holding": [pgettext("on the watch", "Keep holding")],
        "not-arrived": [pgettext("on the watch", "SOS NOT sent yet"), pgettext("on the watch", "phone or shout too")],
        "arrived": [pgettext("on the watch", "SOS reached site"), pgettext("on the watch", "phone too if you can")],
        "stopped": [not_recording, pgettext("on the watch", "press, swipe right")],
        "full": [not_recording, pgettext("on the watch", "full: find the phone")],
        "silent": [not_recording, pgettext("on the watch", "the sensor is silent")],
        "recording": [recording, pgettext("on the watch", "movement")],
        "recording-positions": [recording, pgettext("on the watch", "movement and place")],
        "all-sent": [pgettext("on the watch", "All sent")],
        "sending": [pgettext("on the watch", "Sending")],
        "no-phone": [pgettext("on the watch", "No phone"), kept],
        "no-site": [pgettext("on the watch", "No internet"), kept],
        "revoked": [pgettext("on the watch", "Key refused"), tell_admin],
        "refused": [pgettext("on the watch", "Samples refused"), tell_admin],
        "wrong-clock": [pgettext("on the watch", "Wrong clock"), tell_admin],
    }
