"""A device file into uploads or positions, for `broomline import` and the import page alike."""

import hashlib
from collections.abc import Callable
from dataclasses import replace
from datetime import UTC, datetime, tzinfo
from pathlib import Path
from typing import NamedTuple
from zoneinfo import ZoneInfo

from django.contrib.auth.models import User
from django.utils import timezone
from django.utils.translation import gettext as _

from core.clock import to_micros
from core.errors import Refusal
from fleet.models import AuditEntry, Device, Site
from matching import gpx
from recognition.formats import Reading, ReadOptions
from recognition.signal.recording import MICROS, Recording
from uploads import fixes, intake, positions, samples
from uploads.feeds import Delivery
from uploads.fixes import Fixes
from uploads.models import WatchSession

Progress = Callable[[float], None]  # is told the share that is done

SAME_START_US = 60 * MICROS  # the page asks for no seconds


class Imported(NamedTuple):
    outcome: str  # what was stored, in words
    session: WatchSession | None = None  # of the samples
    positions_start: datetime | None = None
    positions_end: datetime | None = None


def import_file(
    device: Device, path: Path, options: ReadOptions, progress: Progress, user: User | None = None
) -> Imported:
    """Store a logger's samples, or a GPX file's positions. Importing a file again stores nothing new."""
    if not gpx.is_gpx(path):
        return _import_samples(device, path, options, progress, user)
    if options.start:
        raise Refusal(_("A GPX file has dates of its own. Import it with no start."))
    return _import_positions(device, path, progress, user)


def log_for_wearers(user: User | None, deed: str, device: Device, start: datetime, end: datetime) -> None:
    """Log a change to a device's data under everyone who had it in that time, or else under nobody."""
    detail = f"{deed} of {device}: {_in_words(start, UTC)} – {_in_words(end, UTC)}"
    wearers = set(device.assignments.during(start, end).values_list("worker", flat=True))
    AuditEntry.record_many(user, [(AuditEntry.Action.EDIT, detail, pk, None) for pk in wearers or [None]])


def _import_positions(device: Device, path: Path, progress: Progress, user: User | None) -> Imported:
    if not positions.collected():
        raise Refusal(_("This site does not collect positions. An admin can turn them on under Watches, Positions."))
    track, warning = _read_track(path)
    start, end = fixes.span(track)
    log_for_wearers(user, "Imported positions", device, start, end)
    stored = 0
    for day in fixes.grouped(track, fixes.DAY_MS).values():
        positions.store(device.pk, day)
        stored += len(day)
        progress(stored / len(track))

    zone = ZoneInfo(time_zone_of(device) or "UTC")
    words = {"count": f"{len(track):,}", "start": _in_words(start, zone), "end": _in_words(end, zone)}
    outcome = _("%(count)s positions (GPX), from %(start)s to %(end)s.") % words
    return Imported(f"{outcome} {warning}".strip(), positions_start=start, positions_end=end)


def _read_track(path: Path) -> tuple[Fixes, str]:
    """The usable points, and a warning about the others. Refused if there is none."""
    delivery = Delivery()
    has_times = False
    for time, lat, lon in gpx.read_track_points(path):
        has_times = has_times or bool(time)
        delivery.add_position(time, lat, lon)
    if not has_times:
        raise Refusal(_("The track's points have no times. Export the recorded track, with its times."))
    track = intake.possible_fixes(delivery)
    if not len(track):
        raise Refusal(intake.MISDATED if delivery.points else delivery.reason)
    return track, delivery.warning


def _import_samples(
    device: Device, path: Path, options: ReadOptions, progress: Progress, user: User | None
) -> Imported:
    """Store an upload for each hour."""
    from recognition.formats.files import read_file  # it loads pyarrow, and only one process reads such files

    reading = read_file(path, replace(options, site_timezone=time_zone_of(device)))
    recording = reading.in_utc()
    samples.check_times(recording)
    if options.start:
        recording = _begun_at(options.start, reading)
    span = samples.span(recording)
    start, end = (_in_words(moment, reading.zone) for moment in span)
    # A logger that resets its clock begins every file at the same time, and each needs a correction of its own.
    name = f"File from {start} ({_fingerprint(recording)})"
    log_for_wearers(user, "Imported samples", device, *span)
    stored = 0
    for hour in recording.by_hour():
        upload = samples.store(device, name, hour, clock_is_suspect=not samples.is_plausible(*span), from_file=True)
        stored += len(hour)
        progress(stored / len(recording))

    words = {"count": f"{len(recording):,}", "format": reading.format, "start": start, "end": end}
    outcome = _("%(count)s samples (%(format)s), from %(start)s to %(end)s.") % words
    if upload.bad_clock:
        outcome += " " + _("That cannot be right: say when it really began under Watches, Wrong clocks.")
    return Imported(outcome, upload.session)


def time_zone_of(device: Device) -> str | None:
    """The time zone of the watch's latest wearer, or else the one that all sites share."""
    worn = device.assignments.filter(start__lte=timezone.now()).order_by("-start")
    if latest := worn.values_list("worker__site__time_zone", flat=True).first():
        return latest
    zones = set(Site.objects.values_list("time_zone", flat=True))
    return zones.pop() if len(zones) == 1 else None


def _begun_at(start: datetime, reading: Reading) -> Recording:
    """The recording, moved to a start that the user gave. That never overrules dates of its own that could be right."""
    change_us = to_micros(start if start.tzinfo else start.replace(tzinfo=reading.zone)) - reading.rows.start
    if abs(change_us) < SAME_START_US:
        return reading.recording
    if samples.is_plausible(*samples.span(reading.recording)):
        raise Refusal(
            _("The file has dates of its own, from %(start)s. Import it with no start, and move it if they are wrong.")
            % {"start": f"{reading.start:%Y-%m-%d %H:%M %Z}"}
        )
    moved = reading.recording.shifted(change_us)
    samples.check_times(moved)
    return moved


def _in_words(moment: datetime, zone: tzinfo) -> str:
    return f"{moment.astimezone(zone):%Y-%m-%d %H:%M %Z}"


def _fingerprint(recording: Recording) -> str:
    fingerprint = hashlib.sha256()
    for hour in recording.by_hour():
        fingerprint.update(hour.mg.tobytes())
    return fingerprint.hexdigest()[:8]
