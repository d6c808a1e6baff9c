"""A device file into uploads, for `broomline import` and the upload page alike."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from django.utils import timezone

from fleet.models import Device, Site
from recognition.formats import ReadOptions, read_file
from uploads import samples


def import_file(device: Device, path: Path, options: ReadOptions, progress: Callable[[float], None]) -> str:
    """Says what was stored. Importing a file again stores nothing new."""
    reading = read_file(path, replace(options, timezone=options.timezone or _time_zone(device)))
    recording = reading.in_utc()
    samples.check_times(recording)
    start, end = (f"{moment.astimezone(reading.zone):%Y-%m-%d %H:%M %Z}" for moment in samples.span(recording))
    suspect, done = not samples.is_plausible(*samples.span(recording)), 0
    for hour in recording.by_hour():
        samples.store(device, f"File from {start}", hour, clock_is_suspect=suspect)
        done += len(hour)
        progress(done / len(recording))
    warning = " That cannot be right: give the clock's offset under Watches, Wrong clocks." if suspect else ""
    return f"{len(recording):,} samples ({reading.format}), from {start} to {end}.{warning}"


def _time_zone(device: Device) -> str | None:
    """That of the watch's latest wearer, or the one that all sites share."""
    worn = device.assignments.filter(start__lte=timezone.now()).order_by("-start")
    zones = set(worn.values_list("worker__site__time_zone")[:1] or Site.objects.values_list("time_zone"))
    return zones.pop()[0] if len(zones) == 1 else None
