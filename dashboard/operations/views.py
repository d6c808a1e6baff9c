import sys
from typing import Any

from django.conf import settings
from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.db import Error, InterfaceError, OperationalError
from django.db.models import Case, Count, Q, When
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.template.loader import render_to_string
from django.utils.crypto import constant_time_compare
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST, require_safe
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

from core.jobs import all_queues
from core.models import Loss, Message
from core.storage import RESERVE_BYTES
from dashboard.access import PageRequest, admins
from dashboard.lists import page_of, searched
from dashboard.operations import status
from dashboard.operations.disk import admin_recipients, disk, disk_usage, storage_trouble
from dashboard.operations.metrics import SiteMetrics
from registry.versions import active_version
from timelines.wakeup import wake_workers

CAUSES_SHOWN = 3  # of each kind of job
JOBS_SHOWN = 20


@login_not_required
@require_safe
def health(request: HttpRequest) -> HttpResponse:
    """200 while uploads can be stored. Silent workers only delay timelines, so a proxy should keep sending."""
    try:
        workers = all(part.alive for part in status.parts())
    except Error:
        return JsonResponse({"database": False}, status=503)
    takes_files = not storage_trouble() and disk_usage().free >= RESERVE_BYTES
    facts = {"database": True, "disk": takes_files, "workers": workers}
    return JsonResponse(facts, status=200 if takes_files else 503)


def server_error(request: HttpRequest) -> HttpResponse:
    """The page for any error that nothing caught. It needs neither the database nor the session."""
    outage = isinstance(sys.exception(), OperationalError | InterfaceError | OSError)
    context = {"outage": outage, "disk_is_full": disk_usage().free < RESERVE_BYTES}
    page = render_to_string("operations/server_error.html", context)
    headers = {"Cache-Control": "no-store", **({"Retry-After": "30"} if outage else {})}
    return HttpResponse(page, status=503 if outage else 500, headers=headers)


@login_not_required
@require_safe
def metrics(request: HttpRequest) -> HttpResponse:
    given = request.headers.get("Authorization", "")
    if not (settings.METRICS_TOKEN and constant_time_compare(given, f"Bearer {settings.METRICS_TOKEN}")):
        hint = "Set BROOMLINE_METRICS_TOKEN, and send it as Authorization: Bearer TOKEN.\n"
        return HttpResponse(hint, "text/plain", 401, headers={"WWW-Authenticate": "Bearer"})
    return HttpResponse(generate_latest(SiteMetrics()), CONTENT_TYPE_PLAIN_0_0_4)


@admins
@require_safe
def system(request: PageRequest) -> HttpResponse:
    losses = page_of(request, Loss.objects.order_by("-noticed"), JOBS_SHOWN)
    return render(request, "operations/system.html", system_state() | {"page": losses})


def system_state() -> dict[str, Any]:
    """What the System page and the API say of the site's processes, jobs and disk."""
    backlog = status.backlog()
    failing_counts = status.failing_counts()
    set_aside_counts = status.set_aside_counts()
    queues = all_queues().items()
    failing = [jobs.failing() for kind, jobs in queues if failing_counts[kind]]
    set_aside = [jobs.set_aside() for kind, jobs in queues if set_aside_counts[kind]]
    causes = [jobs.values("error").annotate(jobs=Count("pk")).order_by("-jobs") for jobs in failing]
    return {
        "backlog": backlog,
        "waiting": sum(row.blocks + row.days for row in backlog),
        "longest_wait_s": max(row.age_s for row in backlog),
        "no_model": not active_version(),
        "parts": status.parts(),
        "failing": [cause for commonest in causes for cause in commonest[:CAUSES_SHOWN]],
        "set_aside_count": sum(set_aside_counts.values()),
        "set_aside": [job for jobs in set_aside for job in jobs.order_by("-pk")[:JOBS_SHOWN]],
        "disk": disk(),
        "storage_trouble": storage_trouble(),
        "email_enabled": settings.EMAIL_ENABLED,
        "addresses": [recipient.address for recipient in admin_recipients()],
    }


@admins
@require_safe
def sent_messages(request: PageRequest) -> HttpResponse:
    in_trouble = Q(sent=None) & ~Q(error="")
    trouble_first = Message.objects.order_by(Case(When(in_trouble, then=0), default=1), "-pk")
    rows = searched(request, trouble_first, "address")
    context = {"page": page_of(request, rows), "email_enabled": settings.EMAIL_ENABLED}
    return render(request, "operations/messages.html", context)


@admins
@require_POST
def retry(request: PageRequest) -> HttpResponse:
    count = sum(jobs.set_aside().mark_stale() for jobs in all_queues().values())
    wake_workers()
    messages.success(request, _("Jobs that will be tried again: %(count)d.") % {"count": count})
    return redirect("system")
