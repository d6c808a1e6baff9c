from django import template
from django.conf import settings
from django.urls import reverse

from fleet.models import Device
from uploads.health import Health, health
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
