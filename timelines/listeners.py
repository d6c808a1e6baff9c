"""Earlier packages cannot import this one, so it listens to them."""

from typing import Any

from django.dispatch import receiver

from fleet.changes import Change, fleet_changed
from recognition.signal.recording import Recording
from registry.versions import activated
from timelines import fleet_changes, staleness
from timelines.wakeup import wake_workers
from uploads.signals import samples_stored


@receiver(samples_stored)
def on_samples(device_id: int, recording: Recording, **_: Any) -> None:
    staleness.samples_changed(device_id, recording)
    wake_workers()


@receiver(activated)
def on_activation(**_: Any) -> None:
    wake_workers()


@receiver(fleet_changed)
def on_fleet_change(change: Change, **_: Any) -> None:
    fleet_changes.mark_days(change)
    wake_workers()
