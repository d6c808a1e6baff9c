"""What a phone needs to put the site on its home screen, and to say when it cannot be reached."""

import json

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string
from django.templatetags.static import static
from django.urls import reverse
from django.views.decorators.http import require_safe

ICON_SIZES = (192, 512)
BRAND_COLOUR = "#0f5c52"


@login_not_required
@require_safe
def manifest(request: HttpRequest) -> HttpResponse:
    icons = [
        {"src": static(f"broomline/icon-{size}.png"), "sizes": f"{size}x{size}", "type": "image/png", "purpose": use}
        for size in ICON_SIZES
        for use in ("any", "maskable")
    ]
    content = {
        "name": "Broomline",
        "start_url": reverse("fleet"),
        "display": "standalone",
        "background_color": BRAND_COLOUR,
        "icons": icons,
    }
    return JsonResponse(content, content_type="application/manifest+json")


@login_not_required
@require_safe
def offline_worker(request: HttpRequest) -> HttpResponse:
    """The service worker. It holds the offline page itself, so the browser keeps no page of the site.

    It is no static file, because a worker serves only the addresses below its own.
    It is the same in every language, so that a switch of language needs no new worker.
    """
    context = {"languages": dict(settings.LANGUAGES), "language_cookie": settings.LANGUAGE_COOKIE_NAME}
    page = render_to_string("frame/offline.html", context)
    script = render_to_string("frame/offline-worker.js", {"page": json.dumps(page)})
    return HttpResponse(script, "text/javascript; charset=utf-8")
