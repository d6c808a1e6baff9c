from django import template
from django.utils.translation import gettext as _

from core.models import Loss
from dashboard.operations import status
from dashboard.operations.disk import disk

register = template.Library()


@register.simple_tag
def system_troubles() -> list[str]:
    troubles = [warning] if (warning := disk().warning) else []
    if any(part.seen and not part.alive for part in status.parts()):
        troubles.append(_("Part of the site has stopped, so timelines, alerts or reports may be late."))
    if any(status.set_aside_counts().values()):
        troubles.append(_("Some work failed and was set aside. Nothing is deleted."))
    if Loss.objects.exists():
        troubles.append(_("Some stored files are missing or damaged."))
    return troubles
