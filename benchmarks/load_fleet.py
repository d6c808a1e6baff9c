"""Fills a site with rostered workers who are four hours into a shift. It runs in a process of the site."""

import time
from datetime import date, timedelta
from pathlib import Path

import numpy as np
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import connection, transaction
from django.db.models import Model
from django.utils import timezone
from numpy.typing import NDArray

from benchmarks.load_traffic import EVERY_S, LATE_WATCHES, RATE, STREAMING_WATCHES, STRIDE_S, key_of, piece, sent_until
from core.clock import from_second
from fleet.keys import hash_key
from fleet.models import Assignment, Crew, Device, Membership, Site, Worker
from recognition.signal.recording import MICROS, Recording, even_times
from registry import versions
from tests.factories import LONG_AGO, make_roster, work_off
from timelines.models import Block, Day, PlannedUntil, Shift
from uploads import codec, samples
from uploads.models import Upload, WatchSession

CREW_SIZE = 20
UPLOADS_SO_FAR = 48


@transaction.atomic
def seed(folder: str, watches: int) -> int:
    """Gives the time that the samples count from. One more watch goes through the pipeline, and is copied."""
    movement, clock = np.load(Path(folder, "movement.npy")), int(time.time())
    versions.activate(versions.register("Load", Path(folder, "model").read_bytes()))
    pattern = watches + LATE_WATCHES + STREAMING_WATCHES + 1
    site = _enrol(pattern)
    for turn in range(UPLOADS_SO_FAR):
        start = (clock - (turn + 1) * EVERY_S) * MICROS
        recording = Recording(even_times(start, RATE, EVERY_S * RATE), piece(movement, turn, EVERY_S))
        samples.store(Device(pk=pattern), "shift", recording)
    work_off()
    WatchSession.objects.bulk_create(WatchSession(device_id=watch, name="shift") for watch in range(1, watches + 1))
    to_all = f"uploads_watchsession AS session WHERE old.device_id = {pattern} AND session.device_id <= {watches}"
    until = f"{clock - 2 * EVERY_S} + session.device_id * {STRIDE_S} % {EVERY_S}"
    _copy(Block, f"{to_all} AND old.start < {until}", device_id="session.device_id")
    older = Upload.objects.filter(device=pattern).order_by("-start")[4]
    _copy(Upload, f"{to_all} AND old.id >= {older.pk}", device_id="session.device_id", session_id="session.id")
    _add_newest_uploads(movement, watches, clock)
    day = Day.objects.get(worker=pattern, date=site.today())
    members = f"fleet_membership AS member WHERE old.id = {day.pk} AND member.worker_id <= {watches}"
    _copy(Day, members, worker_id="member.worker_id", crew_id="member.crew_id")
    _copy(Shift, f"timelines_day AS new WHERE old.day_id = {day.pk} AND new.worker_id <= {watches}", day_id="new.id")
    if connection.vendor == "postgresql":  # as its autovacuum would have by now
        connection.cursor().execute("ANALYZE")
    return clock


def _enrol(last: int) -> Site:
    """Watch n is worker n's. The site lies where it is now between ten and eleven in the morning."""
    hours_behind = (timezone.now().hour - 10 + 12) % 24 - 12
    site = Site.objects.create(name="City", time_zone=f"Etc/GMT{hours_behind:+d}")
    PlannedUntil.objects.create(site=site, date=site.today())
    crews = Crew.objects.bulk_create(Crew(site=site, name=f"Crew {n}") for n in range(last // CREW_SIZE + 1))
    for crew in crews:
        make_roster(crew, ("06:00", "14:00"), first_day=site.today() - timedelta(days=1))
    numbers = range(1, last + 1)
    Worker.objects.bulk_create(Worker(pk=n, site=site, staff_number=n, name=f"Worker {n}") for n in numbers)
    Device.objects.bulk_create(
        Device(pk=n, serial=n, key_hash=hash_key(key_of(n)), last_contact=timezone.now()) for n in numbers
    )
    Membership.objects.bulk_create(
        Membership(worker_id=n, crew=crews[n // CREW_SIZE], first_day=date(2020, 1, 1)) for n in numbers
    )
    Assignment.objects.bulk_create(Assignment(worker_id=n, device_id=n, start=LONG_AGO) for n in numbers)
    return site


def _add_newest_uploads(movement: NDArray[np.int16], watches: int, clock: int) -> None:
    """The two that recognition reads again with the next one, so they must end just where it begins."""
    data = codec.encode(Recording(even_times(0, RATE, EVERY_S * RATE), piece(movement, 0, EVERY_S)))
    shared = {"file": default_storage.save("samples/shared/newest", ContentFile(data)), "size": len(data)}
    Upload.objects.bulk_create(
        Upload(
            device_id=watch,
            session_id=session,
            digest=str(back),
            start=from_second(start := sent_until(watch, clock) - back * EVERY_S),
            end=from_second(start + EVERY_S),
            shift_us=start * MICROS,
            samples=EVERY_S * RATE,
            **shared,
        )
        for session, watch in WatchSession.objects.filter(device__lte=watches).values_list("pk", "device")
        for back in (1, 2)
    )


def _copy(model: type[Model], joined_to: str, **changed: str) -> None:
    """Rows by the hundred thousand, faster than Django would make them."""
    table, names = model._meta.db_table, [field.column for field in model._meta.fields if not field.primary_key]
    columns = ", ".join(f'"{name}"' for name in names)
    values = ", ".join(changed.get(name, f'old."{name}"') for name in names)
    connection.cursor().execute(f"INSERT INTO {table} ({columns}) SELECT {values} FROM {table} AS old, {joined_to}")
