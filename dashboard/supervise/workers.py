"""One worker: a day's shifts, a calendar, and the weeks before."""

from django.http import HttpResponse
from django.shortcuts import render
from django.utils import timezone

from dashboard.access import PageRequest, everyone, find_worker
from dashboard.asking import asked_date
from dashboard.audit import log_view
from dashboard.supervise.account import account_of
from dashboard.supervise.history import calendar_of, weekly_trend
from fleet.access import may_see, supervises, visible_records
from registry.activities import legend, work_first


@everyone
def worker_page(request: PageRequest, staff_number: str) -> HttpResponse:
    worker = find_worker(request.user, staff_number)
    now = timezone.now()
    states = {state.code: state for state in work_first(legend().values())}
    today = worker.site.today()
    days = worker.days.filter(visible_records(request.user)).order_by("date")
    begun = days.filter(shifts__start__lte=now).values_list("date", flat=True)
    date = asked_date(request) or begun.last() or today
    day = days.filter(date=date).select_related("crew").first()
    membership = worker.memberships.on(today).select_related("crew").first()
    is_theirs_now = may_see(request.user, worker, membership.crew_id if membership else None)
    held = worker.assignments.of_watches().at(now).select_related("device")
    log_view(request, worker=worker)
    context = {
        "worker": worker,
        "crew": membership.crew if membership and is_theirs_now else None,
        "supervises": membership and supervises(request.user, membership.crew_id),
        "assignment": held.first() if is_theirs_now else None,
        "alerts": worker.alerts.filter(visible_records(request.user), closed=None),
        "date": date,
        "day": day,
        "accounts": [account_of(shift, now) for shift in day.shifts.all()] if day else [],
        "earlier": begun.filter(date__lt=date).last(),
        "later": days.filter(date__gt=date, shifts__isnull=False).values_list("date", flat=True).first(),
        "calendar": calendar_of(days, date, states, now),
        "trend": weekly_trend(days, date, states, now),
    }
    return render(request, "supervise/worker.html", context)
