"""Fills a site with rostered workers who are four hours into a shift. It runs in a process of the site.

One more watch than is needed goes through the pipeline, and the others get copies of its rows.
"""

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

from benchmarks import load_traffic
from benchmarks.load_traffic import EVERY_S, LATE_WATCHES, RATE, STRIDE_S, key_of, piece, sent_until
from core.clock import from_second
from fleet.keys import hash_key
from fleet.models import Assignment, Crew, Device, Membership, Site, Worker
from recognition.signal.recording import MICROS, Recording, even_times
from registry import versions
from streets import importing
from streets.models import Round, StreetMap
from streets.tasks import match_rounds, read_street_files
from tests.factories import LONG_AGO, make_roster, work_off
from timelines.models import Block, Day, PlannedUntil, Shift
from uploads import codec, positions, samples
from uploads.feeds import Delivery
from uploads.models import PackingDay, Trail, TrailDay, Upload, WatchSession

CREW_SIZE = 20
UPLOADS_SO_FAR = 48


@transaction.atomic
def seed(folder: str, watches: int, with_positions: bool) -> int:
    """Gives the second that the samples count from."""
    movement = np.load(Path(folder, "movement.npy"))
    clock = int(time.time())
    versions.activate(versions.register("Load", Path(folder, "model").read_bytes()))
    pattern = watches + LATE_WATCHES + 1
    site = _enrol(pattern)
    if with_positions:
        positions.set_collected(True)
        add_streets(site, site.today() - timedelta(days=1))
    for number in range(UPLOADS_SO_FAR):
        start = clock - (number + 1) * EVERY_S
        store_upload(Device(pk=pattern), "shift", start, piece(movement, number, EVERY_S), with_positions)
    work_off()
    match_rounds()

    WatchSession.objects.bulk_create(WatchSession(device_id=watch, name="shift") for watch in range(1, watches + 1))
    _copy_device_rows(pattern, watches, clock)
    _add_newest_uploads(movement, watches, clock)
    _copy_worker_rows(Day.objects.get(worker=pattern, date=site.today()), watches)
    if connection.vendor == "postgresql":  # as its autovacuum would have by now
        connection.cursor().execute("ANALYZE")
    return clock


def store_upload(watch: Device, session: str, start: int, mg: NDArray[np.int16], with_positions: bool) -> None:
    samples.store(watch, session, Recording(even_times(start * MICROS, RATE, len(mg)), mg))
    if with_positions:
        delivery = Delivery()
        for position in load_traffic.walk(start):
            delivery.add_position(*position.values())
        positions.store(watch.pk, delivery.as_fixes())


def add_streets(site: Site, first_day: date) -> None:
    file = ContentFile(load_traffic.street_grid(), "streets.geojson")
    draft = importing.start(site, file, "")
    read_street_files()
    importing.accept(StreetMap.objects.get(pk=draft.pk), first_day)


def _enrol(last: int) -> Site:
    """Watch n is worker n's. The site lies where it is now between ten and eleven in the morning."""
    hours_behind = (timezone.now().hour - 10 + 12) % 24 - 12
    site = Site.objects.create(name="City", time_zone=f"Etc/GMT{hours_behind:+d}")
    PlannedUntil.objects.create(site=site, date=site.today())
    crews = Crew.objects.bulk_create(Crew(site=site, name=f"Crew {n}") for n in range(last // CREW_SIZE + 1))
    for crew in crews:
        make_roster(crew, ("06:00", "14:00"), first_day=site.today() - timedelta(days=1))
    numbers = range(1, last + 1)
    Worker.objects.bulk_create(Worker(pk=n, site=site, staff_number=str(n), name=f"Worker {n}") for n in numbers)
    Device.objects.bulk_create(
        Device(pk=n, serial=str(n), key_hash=hash_key(key_of(n)), last_contact=timezone.now()) for n in numbers
    )
    Membership.objects.bulk_create(
        Membership(worker_id=n, crew=crews[n // CREW_SIZE], first_day=date(2020, 1, 1)) for n in numbers
    )
    Assignment.objects.bulk_create(Assignment(worker_id=n, device_id=n, start=LONG_AGO) for n in numbers)
    return site


def _copy_device_rows(pattern: int, watches: int, clock: int) -> None:
    to_all = f"uploads_watchsession AS session WHERE old.device_id = {pattern} AND session.device_id <= {watches}"
    own_sent_until = f"{clock - 2 * EVERY_S} + session.device_id * {STRIDE_S} % {EVERY_S}"
    _copy(Block, f"{to_all} AND old.start < {own_sent_until}", device_id="session.device_id")
    fifth_newest = Upload.objects.filter(device=pattern).order_by("-start")[4]
    older = f"{to_all} AND old.id >= {fifth_newest.pk}"
    _copy(Upload, older, device_id="session.device_id", session_id="session.id")
    Trail.objects.filter(start__gt=from_second(clock - 2 * EVERY_S)).delete()
    for model in (Trail, TrailDay, PackingDay):
        _copy(model, to_all, device_id="session.device_id")


def _copy_worker_rows(day: Day, watches: int) -> None:
    members = f"fleet_membership AS member WHERE member.worker_id <= {watches} AND old.worker_id = {day.worker_id}"
    for model in (Day, Round):
        _copy(model, f"{members} AND old.date = '{day.date}'", worker_id="member.worker_id", crew_id="member.crew_id")
    _copy(Shift, f"timelines_day AS new WHERE old.day_id = {day.pk} AND new.worker_id <= {watches}", day_id="new.id")


def _add_newest_uploads(movement: NDArray[np.int16], watches: int, clock: int) -> None:
    """The two that recognition reads again with the next one, so they must end just where it begins."""
    data = codec.encode(Recording(even_times(0, RATE, EVERY_S * RATE), piece(movement, 0, EVERY_S)))
    file = default_storage.save("samples/shared/newest", ContentFile(data))
    uploads = []
    for session, watch in WatchSession.objects.filter(device__lte=watches).values_list("pk", "device"):
        Path(default_storage.path(f"samples/{watch}")).mkdir()  # as its earlier uploads would have
        for back in (1, 2):
            start = sent_until(watch, clock) - back * EVERY_S
            time_span = {"start": from_second(start), "end": from_second(start + EVERY_S), "shift_us": start * MICROS}
            content = {"file": file, "size": len(data), "samples": EVERY_S * RATE, "digest": str(back)}
            uploads.append(Upload(device_id=watch, session_id=session, **time_span, **content))
    Upload.objects.bulk_create(uploads)


def _copy(model: type[Model], joined_to: str, **changed: str) -> None:
    """Copy each row, called `old`, once for each row that it is joined to. Django would take minutes."""
    table = model._meta.db_table
    names = [field.column for field in model._meta.fields if not field.primary_key]
    columns = ", ".join(f'"{name}"' for name in names)
    values = ", ".join(changed.get(name, f'old."{name}"') for name in names)
    connection.cursor().execute(f"INSERT INTO {table} ({columns}) SELECT {values} FROM {table} AS old, {joined_to}")
