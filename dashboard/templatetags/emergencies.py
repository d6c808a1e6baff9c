from django import template
from django.db.models import F, QuerySet

from core import prepared
from dashboard.audit import log_view
from fleet.access import managed_sites
from fleet.models import Site
from timelines.alerts.wording import doubt_about_caller, who
from timelines.emergencies.answering import to_answer
from timelines.emergencies.chain import sites_with_unreachable_crews
from timelines.models.alerts import Alert

NAMED_IN_BANNER = 3

register = template.Library()
register.filter(doubt_about_caller)
register.filter(who)


@register.simple_tag(takes_context=True)
def open_emergencies(context: template.RequestContext) -> list[Alert]:
    """Those that the user is responsible for, the unanswered first."""
    if not _first_open_emergency():
        return []
    request = context.request
    theirs = to_answer(context["user"]).open().emergencies().select_related("worker", "device")
    alerts = list(theirs.order_by(F("acknowledged").desc(nulls_first=True), "-pk"))
    for alert in alerts[:NAMED_IN_BANNER]:
        if alert.worker:
            log_view(request, worker=alert.worker, detail=f"The banner of emergency {alert.pk}")
    return alerts


@prepared.select
def _first_open_emergency() -> QuerySet[Alert, int]:
    """Anyone's. Every page asks, and nearly always there is none."""
    return Alert.objects.open().emergencies().order_by().values_list("pk", flat=True)[:1]


@register.simple_tag(takes_context=True)
def sites_out_of_reach(context: template.RequestContext) -> list[Site]:
    """The user's sites at which an emergency could reach nobody."""
    return list(sites_with_unreachable_crews(managed_sites(context["user"])))
