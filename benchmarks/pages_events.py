"""What gathers around a fleet's shifts in 90 days: uploads, alerts, disputes and the log. All grow with the fleet."""

import random
from datetime import datetime, timedelta

from django.contrib.auth.models import User
from django.utils import timezone

from core.clock import DAY, from_second, to_second
from fleet import changes
from fleet.models import AuditEntry, Device, Membership
from fleet.models.audit import AuditNote
from recognition.bouts import BLOCK_S, blank_seconds
from registry.models import Activity, ModelVersion
from rights.models import Dispute
from timelines import packing
from timelines.models import Block, Shift
from timelines.models.alerts import EMERGENCIES, Alert
from timelines.models.corrections import Correction
from timelines.models.emergencies import Emergency
from training.models import Label
from uploads.models import Upload, WatchSession

chance = random.Random(1)


def add(members: list[Membership], version: ModelVersion) -> None:
    _last_hours_uploads(version)
    _alerts(members)
    _log(members)
    _disputes_and_labels(members)
    _rare_events(members[0])


def _some_time_ago() -> datetime:
    return timezone.now() - chance.uniform(1, 89) * DAY


def _last_hours_uploads(version: ModelVersion) -> None:
    """Rows without files, for all but the first watch, which gets real samples."""
    now = to_second(timezone.now())
    seconds = packing.pack_seconds(blank_seconds(BLOCK_S, Activity.objects.all()[0].pk))
    starts = range(now - now % BLOCK_S - 3600, now - BLOCK_S + 1, BLOCK_S)
    watches = Device.objects.order_by("pk")[1:]
    sessions = WatchSession.objects.bulk_create(WatchSession(device=watch, name="today") for watch in watches)
    for start in starts:
        span = {
            "start": from_second(start),
            "end": from_second(start + BLOCK_S),
            "received": from_second(start + BLOCK_S),
        }
        Upload.objects.bulk_create(
            Upload(device_id=s.device_id, session=s, digest=str(start), samples=7500, size=45_000, **span)
            for s in sessions
        )
        Block.objects.bulk_create(
            Block(device_id=s.device_id, start=start, version=version, seconds=seconds, due=None) for s in sessions
        )
    Upload.objects.filter(session=sessions[0]).update(bad_clock=True)


def _alerts(members: list[Membership]) -> None:
    """Ten closed ones for each worker, and an open one for every twentieth."""

    def alert(member: Membership, opened: datetime, closed: datetime | None) -> Alert:
        kind = chance.choice([kind for kind in Alert.Kind if kind not in EMERGENCIES])
        amount = 10 if kind == Alert.Kind.LOW_BATTERY else 4 * 3600
        return Alert(worker=member.worker, crew=member.crew, kind=kind, amount=amount, opened=opened, closed=closed)

    times = sorted(_some_time_ago() for _ in range(10 * len(members)))
    Alert.objects.bulk_create(alert(chance.choice(members), at, at + timedelta(hours=1)) for at in times)
    Alert.objects.bulk_create(alert(member, timezone.now(), None) for member in members[::19])


def _log(members: list[Membership]) -> None:
    """Twenty looks for each worker, half at the worker and half at the crew."""
    user = User.objects.get(username="supervisor")
    times = sorted(_some_time_ago() for _ in range(20 * len(members)))
    notes = AuditNote.objects.bulk_create(AuditNote(username=user.username, detail="/") for _ in times)
    entries = []
    for number, (at, note) in enumerate(zip(times, notes, strict=True)):
        member = chance.choice(members)
        whose = {"crew_id": member.crew_id} if number % 2 else {"worker_id": member.worker_id}
        entries.append(AuditEntry(at=at, action="view", user=user, note=note, crew_count=number % 2, **whose))
    AuditEntry.objects.bulk_create(entries)


def _disputes_and_labels(members: list[Membership]) -> None:
    """Every ninth worker has an open dispute, a correction and a label on yesterday's shift."""
    workers = [member.worker for member in members[::9]]
    activity = Activity.objects.all()[0]
    shifts = Shift.objects.filter(day__worker__in=workers, day__date=workers[0].site.today() - DAY)
    for shift in shifts.select_related("day").order_by("pk"):
        stretch = {"start": shift.start, "end": shift.start + timedelta(minutes=20), "activity": activity}
        Dispute.objects.bulk_create([Dispute(day=shift.day, reason="I was sweeping.", **stretch)])
        Correction.objects.bulk_create([Correction(worker_id=shift.day.worker_id, author="supervisor", **stretch)])
        Label.objects.bulk_create([Label(worker_id=shift.day.worker_id, **stretch)])


def _rare_events(member: Membership) -> None:
    """A closed emergency, and an absence that was recorded late and can be undone, so that their pages have a row."""
    called = timezone.now() - 2 * DAY
    whose = {"worker": member.worker, "crew": member.crew, "date": called.date()}
    alert = Alert.objects.create(kind=Alert.Kind.SOS, opened=called, closed=called + timedelta(hours=1), **whose)
    Emergency.objects.create(alert=alert, first_at=called, last_at=called, due=None)
    missed = called.date() - 30 * DAY
    with changes.making(User.objects.get(username="supervisor")) as change:
        changes.mark_absent(change, member.worker, missed, missed)
