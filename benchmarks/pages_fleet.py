"""Fills an empty site with a large fleet. The first worker's shift today comes from samples; the rest is made up."""

import random
from collections import Counter
from collections.abc import Iterable
from datetime import time, timedelta
from typing import Any

from django.contrib.auth.models import User
from django.db import connection, models, transaction
from django.utils import timezone

from benchmarks import pages_events
from core.clock import DAY, dates, from_second, midnight, on_wall, to_second
from fleet.models import Assignment, Crew, Device, Hours, Membership, Roster, Site, Worker
from recognition.bouts import NO_DATA, NOT_WORN, UNSURE, Bout
from recognition.learning.training import train
from registry import versions
from registry.models import Activity, ModelVersion
from sanitation_site.demo import simulator
from timelines import blocks, packing, rollups, summaries
from timelines.models import Day, PlannedUntil, Shift
from uploads import samples

DAYS = 90
SITES = 5
CREW_SIZE = 20
SUPERVISED_CREWS = 3
START = time(6)
END = time(14)
PATTERNS = 40  # different shifts on each date
GIVEN_NAMES = "Amit Anita Arjun Deepa Farid Geeta Imran Kavita Lata Manoj Meena Nasrin Pooja Raju Rekha Sunil"
FAMILY_NAMES = "Ansari Bose Chavan Das Gaikwad Iyer Jadhav Kamble Khan Mehta Nair Patil Rao Shaikh Singh Yadav"
chance = random.Random(0)


def build(size: int) -> None:
    model = train(simulator.dataset(people=3, bouts_each=2), threads=1).to_bytes()
    for name in ("Earlier", "Active"):
        version = versions.register(name, model)
        version.simulated = False  # so that pages take the path of a real site
        version.save()
        versions.activate(version)
    with transaction.atomic():
        members = _enrol(size)
        _summaries(members, version)
        _mishaps(members)
        pages_events.add(members, version)
    start = to_second(on_wall(members[0].crew.site.today(), START, members[0].crew.site.zone))
    script = simulator.working_script(to_second(timezone.now()) - start - 120, seed=0)
    samples.store(Device.objects.earliest("pk"), "today", simulator.perform(script, start).recording)
    while blocks.recognise_due_blocks() + summaries.summarise_due_days():
        pass
    rollups.settle()


def _enrol(size: int) -> list[Membership]:
    """Workers, watches and memberships get their ids in step."""
    now = timezone.now()
    since = now - DAYS * DAY
    sites = Site.objects.bulk_create(Site(name=f"District {n + 1}", time_zone="Asia/Kolkata") for n in range(SITES))
    PlannedUntil.objects.bulk_create(PlannedUntil(site=site, date=site.today()) for site in sites)
    crews = Crew.objects.bulk_create(
        Crew(site=sites[n % SITES], name=f"Ward {n + 1}") for n in range(-(-size // CREW_SIZE))
    )
    rosters = Roster.objects.bulk_create(Roster(crew=crew, first_day=since.date() + DAY) for crew in crews)
    Hours.objects.bulk_create(Hours(roster=roster, start=START, end=END) for roster in rosters)
    seats = [crews[n % len(crews)] for n in range(size)]
    workers = Worker.objects.bulk_create(
        Worker(site=crew.site, staff_number=f"{n:04}", name=_name(), phone=f"+1 202 555 01{n % 100:02}", enrolled=since)
        for n, crew in enumerate(seats, 1)
    )
    watches = Device.objects.bulk_create(
        Device(serial=f"watch-{w.staff_number}", kind="Watch", battery=chance.randrange(10, 100), last_contact=now)
        for w in workers
    )
    Assignment.objects.bulk_create(
        Assignment(worker=worker, device=watch, start=since) for worker, watch in zip(workers, watches, strict=True)
    )
    User.objects.create_superuser("admin")
    User.objects.create_user("supervisor").crews.set(crews[:SUPERVISED_CREWS])
    Worker.objects.filter(pk=workers[0].pk).update(user=User.objects.create_user("worker"))
    return Membership.objects.bulk_create(
        Membership(worker=worker, crew=crew, first_day=since.date())
        for worker, crew in zip(workers, seats, strict=True)
    )


def _name() -> str:
    """Many are shared, and one in forty is very long."""
    words = [chance.choice(GIVEN_NAMES.split()), chance.choice(FAMILY_NAMES.split())]
    if chance.random() < 1 / 40:
        words += ["Venkatanarasimha", chance.choice(FAMILY_NAMES.split())]
    return " ".join(words)


def _mishaps(members: list[Membership]) -> None:
    """Today, one worker in thirty is absent and one in twenty has not been heard from."""
    today = members[0].crew.site.today()
    others = [member.worker_id for member in members[1:]]
    chance.shuffle(others)
    absent = others[: len(others) // 30]
    unheard = others[len(absent) :][: len(others) // 20]
    Roster.objects.bulk_create(
        Roster(worker_id=pk, first_day=today, last_day=today, absent=True, reason="sick") for pk in absent
    )
    Shift.objects.filter(day__date=today, day__worker__in=absent).delete()
    Day.objects.filter(date=today, worker__in=absent).update(absent=True)
    nothing = packing.pack_bouts([Bout(0, (END.hour - START.hour) * 3600, NO_DATA, 0)])
    silent = Shift.objects.filter(day__date=today, day__worker__in=unheard)
    silent.update(last_data=None, last_sample=None, recorded={}, packed_bouts=nothing)
    Device.objects.filter(pk__in=unheard[::2]).update(last_contact=timezone.now() - timedelta(hours=15), battery=3)
    Device.objects.filter(pk__in=unheard[1::2]).update(last_contact=None, battery=None)


def _summaries(members: list[Membership], version: ModelVersion) -> None:
    """A day and a shift for each worker and date."""
    site = members[0].crew.site
    codes = dict(Activity.objects.values_list("name", "pk"))
    for date in dates(site.today() - (DAYS - 1) * DAY, site.today()):
        day = _stored(Day(date=date, end=midnight(date + DAY, site.zone), rostered=True, due=None))
        _insert(Day, (day | {"worker_id": member.worker_id, "crew_id": member.crew_id} for member in members))
        start, end = (to_second(on_wall(date, clock, site.zone)) for clock in (START, END))
        patterns = [_stored(_shift(start, end, codes, version)) for _ in range(PATTERNS)]
        days = Day.objects.filter(date=date).order_by("pk").values_list("pk", "worker")
        _insert(Shift, (chance.choice(patterns) | {"day_id": pk, "device_ids": f"[{worker}]"} for pk, worker in days))


def _shift(start: int, end: int, codes: dict[str, int], version: ModelVersion) -> Shift:
    """About 200 bouts, with doubt between activities and now and then a gap."""
    heard = min(end, to_second(timezone.now() - timedelta(seconds=chance.randrange(300))))
    bouts = []
    at = start
    for name, length in simulator.working_script(heard - start, chance.randrange(2**30)):
        code = chance.choices([codes[name], NOT_WORN, NO_DATA], [96, 2, 2])[0]
        doubt = at + chance.choice([0, length // 6])
        bouts += [Bout(at, doubt, UNSURE, 0.4), Bout(doubt, at + length, code, chance.uniform(0.6, 1))]
        at += length
    bouts = [bout for bout in [*bouts, Bout(heard, end, NO_DATA, 0)] if bout.start < bout.end]
    known = [bout for bout in bouts if bout.activity != NO_DATA]
    recorded = Counter[str]()
    for bout in known:
        recorded[str(bout.activity)] += bout.end - bout.start
    return Shift(
        start=from_second(start),
        end=from_second(end),
        last_data=from_second(known[-1].end),
        last_sample=from_second(known[-1].end),
        recorded=recorded,
        packed_bouts=packing.pack_bouts(bouts),
        version_ids=[version.pk],
    )


def _stored(row: models.Model) -> dict[str, Any]:
    fields = [field for field in row._meta.concrete_fields if not field.primary_key]
    return {field.attname: field.get_db_prep_save(getattr(row, field.attname), connection) for field in fields}


def _insert(model: type[models.Model], rows: Iterable[dict[str, Any]]) -> None:
    """Ten times as fast as `bulk_create`, because each pattern's values are converted once."""
    listed = list(rows)
    names = ", ".join(map(connection.ops.quote_name, listed[0]))
    marks = ", ".join(["%s"] * len(listed[0]))
    with connection.cursor() as cursor:
        statement = f"INSERT INTO {model._meta.db_table} ({names}) VALUES ({marks})"
        cursor.executemany(statement, [list(row.values()) for row in listed])
