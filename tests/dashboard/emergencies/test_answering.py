from datetime import timedelta

import pytest
from django.utils import timezone

from core.models import Channel, Message
from core.storage import DurableStorage
from fleet import changes
from fleet.models import Worker
from tests.core.test_transports import KEYS
from tests.factories import change, deliver_due, make_crew, make_login, make_worker, record
from tests.receivers import receiver
from timelines.models.alerts import Alert
from timelines.models.emergencies import EscalationStep
from uploads import events
from uploads.fixes import Place


def call_for_help(worker):
    events.store(worker.watch.pk, events.Reported("sos", timezone.now(), Place(60.16952, 24.93545, 12)))
    return Alert.objects.latest("pk")


def test_a_supervisor_on_any_page_hears_takes_and_closes_a_call_and_the_worker_reads_it(live_server, visit):
    worker = make_worker(name="Ana <b>Lee")
    make_login("boss", supervises=[make_crew()]), make_login("001", worker=worker)
    Worker.objects.update(phone="+44 20 7946 0123")
    record(worker.watch, timezone.now() - timedelta(minutes=4), ("sweep", 90), ("table", 120))
    visitor = visit(live_server, "boss", width=375)
    page = visitor.page
    page.clock.install()
    page.add_init_script(
        "window.tones = 0; OscillatorNode.prototype.start = OscillatorNode.prototype.stop = () => tones++"
    )
    page.goto("/reports/")
    page.get_by_role("heading", name="Reports").click()  # a browser lets a page sound once it was touched
    alert = call_for_help(worker)
    page.clock.run_for(11_000)
    banner = page.get_by_role("alert").get_by_role("link", name="Call for help: Ana <b>Lee (001)")
    banner.wait_for()
    while not page.evaluate("tones"):
        page.clock.run_for(3000)
    banner.click()
    assert page.get_by_role("link", name="Call +44").get_attribute("href") == "tel:+442079460123"
    for text in ("60.16952,24.93545", "The watch last moved at", "No message was sent"):
        page.get_by_text(text).wait_for()
    page.locator("#map[data-drawn] canvas").wait_for()  # though the site has no streets
    visitor.check_page()
    page.get_by_role("button", name="I will see to it").click()
    page.get_by_text("Taken by boss", exact=True).wait_for()
    page.get_by_label("Helped on the spot").check()
    page.get_by_label("Note").fill("Twisted <i>ankle")
    page.get_by_role("button", name="Close the emergency").click()
    page.get_by_text("The emergency is closed.").wait_for()
    assert not page.locator("#emergencies a").count()

    page.context.clear_cookies()
    page.clock.run_for(11_000)
    page.get_by_role("alert").get_by_text("Your login has ended").wait_for()
    while not page.evaluate("tones"):
        page.clock.run_for(3000)
    page.get_by_role("link", name="Log in again").click()
    page.get_by_label("Username").wait_for()
    page.get_by_role("alert").get_by_text("Your login has ended").wait_for()

    own = visit(live_server, "001", width=375)
    own.page.goto("/me/alerts/")
    own.page.get_by_text("Twisted <i>ankle").wait_for()
    own.page.goto(alert.get_absolute_url())
    own.page.get_by_text("60.16952,24.93545").wait_for()
    own.check_page()


def test_a_call_can_be_answered_while_the_file_storage_is_down(db, client, monkeypatch):
    def unreachable(*_):
        raise OSError("The storage does not answer.")

    worker = make_worker()
    record(worker.watch, timezone.now() - timedelta(minutes=2), ("sweep", 30))
    alert = call_for_help(worker)
    monkeypatch.setattr(DurableStorage, "open", unreachable)
    client.force_login(make_login("boss", supervises=[make_crew()]))
    page = client.get(alert.get_absolute_url()).text
    for text in ("60.16952,24.93545", "I will see to it", "cannot read its stored samples"):
        assert text in page


def test_of_two_who_take_it_at_once_the_second_is_told_who_has_it(db, client):
    alert = call_for_help(make_worker())
    for name in ("first", "second"):
        client.force_login(make_login(name, supervises=[make_crew()]))
        page = client.post(f"/emergencies/{alert.pk}/take/", follow=True).text
    assert "first has already taken this emergency" in page
    client.post(f"/emergencies/{alert.pk}/close/", {"outcome": "cause_gone"})
    assert Alert.objects.open().get().acknowledged_by == "first"


def test_the_movement_of_the_watchs_next_wearer_is_not_shown_as_the_callers(db, client):
    worker, now = make_worker(), timezone.now()
    alert = call_for_help(worker)
    change(changes.hand_over, worker.watch, make_worker("002"), now - timedelta(minutes=5))
    record(worker.watch, now - timedelta(minutes=4), ("sweep", 90))
    client.force_login(make_login("boss", supervises=[make_crew()]))
    assert "The watch last moved" not in client.get(alert.get_absolute_url()).text


def test_a_group_is_acknowledged_with_a_note_but_not_what_came_after_the_page_was_drawn(db, client):
    def silent(number, crew="Market"):
        return Alert.objects.create(worker=make_worker(number), crew=make_crew(crew), kind="silent")

    client.force_login(make_login("boss", supervises=[make_crew()]))
    seen, elsewhere, emergency = [silent("1"), silent("2")], silent("3", "Station"), call_for_help(make_worker("4"))
    newest = client.get("/alerts/").context["newest"]
    late = silent("5")
    client.post("/alerts/acknowledge/", {"group": f"{make_crew().pk}:silent", "newest": newest, "note": "Mast is down"})
    client.post("/alerts/acknowledge/", {"alert": [elsewhere.pk, emergency.pk]})
    assert client.post("/alerts/acknowledge/", {"alert": [late.pk, 10**19]}).status_code == 302
    assert set(Alert.objects.filter(note="Mast is down")) == set(seen)
    assert set(Alert.objects.unanswered()) == {elsewhere, emergency, late}
    assert list(client.get("/alerts/?severity=3").context["page"]) == [emergency]


def test_a_kind_is_acknowledged_in_all_crews_at_once_but_only_as_far_as_the_filter_shows(db, client):
    for number, crew in enumerate(["Market", "Station", "Harbour", "Harbour"]):
        Alert.objects.create(worker=make_worker(f"00{number}"), crew=make_crew(crew), kind="silent")
    client.force_login(make_login("admin", admin=True))
    page = client.get("/alerts/")
    assert "Acknowledge all 4" in page.text
    whole_kind = {"group": "silent", "newest": page.context["newest"]}
    for query, left in [(f"?crew={make_crew('Harbour').pk}", 2), ("", 0)]:
        client.post(f"/alerts/acknowledge/{query}", whole_kind)
        assert Alert.objects.unanswered().count() == left


def test_an_admin_sets_the_chain_and_is_told_while_it_reaches_nobody(db, client):
    site, admin = make_crew().site, make_login("admin", admin=True)
    client.force_login(admin)
    assert "could reach nobody" in client.get("/alerts/").text
    client.post("/channels/messenger/", {"user": admin.pk, "url": "json://127.0.0.1:9/hidden", "least_severity": 3})
    assert "could reach nobody" not in client.get("/alerts/").text
    steps = {"form-0-told": "supervisors", "form-0-wait_min": 0, "form-2-told": "managers"}
    client.post(f"/alerts/escalation/{site.pk}/", {"form-TOTAL_FORMS": 6, "form-INITIAL_FORMS": 2, **steps})
    assert list(EscalationStep.objects.values_list("who", "wait_min")) == [("supervisors", 0), ("managers", 3)]
    assert "could reach nobody" in client.get("/alerts/").text


def test_an_email_channel_without_an_address_leads_to_the_account(db, client, settings):
    settings.EMAIL_ENABLED = True
    admin = make_login("admin", admin=True)
    client.force_login(admin)
    link = '<a href="/account/">Your account</a>'
    admin.email = ""
    admin.save()
    assert link in client.get("/channels/").text
    admin.email = "admin@fleet.example"
    admin.save()
    page = client.get("/channels/").text
    assert (link in page, admin.email in page) == (False, True)


def test_a_webhooks_address_and_secret_are_never_shown_again_and_its_test_has_an_outcome(db, client):
    client.force_login(make_login("admin", admin=True))
    with receiver() as server:
        url = f"http://{server.host}/403"
        secret = client.post("/channels/webhook/", {"name": "City", "url": url, "least_severity": 1}).context["secret"]
        client.post(f"/channels/{Channel.objects.get().pk}/test/")
        deliver_due()
    pages = client.get("/channels/all/").text + client.get("/system/messages/").text
    assert "The receiver refused it (HTTP 403)" in pages
    assert (secret in pages, server.host in pages) == (False, False)
    refused = client.post("/channels/messenger/", {"url": "nonsense://top-secret"}).text
    assert ("Apprise cannot read" in refused, "top-secret" in refused) == (True, False)


def test_a_browsers_notifications_follow_who_turned_them_on_and_end_at_logout(db, client):
    subscription = {"endpoint": "https://fcm.googleapis.com/fcm/send/x", **KEYS}
    for name in ("first", "second"):
        client.force_login(make_login(name, supervises=[make_crew()]))
        client.post("/channels/push/", subscription)
    client.post("/channels/push/", subscription | {"endpoint": "https://example.org/x"})
    assert [channel.user.username for channel in Channel.objects.all()] == ["second"]
    client.post("/logout/")
    assert not Channel.objects.exists()
    assert not Message.objects.exists()


@pytest.mark.django_db(transaction=True)
def test_the_push_worker_shows_a_message_in_chromium(live_server, visit):
    """The subscription is a stand-in, since a browser gets a real one from its maker's service."""
    make_login("boss", supervises=[make_crew()])
    visitor = visit(live_server, "boss", width=375)
    page = visitor.page
    page.context.grant_permissions(["notifications"])
    subscription = {"endpoint": "https://fcm.googleapis.com/fcm/send/x", "keys": KEYS}
    page.add_init_script(f"PushManager.prototype.subscribe = async () => ({{ toJSON: () => ({subscription}) }})")
    page.add_init_script("PushManager.prototype.getSubscription = async () => null")
    page.goto("/channels/")
    page.get_by_role("button", name="Turn on notifications").click()
    page.get_by_text("This browser", exact=True).wait_for()
    visitor.check_page()
    [worker] = [each for each in page.context.service_workers if each.url.endswith("push-worker.js")]
    shown = worker.evaluate(
        """(data) => new Promise((resolve) => {
            registration.showNotification = (title, how) => resolve([title, how.data, how.requireInteraction]);
            dispatchEvent(Object.assign(new PushEvent("push", { data }), { waitUntil() {} }));
        })""",
        '{"title": "Call for help", "body": "Now", "link": "/alerts/", "urgent": true}',
    )
    assert shown == ["Call for help", "/alerts/", True]


def test_a_webhook_that_was_told_shows_on_that_emergencys_page_alone(db, client):
    client.force_login(make_login("boss", supervises=[make_crew()]))
    earlier = call_for_help(make_worker("001"))
    Channel.objects.create(transport="webhook", name="Control room")
    later = call_for_help(make_worker("002"))
    pages = [client.get(alert.get_absolute_url()).text for alert in (earlier, later)]
    assert ["Control room" in page for page in pages] == [False, True]
    assert ["No message was sent" in page for page in pages] == [True, False]
    [told] = client.get(f"/api/v1/emergencies/{later.pk}/").json()["told"]
    assert (told["transport"], told["login"], told["outcome"]) == ("webhook", None, "waiting")
