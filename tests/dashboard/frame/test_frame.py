import re

import pytest
from playwright.sync_api import expect

from core.clock import DAY
from fleet import access, changes
from tests.factories import change, make_crew, make_login, make_worker
from timelines.models.alerts import Alert


@pytest.fixture
def crew(db):
    crew = make_crew("Ward 1")
    make_worker("001", crew, "Ömer Çelik")
    make_worker("002", make_crew("Ward 2"), "Ömer Kaya")
    return crew


def found(client, text):
    groups = client.get("/search/", {"find": text}).context["groups"]
    return {group["title"]: [one.title for one in group["found"]] for group in groups}


def test_a_search_finds_only_what_the_login_may_open(client, crew):
    client.force_login(make_login("admin", admin=True))
    assert set(found(client, "ömer")["Workers"]) == {"Ömer Çelik", "Ömer Kaya"}
    assert found(client, "WATCH-002") == {"Watches": ["watch-002"]}
    assert found(client, "002") == {"Workers": ["Ömer Kaya"], "Watches": ["watch-002"]}
    client.force_login(make_login("boss", supervises=[crew]))
    assert found(client, "ömer") == {"Workers": ["Ömer Çelik"]}
    assert found(client, "wa") == {"Crews": ["Ward 1"], "Watches": ["watch-001"]}
    for path in re.findall(r'href="([^"]+)"', client.get("/search/?find=1&brief").text):
        assert client.get(path).status_code == 200
    inspector = make_login("inspector")
    crew.site.inspectors.add(inspector)
    client.force_login(inspector)
    assert found(client, "1") == {}
    assert client.get("/").url == "/streets/"


def test_a_watch_is_found_by_its_wearers_supervisor_of_today_and_not_of_next_week(client, crew):
    next_crew = make_crew("Ward 2")
    change(changes.move, crew.memberships.get().worker, next_crew, crew.site.today() + 7 * DAY)
    client.force_login(make_login("now", supervises=[crew]))
    assert found(client, "watch") == {"Watches": ["watch-001"]}
    client.force_login(make_login("next", supervises=[next_crew]))
    assert found(client, "watch") == {"Watches": ["watch-002"]}


def test_the_navigation_counts_a_supervisors_own_unanswered_alerts(client, crew):
    for membership in [*crew.memberships.all(), *make_crew("Ward 2").memberships.all()]:
        for kind in ("silent", "low_battery"):
            Alert.objects.create(worker=membership.worker, crew=membership.crew, kind=kind)
    Alert.objects.filter(kind="silent").acknowledge("boss")
    client.force_login(make_login("boss", supervises=[crew]))
    links = client.get("/more/").context["navigation"].main
    assert [(link.path, link.waiting) for link in links] == [("/", 0), ("/alerts/", 1), ("/reports/", 0)]


def test_each_login_gets_its_own_count_from_the_prepared_query_and_follows_a_change_of_role(client, crew):
    other_crew = make_crew("Ward 2")
    for members_crew, kinds in [(crew, ["silent"]), (other_crew, ["silent", "low_battery"])]:
        for kind in kinds:
            Alert.objects.create(worker=members_crew.memberships.get().worker, crew=members_crew, kind=kind)

    def waiting_for(user):
        client.force_login(user)
        return {link.path: link.waiting for link in client.get("/more/").context["navigation"].main}["/alerts/"]

    boss = make_login("boss", supervises=[crew])
    assert waiting_for(boss) == 1
    assert waiting_for(make_login("neighbour", supervises=[other_crew])) == 2
    access.set_roles(boss, admin=True)
    assert waiting_for(boss) == 3
    access.set_roles(boss, admin=False, crews=[other_crew])
    assert waiting_for(boss) == 2


@pytest.mark.usefixtures("active_model")  # without one, a notice takes the room of a row
def test_a_phone_shows_eight_workers_says_when_it_is_offline_and_keeps_nothing(live_server, visit, crew):
    crews = [crew, make_crew("Ward 3, Chhatrapati Shivaji Market"), make_crew("朝阳区建国门外大街第三清扫班组")]
    for number in range(3, 10):
        make_worker(f"00{number}", crews[number % 3], "Anita Venkataraman")
    boss = make_login("boss", supervises=crews)
    visitor = visit(live_server, "boss")
    page = visitor.page
    page.set_viewport_size({"width": 360, "height": 740})
    eighth = page.locator(".roll li").nth(7).bounding_box()
    assert eighth["y"] + eighth["height"] <= page.locator("#destinations").bounding_box()["y"]
    visitor.check_page()
    page.get_by_role("searchbox").fill("çel")
    page.locator(".finder").get_by_role("link", name="Ömer Çelik").click()
    expect(page.locator("h1")).to_have_text("Ömer Çelik")

    manifest = page.request.get(page.locator("[rel=manifest]").get_attribute("href")).json()
    assert all(page.request.get(icon["src"]).ok for icon in manifest["icons"])
    page.evaluate("navigator.serviceWorker.ready")
    page.context.set_offline(True)
    page.goto("/")
    expect(page.locator("h1")).to_have_text("No connection")
    expect(page.get_by_role("button", name="Try again")).to_be_visible()
    page.context.set_offline(False)
    expect(page.locator(".roll")).to_be_visible(timeout=30_000)  # it tries again by itself
    visitor.problems[:] = [problem for problem in visitor.problems if "DISCONNECTED" not in problem]

    page.evaluate(f"localStorage['labels {boss.pk} /labels/001/'] = '[]'; sessionStorage.walk = '001'")
    page.get_by_role("button", name="Log out").click()
    page.get_by_role("button", name="Log in").wait_for()
    assert page.evaluate("async () => [localStorage.length, sessionStorage.length, await caches.keys()]") == [0, 0, []]


def test_the_offline_page_follows_a_switch_of_language_without_a_new_worker(live_server, visit):
    """Chromium can hang a page that is loading while one worker replaces another."""
    make_login("admin", admin=True)
    visitor = visit(live_server, "admin")
    page = visitor.page
    address = page.evaluate("async () => (await navigator.serviceWorker.ready).active.scriptURL")
    in_english = page.request.get(address).text()
    page.get_by_role("button", name="中文").click()
    expect(page.locator("html")).to_have_attribute("lang", "zh-hans")
    page.wait_for_load_state()
    assert page.request.get(address).text() == in_english
    workers = """async () => {
        const { installing, waiting, active } = await (await navigator.serviceWorker.ready).update();
        return [installing, waiting, active.scriptURL];
    }"""
    assert page.evaluate(workers) == [None, None, address]

    page.context.set_offline(True)
    page.goto("/")
    expect(page.get_by_role("button")).to_have_text("重试")
    expect(page).to_have_title("无法连接 · Broomline")
    visitor.problems[:] = [problem for problem in visitor.problems if "DISCONNECTED" not in problem]
