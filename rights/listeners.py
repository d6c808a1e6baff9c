from datetime import datetime
from typing import Any

from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.backends.signals import connection_created
from django.dispatch import receiver

from core.models import Jobs, Priority
from core.models.jobs import prepared_marking
from core.personal_data import watch_data_stored
from recognition.signal.recording import Recording
from rights.models import ErasedTime
from uploads.samples import span
from uploads.signals import samples_stored


@receiver(connection_created)
def overwrite_what_is_deleted(connection: BaseDatabaseWrapper, **_: Any) -> None:
    if connection.vendor == "sqlite":
        connection.connection.execute("PRAGMA secure_delete=ON")


@receiver(watch_data_stored)
def erase_again(device_id: int, start: datetime, end: datetime, **_: Any) -> None:
    """Queue the erased times in which this data falls."""
    _mark_erased_times(Priority.BACKLOG, device_id, start, end)


@prepared_marking
def _mark_erased_times(device_id: int, start: datetime, end: datetime) -> Jobs[ErasedTime]:
    return ErasedTime.objects.filter(device=device_id, start__lte=end, end__gt=start)


@receiver(samples_stored)
def on_samples(device_id: int, recording: Recording, **_: Any) -> None:
    erase_again(device_id, *span(recording))
