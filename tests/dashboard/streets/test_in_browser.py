"""The map of streets, in Chromium."""

from django.utils import timezone
from playwright.sync_api import expect

from fleet.models import Worker
from tests.dashboard.streets.test_journey import on_screen
from tests.factories import at, make_worker
from tests.streets.town import do, settle

MAP_DATA = "JSON.parse(document.getElementById('map-data').textContent)"


def test_no_workers_label_covers_another_and_a_tap_shows_a_hidden_one(live_server, visit, town, monkeypatch):
    neighbour = make_worker("002", town.crew, "Eino Korhonen")
    do(town.worker, at(6), (0, 0), ("daily", 600, 0, 0))
    do(neighbour, at(6), (400, 0), ("daily", 600, 400, 0))
    settle()
    monkeypatch.setattr(timezone, "now", lambda: at(6, 11))
    page = visit(live_server, "admin", width=390).page
    page.goto("/streets/")
    shown = page.locator(".leaflet-tooltip:visible")
    expect(shown).to_contain_text(["Aino"])
    expect(shown).to_have_count(1)

    places = {worker["name"]: worker["place"] for worker in page.evaluate(MAP_DATA)["workers"]}
    page.mouse.click(*on_screen(page, "map", *places["Eino Korhonen"]))
    expect(shown).to_contain_text(["Eino"])
    expect(shown).to_have_count(1)

    page.locator("#map").evaluate("(map, place) => void map.leaflet.setView(place, 17)", places["Eino Korhonen"])
    expect(shown).to_have_count(2)


def test_a_narrow_phone_shows_the_scale_and_when_a_long_name_was_last_seen(live_server, visit, town, monkeypatch):
    Worker.objects.update(name="Maria-Magdalena de los Santos Fernández García")
    do(town.worker, at(6), (0, 0), ("daily", 600, 0, 0))
    settle()
    monkeypatch.setattr(timezone, "now", lambda: at(6, 21))
    page = visit(live_server, "admin", width=340).page
    page.goto("/streets/")
    assert page.locator(".facts dd").bounding_box()["width"] > 80
    scale = page.locator(".leaflet-control-scale").bounding_box()
    assert scale["y"] + scale["height"] < page.locator("#map").bounding_box()["y"] + 50  # far from the credit

    page.locator("#map").evaluate(
        f"map => void map.leaflet.setView({MAP_DATA}.workers[0].place, 17, {{animate: false}})"
    )
    label = page.locator(".leaflet-tooltip").bounding_box()
    frame = page.locator("#map").bounding_box()
    assert frame["x"] <= label["x"] <= frame["x"] + frame["width"] - label["width"]


def test_a_label_has_the_staff_number_of_a_namesake_only(live_server, visit, town, monkeypatch):
    make_worker("002", town.crew, "Li Na")
    do(make_worker("003", town.crew, "Li Na"), at(6), (400, 0), ("daily", 600, 400, 0))
    do(town.worker, at(6), (0, 0), ("daily", 600, 0, 0))
    settle()
    monkeypatch.setattr(timezone, "now", lambda: at(6, 11))
    page = visit(live_server, "admin").page
    page.goto("/streets/")
    expect(page.locator(".leaflet-tooltip")).to_contain_text([f"{town.worker.name} ·", "Li Na 003 ·"])
