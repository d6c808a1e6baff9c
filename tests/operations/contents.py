"""What a site holds, to compare it with its restored copy."""

import json
from hashlib import sha256

from django.apps import apps
from django.conf import settings
from django.core import serializers

from fleet.models import Device
from registry import versions
from tests.factories import stored_recording

RECORDS = ("auth", "fleet", "uploads", "registry")


def print_contents():
    models = [model for model in apps.get_models() if model._meta.app_label in RECORDS]
    models += [apps.get_model("timelines", name) for name in ("Block", "Day", "Shift")]
    contents = {
        "secret": _digest(settings.SECRET_KEY.encode()),
        "model": _digest(versions.stored_bytes(versions.active_version())),
        "rows": {model.__name__: _rows(model) for model in models},
        "samples": {
            device.pk: [_digest(stored_recording(upload).mg.tobytes()) for upload in device.uploads.order_by("pk")]
            for device in Device.objects.all()
        },
    }
    print(json.dumps(contents))


def _rows(model):
    return _digest(serializers.serialize("json", model._base_manager.order_by("pk")).encode())


def _digest(data):
    return sha256(data).hexdigest()
