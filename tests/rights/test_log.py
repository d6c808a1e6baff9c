from datetime import date
from unittest.mock import patch

import pytest
from django.apps import apps

from fleet.models import AuditEntry, Membership
from rights import log
from tests.factories import MONDAY, at, make_crew, make_login, make_roster, make_worker

pytestmark = pytest.mark.django_db


def test_an_entry_can_be_neither_changed_nor_deleted():
    worker, user = make_worker(), make_login("supervisor")
    AuditEntry.record(user, "view", "/", worker=worker)
    entry, entries = AuditEntry.objects.get(), AuditEntry.objects.all()
    worker.delete()
    user.delete()
    assert list(entries.values_list("note__username", "note__detail")) == [("supervisor", "/")]
    assert not apps.is_installed("django.contrib.admin")
    for change in (entry.delete, entries.delete, lambda: entries.update(action="export"), entry.save):
        with pytest.raises(PermissionError):
            change()


def test_a_crews_entries_are_a_workers_only_while_they_were_in_it():
    worker, market, harbour = make_worker(), make_crew(), make_crew("Harbour")
    own, viewer = make_login("worker", worker=worker), make_login("viewer")
    Membership.objects.update(last_day=date(2026, 6, 1), changed_at=at(12))
    Membership.objects.create(worker=worker, crew=harbour, first_day=date(2026, 6, 2))
    for hour in (23, 24):
        with patch("django.utils.timezone.now", return_value=at(hour)):
            for crew in (market, harbour):
                AuditEntry.record(viewer, "view", f"{crew} at {hour}", crews=[crew.pk])
    AuditEntry.record(None, "export", "theirs", worker=worker)
    AuditEntry.record(own, "view", "by themselves", worker=worker)
    AuditEntry.record(viewer, "view", "a colleague", worker=make_worker("002", harbour), crews=[harbour.pk])
    assert [entry.note.detail for entry in log.read_all(log.by_others(worker))] == [
        "theirs",
        "Harbour at 24",
        "Market at 23",
    ]


def looked(viewer, crew, moment, detail, days=None):
    with patch("django.utils.timezone.now", return_value=moment):
        AuditEntry.record(viewer, "view", detail, crews=[crew.pk], days=days)


@pytest.mark.parametrize("moved_on", [2, 4])
def test_a_move_hides_no_look_that_showed_the_worker_and_adds_none_that_did_not(moved_on):
    """The move counts from 2 June, and is entered at noon on that day or later."""
    worker = make_worker()
    market = make_crew()
    harbour = make_crew("Harbour")
    viewer = make_login("viewer")
    first, second = date(2026, 6, 1), date(2026, 6, 2)
    day = date(2026, 6, moved_on)
    looked(viewer, market, at(8, day=day), "the fleet, before the move")
    looked(viewer, market, at(9, day=day), "2 June, before the move", (second, second))
    with patch("django.utils.timezone.now", return_value=at(12, day=day)):
        former = Membership.objects.get()
        former.last_day = first
        former.save()
        Membership.objects.create(worker=worker, crew=harbour, first_day=second)
        AuditEntry.record(viewer, "move", "the move", worker=worker)
    looked(viewer, market, at(13, day=day), "the fleet, afterwards")
    looked(viewer, market, at(14, day=day), "2 June, afterwards", (second, second))
    looked(viewer, harbour, at(15, day=day), "the new crew's 1 June", (first, first))
    looked(viewer, market, at(900, day=day), "1 June, weeks later", (first, first))
    assert [entry.note.detail for entry in log.read_all(log.by_others(worker))] == [
        "1 June, weeks later",
        "the move",
        "2 June, before the move",
        "the fleet, before the move",
    ]


def test_a_look_during_the_last_night_shift_in_a_crew_is_the_workers():
    worker, viewer = make_worker(), make_login("viewer")
    make_roster(make_crew(), ("22:00", "06:00"))
    Membership.objects.update(last_day=MONDAY, changed_at=at(12))
    for hour in 29, 31:
        looked(viewer, make_crew(), at(hour), f"at {hour}")
    assert [entry.note.detail for entry in log.read_all(log.about(worker))] == ["at 29"]


def test_any_number_of_sources_make_one_filter():
    for crew_id in 1, 1100, 2000:
        AuditEntry.record(None, "view", "/", crews=[crew_id])
    sources = [AuditEntry.objects.filter(crew=crew_id) for crew_id in range(1, 1101)]
    assert {entry.crew_id for entry in AuditEntry.objects.filter(log.as_filter(sources))} == {1, 1100}


def test_pages_skip_and_repeat_nothing_when_entries_share_a_moment():
    crews = [make_crew(name).pk for name in "ABC"]
    with patch("django.utils.timezone.now", return_value=at(6)):
        for number in range(5):
            AuditEntry.record(None, "view", str(number), crews=crews)
    first = log.page_after([log.everything()], size=3)
    second = log.page_after([log.everything()], first[-1], size=3)
    assert [entry.note.detail for entry in first + second] == list("43210")
