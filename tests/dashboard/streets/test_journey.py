"""In Chromium: import Helsinki, make a beat, replay a round, look a street up, and issue the month's report."""

import csv
import os
import re
from datetime import datetime
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import expect

from core.clock import DAY, from_second, to_second
from core.jobs import work_through
from streets import importing
from streets.models import BeatTerms, StreetMap
from tests.conftest import needed
from tests.factories import at, make_crew, make_login, make_roster, make_worker, record
from tests.streets.town import settle
from timelines.models import Shift
from uploads import positions

ROUND = "06-every-5s"
REPLAYED_S = 3590  # its last spell has rough fixes, and takes until then to get clear of their error


@pytest.fixture
def helsinki():
    return Path(needed(os.environ.get("BROOMLINE_STREETS"), "BROOMLINE_STREETS names no folder of towns"), "helsinki")


def replay(client, worker, folder, start):
    """Send the beginning of a round as the watch would have, at another time. Gives the fixes."""

    def rows(kind):
        return list(csv.DictReader((folder / "rounds" / f"{ROUND}.{kind}.csv").read_text().splitlines()))

    bouts = rows("bouts")

    def second(text):
        return to_second(datetime.fromisoformat(text)) - to_second(datetime.fromisoformat(bouts[0]["start"]))

    script = [
        (bout["activity"], second(bout["end"]) - second(bout["start"]))
        for bout in bouts
        if second(bout["start"]) < REPLAYED_S
    ]
    record(worker.watch, start, *script)
    fixes = [
        {
            "time": from_second(to_second(start) + second(row["time"])),
            "lat": float(row["lat"]),
            "lon": float(row["lon"]),
        }
        for row in rows("positions")
        if second(row["time"]) < REPLAYED_S
    ]
    headers = {"Authorization": f"Bearer {worker.watch.issue_key()}"}
    assert (
        client.post("/api/v1/positions/", {"positions": fixes}, "application/json", headers=headers).status_code < 300
    )
    settle()
    return fixes


def on_screen(page, map_id, lat, lon):
    script = """(map, place) => {
        map.scrollIntoView({ block: "center" });
        const { x, y } = map.leaflet.latLngToContainerPoint(place), box = map.getBoundingClientRect();
        return [box.left + x, box.top + y];
    }"""
    return page.locator(f"#{map_id}[data-drawn]").evaluate(script, [lat, lon])


def test_from_an_extract_to_an_issued_report(live_server, visit, client, active_model, helsinki):
    positions.set_collected(True)
    crew = make_crew()
    worker = make_worker(crew=crew, name="Aino Virtanen")
    make_login("admin", admin=True)
    make_login("aino", worker=worker)
    day = crew.site.today().replace(day=1) - 3 * DAY
    make_roster(crew, ("06:00", "07:00"), first_day=day, last_day=day)
    admin = visit(live_server, "admin")
    page = admin.page

    page.get_by_role("link", name="Streets", exact=True).click()
    page.get_by_role("link", name="Import streets").click()
    page.get_by_label("Street file").set_input_files(helsinki / "map.osm.pbf")
    page.get_by_role("button", name="Preview").click()
    page.get_by_text("Reading map.osm.pbf").wait_for()
    work_through(StreetMap.objects.all(), importing.read)
    page.locator("#map[data-drawn]").wait_for()
    expect(page.locator("main")).to_contain_text("OpenStreetMap contributors")
    page.get_by_role("button", name="Use these streets").click()

    page.get_by_role("link", name="New beat").click()
    fixes = replay(client, worker, helsinki, at(6, day=day))
    south, west = np.min([(fix["lat"], fix["lon"]) for fix in fixes], axis=0) - 3e-4
    north, east = np.max([(fix["lat"], fix["lon"]) for fix in fixes], axis=0) + 3e-4
    page.get_by_label("Draw round to add").check()
    corners = [
        on_screen(page, "map", *corner) for corner in ((south, west), (south, east), (north, east), (north, west))
    ]
    page.mouse.move(*corners[0])
    page.mouse.down()
    for corner in corners[1:]:
        page.mouse.move(*corner)
    page.mouse.up()
    drawn = page.locator("[name=segments]").input_value().split(",")
    town = StreetMap.objects.get().town
    elsewhere = max(set(range(len(town))) - set(map(int, drawn)), key=town.length_m.__getitem__)
    page.get_by_label("Click streets").check()
    page.mouse.click(*on_screen(page, "map", *town.plane.to_degrees(town.middles[elsewhere])[::-1]))
    page.get_by_label("Name", exact=True).fill("Centre")
    page.get_by_label("Crew", exact=True).select_option(label="Market")
    page.get_by_label("From", exact=True).fill(str(day))
    admin.check_page()
    page.get_by_role("button", name="Save").click()
    page.get_by_text("1 beat is saved.").wait_for()
    assert BeatTerms.objects.get().segments.tolist() == sorted([*map(int, drawn), elsewhere])
    settle()

    page.goto(f"/streets/?date={day}")
    swept = [
        one
        for one in page.request.get(f"/api/v1/streets/day.geojson?date={day}").json()["features"]
        if one["properties"]["state"] == "swept"
    ]
    assert 280 < sum(one["properties"]["length_m"] for one in swept) < 450
    longest = max((one for one in swept if one["properties"]["street"]), key=lambda one: one["properties"]["length_m"])
    page.mouse.click(*on_screen(page, "map", *np.mean(longest["geometry"]["coordinates"][:2], axis=0)[::-1]))
    page.get_by_role("link", name=longest["properties"]["street"]).click()
    page.get_by_role("link", name="Answer a complaint").click()
    expect(page.locator("main")).to_contain_text(
        re.compile(r"street was swept\..*06:\d\d–06:\d\d\s+>?\d+% sure", re.DOTALL)
    )
    expect(page.locator("main")).not_to_contain_text("Aino")

    page.goto("/streets/report/")
    page.get_by_role("link", name="Last month").click()
    page.get_by_role("button", name="Issue revision 1").click()
    expect(page.locator("main")).to_contain_text("It will not change.")
    page.locator("#map[data-drawn]").wait_for()
    page.set_viewport_size({"width": 390, "height": 800})
    admin.check_page()

    # The worker sees the track too, and it is linked with the timeline both ways.
    own = visit(live_server, "aino", width=390).page
    own.goto(Shift.objects.get(start=at(6, day=day)).get_absolute_url())
    expect(own.locator("main")).to_contain_text(re.compile(r"[234]\d\d m of street swept"))
    own.locator(".bouts .xtick").first.wait_for()
    own.mouse.click(*on_screen(own, "track", fixes[0]["lat"], fixes[0]["lon"]))
    expect(own.locator(".readout")).to_contain_text("06:00")
    expect(own.locator("#track")).to_have_attribute("data-highlighted", re.compile(r"[1-9]"))
