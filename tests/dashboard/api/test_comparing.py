"""`changed_since` for changes that set no stamp."""

from datetime import timedelta

import pytest
from django.utils import timezone

from core import outbox
from core.clock import DAY
from core.models import Channel, Loss, Message
from core.outbox import Recipient
from dashboard.models import Sighting
from fleet import changes
from fleet.models import ApiToken, Crew, Site
from fleet.models.logins import Scope, ServiceToken
from registry.activities import activities_named
from rights import erasure
from tests.dashboard.api.conftest import Api
from tests.factories import MONDAY, at, change, make_crew, make_login, make_roster, make_worker, record
from tests.streets.town import ROUND, do, settle
from training.models import Person


@pytest.fixture(autouse=True)
def no_row_comes_twice(monkeypatch):
    monkeypatch.setattr("dashboard.api.lists.LONGEST_TRANSACTION", timedelta())


def test_a_small_list_gives_only_what_changed(api):
    logins = [make_login(name) for name in ("ann", "bo", "cy")]
    copy = api.copy("logins")
    assert [copy.catch_up(), copy.catch_up()] == [3, 0]
    logins[0].crews.add(make_crew())
    logins[1].delete()
    assert [copy.catch_up(), copy.catch_up()] == [1, 0]


def test_a_rewrite_is_heard_of_however_late_it_is_summarised(api):
    worker = make_worker()
    make_roster(make_crew(), ("06:00", "07:00"), last_day=MONDAY)
    do(worker, at(6), *ROUND)
    worker.labels.create(start=at(6), end=at(6, 5), activity=activities_named(["clean"])[0])
    settle()
    elsewhere = Crew.objects.create(site=Site.objects.create(name="Elsewhere", time_zone="UTC"), name="Quay")
    copies = [api.copy("corrections"), api.copy("labels")]

    def counts():
        for copy in copies:
            copy.catch_up()
        return [len(copy.rows) for copy in copies]

    change(changes.move, worker, elsewhere, MONDAY)
    settle()
    assert counts() == [0, 0]
    change(changes.undo, changes.recent_rewrites()[0])
    counts()  # from here on, the rewrite itself lies before `as_of`
    settle()
    assert counts() == [3, 1]


def test_a_copy_of_watch_states_hears_of_a_new_serial(api):
    watch = make_worker().watch
    copy = api.copy("watch-states")
    copy.catch_up()
    change(changes.edit_device, watch, serial="mistyped no more")
    assert [copy.catch_up(), copy.catch_up()] == [1, 0]


def test_a_copy_follows_a_change_of_roles(db):
    make_worker("1")
    make_worker("2", make_crew("Station"))
    supervisor = make_login("supervisor", supervises=[make_crew()])
    api = Api(ApiToken.issue(supervisor))
    copies = [api.copy("workers"), api.copy("watches")]
    for crew in make_crew(), make_crew("Station"):
        supervisor.crews.set([crew])
        assert [copy.catch_up() for copy in copies] == [1, 1]


def test_a_new_token_carries_on_from_the_old_ones_moment(api):
    kept = make_login("kept")
    gone = make_login("gone")
    copy = api.copy("logins")
    copy.catch_up()
    gone.delete()
    copy.api = Api(ServiceToken.issue("Next", Scope.values, Site.objects.all(), timezone.now() + DAY))
    copy.catch_up()
    assert list(copy.rows) == [kept.pk]


def test_a_copy_hears_what_became_of_each_message(api):
    outbox.send("disk", [Recipient(Channel.Transport.EMAIL, "it@example.org", "en")])
    copy = api.copy("messages")
    outcomes = []
    for step in {}, {"error": "No answer"}, {"due": None, "error": "", "sent": timezone.now()}:
        Message.objects.update(**step)
        assert [copy.catch_up(), copy.catch_up()] == [1, 0]
        outcomes += [row["outcome"] for row in copy.rows.values()]
    assert outcomes == ["waiting", "retrying", "sent"]


def test_an_erasure_leaves_no_digest_of_the_worker_and_reaches_every_copy(api):
    worker = make_worker()
    make_login("foreman", supervises=[make_crew()], worker=worker)
    Person.objects.create(worker=worker)
    admin = make_login("admin", admin=True)
    copies = [api.copy(name) for name in ("logins", "training/people", "workers")]
    assert [copy.catch_up() for copy in copies] == [2, 1, 1]
    erasure.request(admin, erasure.plan(worker))
    erasure.carry_out()
    assert set(Sighting.objects.values_list("digest", flat=True)) == {0}
    for copy in copies:
        copy.catch_up()
    assert [list(copy.rows) for copy in copies] == [[admin.pk], [], []]
    assert api.get("erasures")["results"][0]["finished"]


def test_lost_files_come_and_go(api):
    losses = [Loss.objects.create(name=f"samples/{name}", problem=Loss.Fault.MISSING) for name in "abcde"]
    copy = api.copy("system/lost-files")
    assert [copy.catch_up(), copy.catch_up()] == [5, 0]
    losses[0].delete()
    Loss.objects.filter(pk=losses[1].pk).update(problem=Loss.Fault.DAMAGED)
    assert [copy.catch_up(), copy.catch_up()] == [1, 0]
    assert len(copy.rows) == 4


def test_unassigned_samples_grow_and_go(api):
    worker = make_worker()
    watch = worker.watch
    worker.assignments.all().delete()
    record(watch, at(6), ("walk", 5))
    copy = api.copy("unassigned-samples")
    assert [copy.catch_up(), copy.catch_up()] == [1, 0]
    record(watch, at(7), ("walk", 5))
    assert [copy.catch_up(), copy.catch_up()] == [1, 0]
    worker.assignments.create(device=watch, start=at(5))
    copy.catch_up()
    assert copy.rows == {}


def test_a_workers_shifts_come_when_their_totals_change(api):
    worker = make_worker()
    make_roster(make_crew(), ("06:00", "07:00"), last_day=MONDAY + DAY)
    do(worker, at(6), *ROUND)
    record(worker.watch, at(6) + DAY, ("walk", 5))
    settle()
    path = f"workers/{worker.staff_number}/shifts"
    first = api.get(path, changed_since="1970-01-01T00:00:00Z")
    both_days = api.get(path, **{"from": MONDAY, "to": MONDAY + DAY})["results"]
    assert first["results"] == both_days
    assert len(both_days) == 2
    assert api.get(path, changed_since=first["as_of"])["results"] == []

    record(worker.watch, at(6, 30) + DAY, ("walk", 5))
    settle()
    later = api.get(path, changed_since=first["as_of"])
    assert [shift["id"] for shift in later["results"]] == [both_days[1]["id"]]
    worker.days.filter(date=MONDAY).delete()
    assert api.get(path, changed_since=later["as_of"])["deleted"] == [both_days[0]["id"]]
    assert api.ask("get", path, changed_since=later["as_of"], to=MONDAY).status_code == 400


def test_an_erasure_forgets_who_read_the_workers_shifts_and_leaves_the_copies_of_others(api):
    erased = make_worker("1")
    staying = make_worker("2")
    make_roster(make_crew(), ("06:00", "07:00"), last_day=MONDAY)
    for worker in erased, staying:
        record(worker.watch, at(6), ("walk", 5))
    settle()
    api.get("workers/1/shifts", changed_since="1970-01-01T00:00:00Z")
    first = api.get("workers/2/shifts", changed_since="1970-01-01T00:00:00Z")
    erasure.request(make_login("admin", admin=True), erasure.plan(erased))
    erasure.carry_out()
    [shift] = first["results"]
    assert list(Sighting.objects.values_list("row_id", flat=True)) == [shift["id"]]
    assert api.get("workers/2/shifts", changed_since=first["as_of"])["results"] == []
