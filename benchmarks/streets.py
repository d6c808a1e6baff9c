"""Times the street pages of a city: 50,000 segments, 1,000 beats, 5,000 workers and a month of their passes.
It also times the matching of today's rounds.

    python -m benchmarks.streets [--keep FOLDER]

Requests go through Django's test client, on SQLite. The map is drawn by Chromium at a phone's size, with its CPU slowed
four times, an empty cache and no limit on the network.
"""

import os
import shutil
import tempfile
import threading
from datetime import UTC, date, datetime
from importlib import import_module
from itertools import pairwise
from pathlib import Path
from time import perf_counter, process_time

import click
import numpy as np
import shapely

from sanitation_site.start import prepare_site, start_django

NOW = datetime(2026, 7, 1, 12, tzinfo=UTC)
FIRST_DAY = date(2026, 6, 1)
DAYS = 31  # June, and today
SIDE = 160  # junctions along each side of the city
BLOCKS_A_STREET = 8
WORKERS, CREWS, BEATS = 5000, 250, 1000
PASSES_A_ROUND = 60
LIVE_ROUNDS = 100
HALF_A_SHIFT_S = 4 * 3600
JUNE = "from=2026-06-01&to=2026-06-30"
PAGES = [
    ("Map, today", "admin", "/streets/"),
    ("Map, a past Sunday", "admin", "/streets/?date=2026-06-28"),
    ("Map, today", "supervisor", "/streets/"),
    ("Look-up, a search", "admin", "/streets/look-up/?q=street"),
    ("Look-up, a street", "admin", "/streets/look-up/?q=Street+2001&date=2026-06-16"),
    ("Look-up, a weekly street", "admin", "/streets/look-up/?q=Street+1&date=2026-06-16"),
    ("Beats", "admin", "/streets/beats/"),
    ("A month's report", "admin", f"/streets/report/?{JUNE}"),
    ("A month's report, by street", "admin", f"/streets/report/?{JUNE}&by=street"),
    ("A month's report, to print", "admin", f"/streets/report/print/?{JUNE}"),
    ("A month's report, API", "admin", f"/api/v1/streets/report/?{JUNE}"),
    ("A month's report, xlsx", "admin", f"/streets/report/xlsx/?{JUNE}"),
    ("A month's report, GeoJSON", "admin", f"/streets/report/geojson/?{JUNE}"),
]


def city_file() -> bytes:
    from matching.geojson import feature_collection
    from matching.simulation import grid_town

    streets = []
    for line in grid_town(SIDE, SIDE, (24.9, 60.1)):
        corners = shapely.get_coordinates(line)
        for first, last in pairwise([*range(0, SIDE - 1, BLOCKS_A_STREET), SIDE - 1]):
            # Real segments have a few points between their junctions.
            streets.append(
                shapely.get_coordinates(shapely.segmentize(shapely.linestrings(corners[first : last + 1]), 6e-4))
            )
    return feature_collection(streets, ({"name": f"Street {number}"} for number in range(1, len(streets) + 1)))


def build() -> None:
    from django.contrib.auth.models import User

    from core.clock import DAY, midnight, to_second
    from fleet.models import Crew, Membership, Site, Worker
    from matching.street_files import read_streets
    from streets import beats, cover, importing, packing
    from streets.models import EVERY_WEEKDAY, Round, StreetDay
    from streets.rounds import BITS, STORED_PASS
    from streets.town import town_from
    from uploads import positions

    positions.set_collected(True)
    site = Site.objects.create(name="City", time_zone="UTC")
    crews = Crew.objects.bulk_create(Crew(site=site, name=f"Crew {number}") for number in range(CREWS))
    workers = Worker.objects.bulk_create(
        Worker(site=site, staff_number=str(n), name=f"Worker {n}") for n in range(WORKERS)
    )
    crew_of = [crews[number * CREWS // WORKERS] for number in range(WORKERS)]
    Membership.objects.bulk_create(
        Membership(worker=worker, crew=crew, first_day=FIRST_DAY) for worker, crew in zip(workers, crew_of, strict=True)
    )
    User.objects.create_superuser("admin")
    User.objects.create_user("supervisor").crews.add(crews[CREWS // 2])

    file = city_file()
    began = process_time()
    town = town_from(read_streets(file), None)
    importing.accept(site.street_maps.create(packed_town=town.pack(), due=None), FIRST_DAY)
    click.echo(f"Importing {len(town):,} segments of {len(town.points):,} points: {process_time() - began:.1f} CPU s")
    east, north = town.middles.T
    of_beat = np.array_split(np.lexsort((east, (north - north.min()) // 500)), BEATS)
    wanted = {
        f"Beat {number}": beats.WantedTerms(
            segments, crews[number * CREWS // BEATS], EVERY_WEEKDAY if number % 10 else ""
        )
        for number, segments in enumerate(of_beat)
    }
    beats.save(site, wanted, FIRST_DAY)

    rng = np.random.default_rng(0)
    for day in (FIRST_DAY + number * DAY for number in range(DAYS)):
        found = np.zeros((WORKERS, PASSES_A_ROUND), STORED_PASS)
        found["segment"] = [rng.choice(of_beat[number * BEATS // WORKERS], PASSES_A_ROUND) for number in range(WORKERS)]
        length_m = town.length_m[found["segment"]]
        found["from_m"] = length_m * rng.uniform(-1, 0.5, found.shape).clip(min=0)
        found["to_m"] = length_m * rng.uniform(0.6, 2, found.shape).clip(max=1)
        found["start"] = to_second(midnight(day, UTC)) + rng.integers(5 * 3600, 11 * 3600, found.shape)
        found["end"] = found["start"] + 300
        found["outcome"] = rng.choice([1, 2, 3], found.shape, p=[0.4, 0.1, 0.5])
        found["percent"] = rng.integers(60, 100, found.shape)
        reach = packing.pack_plain(np.packbits(np.hypot(*(town.middles - rng.choice(town.middles)).T) < 3000), BITS)
        Round.objects.bulk_create(
            Round(
                worker=worker,
                site=site,
                crew=crew,
                date=day,
                end=midnight(day + DAY, UTC),
                packed_passes=packing.pack_plain(passes, STORED_PASS),
                unseen=False,
                packed_reach=reach if rng.random() < 0.2 else b"",
                due=None,
            )
            for worker, crew, passes in zip(workers, crew_of, found, strict=True)
        )
        began = process_time()
        cover.add_up(StreetDay.objects.create(site=site, date=day, due=None))
    click.echo(f"Adding up one day's {WORKERS:,} rounds: {process_time() - began:.2f} CPU s")


def add_shift_so_far(worker, town, code_of_gait: dict[int, int]) -> None:
    """Put a worker in the middle of a shift of eight hours, with a simulated round as their trail and timeline."""
    from core.clock import DAY, from_second, midnight, to_second
    from fleet.models import Assignment, Device
    from matching.simulation import simulate_round
    from recognition.bouts import NO_DATA, Bout
    from timelines.models import Day, Shift
    from timelines.packing import pack_bouts
    from uploads import fixes, positions

    now = to_second(NOW)
    start, end = now - HALF_A_SHIFT_S, now + HALF_A_SHIFT_S
    made = simulate_round(town, worker.pk, fix_every_s=10, seconds=HALF_A_SHIFT_S, start=start)
    watch = Device.objects.create(serial=worker.staff_number, key_hash=worker.staff_number)
    Assignment.objects.create(worker=worker, device=watch, start=from_second(start))
    sent = [fix for fix in made.fixes.tolist() if fix[0] < now]
    trail = [fixes.fix(from_second(time), fixes.Place(lat, lon)) for time, lat, lon, _accuracy_m in sent]
    positions.store(watch.pk, np.array(trail, fixes.FIX))

    done = made.bouts[made.bouts["start"] < now].tolist()
    bouts = [Bout(first, min(last, now), code_of_gait[gait], 0.9) for first, last, gait, _confidence in done]
    crew = worker.memberships.get().crew
    day_end = midnight(NOW.date() + DAY, UTC)
    day = Day.objects.create(worker=worker, date=NOW.date(), crew=crew, end=day_end, rostered=True, due=None)
    packed_bouts = pack_bouts([*bouts, Bout(now, end, NO_DATA, 0)])
    Shift.objects.create(day=day, start=from_second(start), end=from_second(end), packed_bouts=packed_bouts)


def time_live_rounds() -> None:
    """What it costs to match a round again after an upload, and so how far the map of a whole fleet lags."""
    from core.models import Priority
    from fleet.models import Worker
    from matching.steps import STANDING, SWEEPING, WALKING
    from registry.activities import activities_named
    from streets import rounds, tasks
    from streets.models import Round, StreetMap

    workers = Worker.objects.order_by("pk")[:LIVE_ROUNDS]
    codes = [activity.pk for activity in activities_named(["sweep", "walk", "daily"])]
    town = StreetMap.objects.get().town
    for worker in workers:
        if not worker.days.exists():
            add_shift_so_far(worker, town, dict(zip((SWEEPING, WALKING, STANDING), codes, strict=True)))

    live = Round.objects.filter(worker__in=workers, date=NOW.date())
    timings = []
    for _run in range(5):
        live.update(packed_as_matched=b"")  # so that each result is news
        live.mark_stale(Priority.LIVE)
        began = np.array([perf_counter(), process_time()])
        rounds.match_due(Round.objects.filter(priority=Priority.LIVE))
        timings.append([perf_counter(), process_time()] - began)
        assert not live.filter(packed_as_matched=b"").exists()
    wall_ms, cpu_ms = 1000 * np.median(timings, axis=0) / LIVE_ROUNDS
    click.echo(f"\nMatching a round again in mid-shift: {wall_ms:.1f} ms, or {cpu_ms:.1f} CPU ms")
    for fleet in (600, 5000, 15_000):
        minutes = fleet * wall_ms / 60_000 * tasks.EVERY_S / tasks.LIVE_TURN_S
        click.echo(f"A turn for each of {fleet:,} rounds takes {minutes:.1f} minutes")


def logged_in(username: str):
    from django.contrib.auth.models import User
    from django.test import Client

    client = Client(HTTP_HOST="localhost", HTTP_ACCEPT_ENCODING="gzip")
    client.force_login(User.objects.get(username=username))
    return client


def time_pages() -> None:
    click.echo("\n| Page | As | Median ms | Median CPU ms | KB |\n|---|---|--:|--:|--:|")
    for title, username, address in PAGES:
        client = logged_in(username)
        response = client.get(address)
        assert response.status_code == 200, address
        timings = []
        for _run in range(3 if "report" in address else 15):
            began = np.array([perf_counter(), process_time()])
            client.get(address)
            timings.append([perf_counter(), process_time()] - began)
        wall_ms, cpu_ms = 1000 * np.median(timings, axis=0)
        click.echo(f"| {title} | {username} | {wall_ms:.0f} | {cpu_ms:.0f} | {len(response.content) / 1000:,.0f} |")


def time_drawing() -> None:
    from django.core.servers.basehttp import ThreadedWSGIServer, WSGIRequestHandler
    from playwright.sync_api import sync_playwright

    server = ThreadedWSGIServer(("127.0.0.1", 0), WSGIRequestHandler)
    server.set_app(import_module("sanitation_site.wsgi").application)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    url = f"http://127.0.0.1:{server.server_port}"
    sessions = {username: logged_in(username).cookies["sessionid"].value for username in ("admin", "supervisor")}
    click.echo("\n| Map drawn | Median s | Of which the page's own thread, s |\n|---|--:|--:|")
    with sync_playwright() as playwright:
        chromium = shutil.which("chromium") or shutil.which("chromium-browser")
        browser = playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu"])
        for title, username in (("The whole city", "admin"), ("One crew's beats", "supervisor")):
            timings = []
            for _run in range(5):
                context = browser.new_context(viewport={"width": 390, "height": 800}, device_scale_factor=2)
                context.add_cookies([{"name": "sessionid", "value": sessions[username], "url": url}])
                page = context.new_page()
                tools = context.new_cdp_session(page)
                tools.send("Emulation.setCPUThrottlingRate", {"rate": 4})
                tools.send("Performance.enable", {"timeDomain": "threadTicks"})
                page.goto(f"{url}/streets/", wait_until="commit")
                page.wait_for_selector("#map[data-drawn]", timeout=120_000)
                drawn_ms = page.evaluate(
                    "new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))"
                )
                metrics = {each["name"]: each["value"] for each in tools.send("Performance.getMetrics")["metrics"]}
                timings.append((drawn_ms / 1000, metrics["TaskDuration"]))
                context.close()
            click.echo("| {} | {:.2f} | {:.2f} |".format(title, *np.median(timings, axis=0)))
    server.shutdown()


@click.command(help=__doc__)
@click.option("--keep", type=click.Path(path_type=Path), help="Build the site here, or use the one that is here.")
def main(keep: Path | None) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        for name in list(os.environ):
            if name.startswith("BROOMLINE_") or name in ("DATABASE_URL", "REDIS_URL", "EMAIL_URL"):
                del os.environ[name]  # never the site that the shell is set up for
        os.environ["BROOMLINE_DATA"] = str(keep or scratch)
        start_django()
        from django.utils import timezone

        from fleet.models import Site

        timezone.now = lambda: NOW
        prepare_site()
        if not Site.objects.exists():
            build()
        time_pages()
        time_drawing()
        time_live_rounds()


if __name__ == "__main__":
    main()
