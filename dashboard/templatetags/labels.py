from typing import Any

from django import template

from dashboard.access import permissions
from fleet.access import supervises
from timelines.models import Shift
from training import unsure

register = template.Library()


@register.inclusion_tag("labels/unsure_advice.html", takes_context=True)
def unsure_advice(context: template.RequestContext, shift: Shift) -> dict[str, Any]:
    """For a shift that is mostly unsure, why that is and what the reader can do. Nothing for any other."""
    share = unsure.unsure_share(shift)
    if share <= unsure.MOSTLY:
        return {}
    return {
        "share": share,
        "cause": unsure.likely_cause(shift),
        "worker": shift.day.worker,
        "supervises": supervises(context["user"], shift.day.crew_id),
        "may": dict.fromkeys(permissions(context.request), True),
    }
