from django import template
from django.utils.translation import gettext as _

from dashboard.operations import status
from dashboard.operations.disk import disk

register = template.Library()


@register.simple_tag
def system_troubles() -> list[str]:
    troubles = [warning] if (warning := disk().warning) else []
    if any(part.seen and not part.alive for part in status.parts()):
        troubles.append(_("Part of the site has stopped, so timelines, alerts or reports may be late."))
    if any(jobs.set_aside().exists() for jobs in status.all_jobs().values()):
        troubles.append(_("Some work failed and was set aside. Its samples are kept."))
    return troubles
