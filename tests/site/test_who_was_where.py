"""After any sequence of changes, at any hour of a night shift, the pages agree with a plain reference."""

import re
from copy import deepcopy
from datetime import UTC, datetime, time, timedelta
from html import unescape
from random import Random
from zoneinfo import ZoneInfo

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client
from django.utils import timezone

from core.clock import DAY
from fleet.models import Cover, Rewrite, Worker
from tests.factories import make_crew, make_login, make_roster, make_worker, post_and_confirm, record, work_off
from timelines import staleness

ZONE = ZoneInfo("Asia/Shanghai")
# Days are numbered from 0, and hours from day 0's midnight. The night shift in question begins on day TONIGHT.
DAYS = range(7)
HOURS = range(len(DAYS) * 24)
TONIGHT = 3
DAY_0 = datetime.now(UTC).date() + 2 * DAY  # ahead, so that nothing is older than the rows' own default times
CREW_HOURS = {"Night": (22, 30), "Early": (6, 14), "Late": (14, 22)}
WORKERS = {"101": "Night", "102": "Night", "103": "Early"}
RECORDED_AT = [24 + 8, 48 + 2, 48 + 23, 72 + 15]  # each watch holds a minute of walking at these hours


def moment(hour):
    return datetime.combine(DAY_0, time(), ZONE) + timedelta(hours=hour)


def iso(day):
    return (DAY_0 + day * DAY).isoformat()


class Reference:
    """The fleet, with an entry for every day and hour."""

    def __init__(self):
        self.crew = {worker: [crew for _ in DAYS] for worker, crew in WORKERS.items()}
        self.wearer = {f"watch-{worker}": [worker for _ in HOURS] for worker in WORKERS}
        self.hours = {crew: {-1: hours} for crew, hours in CREW_HOURS.items()}  # by owner, then by first day
        self.absent = set()
        self.borrowed = {}

    def move(self, worker, crew, day):
        days = self.crew[worker]
        next_move = next((later for later in DAYS[day + 1 :] if days[later] != days[later - 1]), len(DAYS))
        days[day:next_move] = [crew] * (next_move - day)

    def leave(self, worker, day):
        days = self.crew[worker]
        back = next((later for later in DAYS[day + 1 :] if days[later] and not days[later - 1]), len(DAYS))
        days[day:back] = [None] * (back - day)
        self.borrowed = {key: crew for key, crew in self.borrowed.items() if self.crew[key[0]][key[1]]}

    def hand_over(self, watch, worker, hour):
        for wearers in self.wearer.values():
            wearers[hour:] = [None if wearer == worker else wearer for wearer in wearers[hour:]]
        self.wearer[watch][hour:] = [worker] * len(HOURS[hour:])

    def crew_on(self, worker, day):
        return self.borrowed.get((worker, day), self.crew[worker][day])

    def shift(self, worker, day, absences=True):
        """Its first and last hour, or None."""
        crew = self.crew_on(worker, day) if day >= 0 else WORKERS[worker]
        if crew is None or (absences and (worker, day) in self.absent):
            return None
        own = self.hours.get(worker, {}) if day >= 0 and crew == self.crew[worker][day] else {}
        rosters = own if any(first <= day for first in own) else self.hours[crew]
        start, end = (day * 24 + hour for hour in rosters[max(first for first in rosters if first <= day)])
        night_before = self.shift(worker, day - 1, absences) if day >= 0 else None
        return max(start, night_before[1]) if night_before else start, end

    def working_day(self, worker, hour):
        yesterday = self.shift(worker, hour // 24 - 1, absences=False)
        return hour // 24 - 1 if yesterday and hour < yesterday[1] else hour // 24

    def walked_s(self, worker, start, end):
        worn = [hour for hour in RECORDED_AT for wearers in self.wearer.values() if wearers[hour] == worker]
        return 60 * sum(start <= hour < end for hour in worn)


class Office:
    """Makes each change through the pages, and to the reference."""

    def __init__(self, chance, hour):
        self.chance = chance
        self.hour = hour
        self.crews = {name: make_crew(name, str(ZONE)) for name in CREW_HOURS}
        self.clients = {name: self.log_in(make_login(name, supervises=[crew])) for name, crew in self.crews.items()}
        self.admin = self.log_in(make_login("admin", admin=True))
        for name, (start, end) in CREW_HOURS.items():
            make_roster(self.crews[name], (f"{start:02}:00", f"{end % 24:02}:00"), first_day=DAY_0 - DAY)
        workers = [make_worker(number, self.crews[crew]) for number, crew in WORKERS.items()]
        self.watches = {worker.watch.serial: worker.watch for worker in workers}
        for watch in self.watches.values():
            for recorded in RECORDED_AT:
                record(watch, moment(recorded + 0.5), ("walk", 60))
        self.reference = Reference()
        self.latest_hand_over = 0

    @staticmethod
    def log_in(user):
        client = Client()
        client.force_login(user)
        return client

    def send(self, address, data=None):
        answer = post_and_confirm(self.admin, address, data)
        assert answer.status_code == 302, re.findall(r"errorlist.*?<li>(.*?)<", answer.text)

    def upload(self, kind, text):
        file = SimpleUploadedFile("sheet.csv", text.encode())
        page = self.admin.post("/setup/import/", {"kind": kind, "file": file}).text
        assert "error" not in re.findall(r'class="notice (\w+)"', page), page
        if signed := re.search(r'name="table"\s+value="(.*?)"', page):
            assert self.admin.post("/setup/import/confirm/", {"table": unescape(signed[1])}).status_code == 302

    def pick(self):
        return self.chance.choice(list(WORKERS)), self.chance.choice(list(CREW_HOURS)), self.chance.choice(DAYS[1:-1])

    def move(self):
        worker, crew, day = self.pick()
        self.send(f"/setup/workers/{worker}/move/", {"crew": self.crews[crew].pk, "first_day": iso(day)})
        self.reference.move(worker, crew, day)

    def leave(self):
        worker, _, day = self.pick()
        if self.reference.crew[worker][day]:
            if self.chance.random() < 0.5:
                self.send(f"/setup/workers/{worker}/move/", {"first_day": iso(day)})
            else:
                self.upload("workers", f"staff number,name,last day\n{worker},Worker {worker},{iso(day - 1)}")
            self.reference.leave(worker, day)

    def roster(self):
        worker, crew, day = self.pick()
        owner = self.chance.choice([worker, crew])
        start, end = self.chance.choice([(21, 29), (23, 31), (4, 12), (13, 21)])
        times = {"start": f"{start:02}:00", "end": f"{end % 24:02}:00"}
        if self.chance.random() < 0.5:
            column = "crew" if owner == crew else "staff number"
            self.upload("rosters", f"{column},start,end,from\n{owner},{times['start']},{times['end']},{iso(day)}")
        else:
            address = f"crews/{self.crews[crew].pk}" if owner == crew else f"workers/{worker}"
            data = {f"hours-0-{name}": value for name, value in (times | {"weekdays": list("1234567")}).items()}
            data |= {"kind": "hours", "first_day": iso(day), "hours-TOTAL_FORMS": 1, "hours-INITIAL_FORMS": 1}
            self.send(f"/setup/{address}/roster/", data)
        self.reference.hours.setdefault(owner, {})[day] = start, end

    def hand_over(self):
        worker = self.chance.choice(list(WORKERS))
        watch = self.chance.choice(list(self.watches))
        hour = self.latest_hand_over = self.latest_hand_over + self.chance.randrange(1, 40)
        if hour <= self.hour and self.reference.crew[worker][hour // 24]:
            start = f"{moment(hour):%Y-%m-%d %H:%M}"
            if self.chance.random() < 0.5:
                self.upload("assignments", f"staff number,watch,from\n{worker},{watch},{start}")
            else:
                self.send(f"/devices/{self.watches[watch].pk}/hand-over/", {"worker": worker, "start": start})
            self.reference.hand_over(watch, worker, hour)

    def absence(self):
        worker, _, day = self.pick()
        button = "present" if (worker, day) in self.reference.absent else "absent"
        self.send(f"/setup/workers/{worker}/{iso(day)}/{button}/")
        self.reference.absent ^= {(worker, day)}

    def cover(self):
        """It may be refused, for reasons that other tests try."""
        worker, crew, day = self.pick()
        post_and_confirm(self.admin, f"/setup/crews/{self.crews[crew].pk}/cover/", {"worker": worker, "day": iso(day)})
        if Cover.objects.filter(worker__staff_number=worker, date=iso(day), crew__name=crew).exists():
            self.reference.borrowed[worker, day] = crew

    def old_sheet(self):
        rows = "".join(f"{worker},Worker {worker},{crew},watch-{worker}\n" for worker, crew in WORKERS.items())
        self.upload("workers", f"staff number,name,crew,watch\n{rows}")

    def change_of_mind(self):
        before = deepcopy(self.reference)
        known = list(Rewrite.objects.values_list("pk", flat=True))
        self.chance.choice([self.move, self.leave, self.roster, self.hand_over, self.absence, self.cover])()
        work_off()
        for rewrite in Rewrite.objects.exclude(pk__in=known):
            self.send(f"/setup/changes/{rewrite.pk}/undo/")
            self.reference = before

    def check_shifts(self):
        for worker in WORKERS:
            expected = []
            for day in DAYS[: self.hour // 24 + 1]:
                shift = self.reference.shift(worker, day)
                if shift and shift[0] < shift[1]:
                    crew = self.reference.crew_on(worker, day)
                    expected.append((iso(day), crew, *map(moment, shift), self.reference.walked_s(worker, *shift)))
            dates = {"from": iso(0), "to": iso(self.hour // 24)}
            shown = self.admin.get(f"/api/v1/workers/{worker}/shifts/", dates).json()["results"]
            assert [
                (
                    shift["date"],
                    shift["crew"]["name"],
                    datetime.fromisoformat(shift["start"]),
                    datetime.fromisoformat(shift["end"]),
                    shift["shift_seconds"] - shift["seconds"]["no_data"],
                )
                for shift in shown
            ] == expected

    def check_pages(self):
        today = {worker: self.reference.working_day(worker, self.hour) for worker in WORKERS}
        for crew, client in self.clients.items():
            members = {worker for worker, day in today.items() if self.reference.crew_on(worker, day) == crew}
            lent = {worker for worker, day in today.items() if self.reference.crew[worker][day] == crew} - members
            assert named_workers(client.get("/setup/workers/")) == members
            assert named_workers(client.get("/")) - lent == members
            worn = {watch for watch, wearers in self.reference.wearer.items() if wearers[self.hour] in members}
            assert set(re.findall(r"watch-\d+", client.get("/devices/").text)) == worn
            day = self.chance.choice(DAYS[: self.hour // 24 + 1])
            then = {worker for worker in WORKERS if self.reference.crew_on(worker, day) == crew}
            at_work = {worker for worker in then if self.reference.shift(worker, day)}
            assert at_work <= named_workers(client.get(f"/crews/{self.crews[crew].pk}/", {"date": iso(day)})) <= then


def named_workers(answer):
    assert answer.status_code == 200
    return set(re.findall(r"Worker (\d+)", answer.text.partition("<main")[2]))


@pytest.mark.parametrize(("seed", "hour_of_night"), [(1, 24), (2, 26), (4, 30)])
def test_the_pages_agree_with_a_plain_reference(active_model, monkeypatch, seed, hour_of_night):
    hour = TONIGHT * 24 + hour_of_night
    monkeypatch.setattr(timezone, "now", lambda: moment(hour + 0.25).astimezone(UTC))
    chance = Random(seed)
    office = Office(chance, hour)
    kinds = [office.move, office.roster, office.hand_over] * 2
    kinds += [office.leave, office.absence, office.cover, office.old_sheet, office.change_of_mind]
    for _ in range(2):
        for step in chance.choices(kinds, k=7):
            step()
        staleness.add_new_days()
        work_off()
        office.check_shifts()
        office.check_pages()
    assert Worker.objects.count() == len(WORKERS)
