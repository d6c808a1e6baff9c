"""Earlier packages cannot import this one, so it listens to them."""

from datetime import datetime
from typing import Any

from django.dispatch import receiver

from fleet.changes import Change, fleet_changed
from recognition.signal.recording import Recording
from registry.versions import activated
from timelines import fleet_changes, staleness
from timelines.emergencies.opening import open_for_event
from timelines.models import Horizon
from timelines.wakeup import wake_workers
from uploads.models import Event
from uploads.signals import event_stored, samples_expired, samples_stored


@receiver(samples_stored)
def on_samples(device_id: int, recording: Recording, **_: Any) -> None:
    staleness.samples_changed(device_id, recording)
    wake_workers()


@receiver(samples_expired)
def on_expiry(before: datetime, **_: Any) -> None:
    Horizon.advance(samples_before=before)


@receiver(event_stored)
def on_event(event: Event, **_: Any) -> None:
    open_for_event(event)


@receiver(activated)
def on_activation(**_: Any) -> None:
    wake_workers()


@receiver(fleet_changed)
def on_fleet_change(change: Change, **_: Any) -> None:
    fleet_changes.mark_days(change)
    wake_workers()
