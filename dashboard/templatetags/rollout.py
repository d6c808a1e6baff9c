from django import template
from django.conf import settings
from django.urls import reverse

from fleet.models import Device
from timelines.trails import why_hidden
from uploads.health import Health, health
from uploads.models import FileImport
from uploads.pairing import CODE_LIFE

register = template.Library()


@register.simple_tag
def public_url(name: str) -> str:
    """The whole address at which devices reach a view."""
    return settings.SITE_URL + reverse(name)


@register.simple_tag
def code_life_days() -> int:
    return CODE_LIFE.days


@register.filter
def health_of(device: Device) -> Health:
    """It asks the database, unless the device's query has annotated it."""
    known = getattr(device, "health", None)
    return Health(known or Device.objects.filter(pk=device.pk).values_list(health(), flat=True).get())


@register.filter
def hidden_positions(job: FileImport) -> str:
    """Why positions of an imported track are shown to nobody, if any are."""
    if not job.positions_start or not job.positions_end:
        return ""
    return why_hidden(job.device_id, job.positions_start, job.positions_end)
