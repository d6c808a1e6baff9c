from typing import Any

from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.backends.signals import connection_created
from django.dispatch import receiver
from django.utils import timezone

from recognition.signal.recording import Recording
from rights import expiry
from rights.models import ErasedTime
from timelines.models import Day
from timelines.summaries import day_summarised
from uploads.samples import span
from uploads.signals import samples_stored


@receiver(connection_created)
def overwrite_what_is_deleted(connection: BaseDatabaseWrapper, **_: Any) -> None:
    if connection.vendor == "sqlite":
        connection.connection.execute("PRAGMA secure_delete=ON")


@receiver(samples_stored)
def on_samples(device_id: int, recording: Recording, **_: Any) -> None:
    ErasedTime.objects.filter(device=device_id).during(*span(recording)).update(due=timezone.now())
    expiry.keep_answers(device_id, *span(recording))  # after the listener in `timelines`, an earlier app


@receiver(day_summarised)
def on_summary(day: Day, **_: Any) -> None:
    expiry.drop_if_expired(day)
