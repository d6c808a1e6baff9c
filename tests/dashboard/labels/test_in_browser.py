import pytest
from django.contrib.sessions.models import Session
from django.utils import timezone
from playwright.sync_api import expect

from core.clock import to_second
from registry.activities import DEFAULTS, activities_named
from tests.factories import at, make_crew, make_login, make_roster, make_worker, record, work_off
from tests.sites import eventually
from timelines.models import Shift
from training.models import Label, Person


@pytest.fixture
def worker(transactional_db):
    activities_named(DEFAULTS)
    make_login("supervisor", supervises=[make_crew()])
    return make_worker()


def labels(since):
    rows = Label.objects.order_by("start")
    return [(to_second(row.start) - since, to_second(row.end) - since, row.activity.name) for row in rows]


def test_dragging_and_a_key_make_a_label_and_undo_brings_back_what_it_covered(worker, live_server, visit):
    make_roster(worker, ("06:00", "06:04"))
    record(worker.watch, at(6), ("walk", 120), ("sweep", 120))
    work_off()
    visitor, six = visit(live_server, "supervisor"), to_second(at(6))
    page = visitor.page
    page.goto(f"/labels/shifts/{Shift.objects.earliest('start').pk}/")
    box = page.locator("#signal[data-loaded]").bounding_box()

    def drag(start, end):
        for second, button in ((start, page.mouse.down), (end, page.mouse.up)):
            page.mouse.move(box["x"] + 52 + (box["width"] - 52) * second / 240, box["y"] + 150)
            button()

    drag(10, 200)
    page.keyboard.press("5")
    drag(230, 120)
    page.get_by_role("button", name="Sweeping, small broom").click()
    eventually(lambda: labels(six) == [(10, 120, "walk"), (120, 230, "sweep")], 30)
    page.keyboard.press("Control+z")
    eventually(lambda: labels(six) == [(10, 120, "walk"), (120, 200, "walk")], 30)

    for key in ["+", "[", "ArrowRight", "]", "Delete"]:  # with no mouse
        page.keyboard.press(key)
    eventually(lambda: labels(six) == [(10, 120, "walk"), (126, 200, "walk")], 30)
    expect(page.locator("#labels tbody tr")).to_have_count(2)
    visitor.check_page()


def test_taps_become_labels_through_a_dead_spot_and_a_wrong_phone_clock(worker, live_server, visit):
    visitor = visit(live_server, "supervisor", width=375)
    page = visitor.page
    page.clock.install(time=at(6))
    page.goto("/labels/workers/001/walk/")
    page.context.set_offline(True)
    for name in ["Walking", "Running", "Undo", "Cleaning", "Stop"]:
        page.get_by_role("button", name=name).click()
        page.clock.fast_forward(20_000)
    expect(page.locator("#saving")).to_contain_text("Not sent yet")
    visitor.check_page()
    page.context.set_offline(False)
    expect(page.locator("#saving")).to_have_text("Saved", timeout=30_000)
    forgive(visitor, "INTERNET_DISCONNECTED")
    walking, cleaning = labels(to_second(timezone.now()))
    assert (walking[2], cleaning[2], walking[1]) == ("walk", "clean", cleaning[0])
    assert -60 < walking[0] <= 1
    assert walking[1] - walking[0] >= 60
    assert 20 <= cleaning[1] - cleaning[0] < 40


def forgive(visitor, *errors):
    visitor.problems[:] = [problem for problem in visitor.problems if not any(error in problem for error in errors)]


def test_a_walk_outlasts_a_reload_and_an_ended_login_and_no_button_ever_moves(worker, live_server, visit):
    visitor = visit(live_server, "supervisor", width=360)
    page = visitor.page
    page.goto("/labels/workers/001/walk/")
    stop = page.get_by_role("button", name="Stop")
    place = stop.bounding_box()
    broom = page.get_by_role("button", name="Sweeping, small broom")
    broom.click()
    expect(page.locator("#now")).not_to_contain_text("00:00")
    page.reload()
    expect(broom).to_have_attribute("aria-pressed", "true")
    expect(page.locator("#saving")).to_have_text("Saved", timeout=30_000)
    assert stop.bounding_box() == place

    Session.objects.all().delete()
    page.get_by_role("button", name="Walking").click()
    expect(page.locator("#now")).not_to_contain_text("00:00")
    stop.click()
    expect(page.locator("#saving")).to_have_text("Not sent: log in again", timeout=30_000)
    assert stop.bounding_box() == place
    assert "walk" not in [name for *_, name in labels(0)]

    visitor.log_in("supervisor")  # which leads to the fleet, not back to this worker
    sweeping, walking = eventually(lambda: len(labels(0)) == 2 and labels(0), 30)
    assert (sweeping[2], walking[2], sweeping[1]) == ("sweep", "walk", walking[0])
    forgive(visitor, "403", "401")


def test_coming_back_from_another_page_ends_the_activity_and_says_so(worker, live_server, visit):
    page = visit(live_server, "supervisor", width=360).page
    page.goto("/labels/workers/001/walk/")
    page.get_by_role("button", name="Walking").click()
    page.get_by_role("link", name="See what to label next").click()
    page.go_back()
    expect(page.locator("#lapsed")).to_be_visible()
    expect(page.get_by_role("button", name="Stop")).to_be_disabled()


def test_long_names_from_a_file_fit_on_a_phone(worker, live_server, visit):
    name = "linework_participant_0007_left_wrist_2026_06_01"
    Person.objects.create(name=name, held_out=True, missing_s=60, unknown_words={name: 5})
    make_login("admin", admin=True)
    visitor = visit(live_server, "admin", width=360)
    visitor.page.goto("/labels/data/")
    visitor.check_page()
    assert visitor.page.locator(".scroll").last.evaluate("box => box.scrollWidth <= box.clientWidth")
    visitor.page.get_by_role("link", name="Say what they are").click()
    visitor.page.get_by_label(name).wait_for()
    visitor.check_page()
