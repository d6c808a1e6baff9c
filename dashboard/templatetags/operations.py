from django import template
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from core import prepared
from core.jobs import all_queues
from core.models import Job, Jobs, Loss
from dashboard.operations import status
from dashboard.operations.disk import disk

register = template.Library()


@register.simple_tag
def system_troubles() -> list[str]:
    troubles = [warning] if (warning := disk().warning) else []
    if any(part.seen and not part.alive for part in status.parts()):
        troubles.append(_("Part of the site has stopped, so timelines, alerts or reports may be late."))
    if any(_first_set_aside(jobs.model) for jobs in all_queues().values()):
        troubles.append(_("Some work failed and was set aside. Nothing is deleted."))
    if Loss.objects.exists():
        troubles.append(_("Some stored files are missing or damaged."))
    return troubles


@prepared.select
def _first_set_aside(kind: type[Job]) -> QuerySet[Job, int]:
    return Jobs(kind).set_aside().order_by().values_list("pk", flat=True)[:1]
