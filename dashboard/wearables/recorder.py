"""The recorder: a page that makes a phone a watch. It talks to the site through the API, as any device does."""

import json
from hashlib import sha256

from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string
from django.templatetags.static import static
from django.urls import reverse
from django.views.decorators.http import require_safe

# All that the page loads, and so must have without a link.
FILES = [
    "broomline/icon.svg",
    "wearables/api.js",
    "wearables/recorder/backlog.js",
    "wearables/recorder/help.js",
    "wearables/recorder/memory.js",
    "wearables/recorder/page.js",
    "wearables/recorder/recorder.css",
    "wearables/recorder/recording.js",
    "wearables/recorder/sending.js",
    "wearables/recorder/slider.js",
]


@login_not_required
@require_safe
def page(request: HttpRequest) -> HttpResponse:
    return HttpResponse(_page_text())


@login_not_required
@require_safe
def service_worker(request: HttpRequest) -> HttpResponse:
    """The script that keeps the page on the phone. It is served beside the page, which limits its scope to that.

    Its text changes with the page's language, words and files, and a browser then fetches them all again.
    """
    constants = {
        "CACHE": sha256(_page_text().encode()).hexdigest()[:16],
        "PAGE": reverse("recorder"),
        "FILES": [static(name) for name in FILES],
    }
    lines = [f"const {name} = {json.dumps(value)};" for name, value in constants.items()]
    lines.append(f"importScripts({json.dumps(static('wearables/recorder/worker.js'))});")
    return HttpResponse("\n".join(lines), content_type="text/javascript")


def _page_text() -> str:
    """Rendered without the request, so that nothing of a login can get into the copy that a shared phone keeps."""
    return render_to_string("wearables/recorder.html")
