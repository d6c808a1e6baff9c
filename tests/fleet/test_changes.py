from datetime import timedelta

import pytest
from django.utils import timezone

from core import personal_data
from core.clock import DAY
from core.errors import Refusal
from fleet import changes
from fleet.models import Assignment, AuditEntry, Crew, Device, Membership, Rewrite, RewrittenRow, Roster, Worker
from fleet.plans import members_now, plan_days
from tests.factories import MONDAY, at, change, make_crew, make_login, make_roster, make_week, make_worker
from timelines.models import Day

pytestmark = pytest.mark.django_db


def holders(moment):
    return set(Assignment.objects.at(moment).values_list("worker__staff_number", "device__serial"))


def test_a_drafts_new_row_is_as_the_models_own_constructor_makes_it(db):
    worker = make_worker()
    values = {"worker": worker, "crew": make_crew("Harbour"), "first_day": MONDAY, "lent_by": None}
    rows = [changes.Change(None).new(Membership, **values), Membership(**values)]
    drafted, constructed = ({**vars(row), "_state": row._state.adding} for row in rows)
    assert drafted == constructed
    assert rows[0].worker is worker


def test_a_handover_ends_what_both_had_and_cannot_run_over_a_later_one():
    one, other = make_worker("1"), make_worker("2")
    change(changes.hand_over, one.watch, other, at(10))
    with pytest.raises(Refusal, match="Worker 2 has watch watch-1"):
        change(changes.hand_over, one.watch, one, at(8))
    assert holders(at(9)) == {("1", "watch-1"), ("2", "watch-2")}
    assert holders(at(10)) == {("2", "watch-1")}
    change(changes.hand_over, one.watch, None, at(10))
    assert holders(at(10)) == set()


@pytest.mark.parametrize(
    "change",
    [
        lambda w: change(changes.hand_over, w.watch, None, at(10)),
        lambda w: change(changes.move, w, make_crew("B"), MONDAY),
    ],
)
def test_earlier_days_are_not_summarised_again(change):
    worker = make_worker()
    for day in MONDAY - 3 * DAY, MONDAY:
        Day.objects.create(worker=worker, date=day, end=at(24, day=day), due=None)
    change(worker)
    assert list(Day.objects.filter(date__lte=MONDAY).pending().values_list("date", flat=True)) == [MONDAY]


def planned(plan, *arguments):
    preview = changes.Change(None)
    plan(preview, *arguments)
    return preview


def crews(worker, days=4):
    names = dict(Crew.objects.values_list("pk", "name"))
    return [names.get(plan.crew_id) for plan in plan_days(worker, MONDAY, MONDAY + (days - 1) * DAY)]


def test_a_backdated_handover_says_whose_time_it_rewrites_and_changes_nothing_until_applied():
    one, other = make_worker("1"), make_worker("2")
    preview = planned(changes.hand_over, one.watch, other, at(6))
    assert {(effect.subject, effect.text, effect.start, effect.past[0].first_day) for effect in preview.effects} == {
        (one, "Gives up watch-1", at(6), MONDAY),
        (other, "Has watch-1 in place of watch-2", at(6), MONDAY),
    }
    assert holders(at(7)) == {("1", "watch-1"), ("2", "watch-2")}
    assert not planned(changes.hand_over, one.watch, other).rewrites_past


def test_a_crews_roster_names_its_members_and_only_the_days_that_differ():
    early, late = make_worker("1"), make_worker("2", make_crew("Station"))
    change(changes.move, late, make_crew(), MONDAY + 2 * DAY)
    make_roster(make_crew(), ("06:00", "14:00"), last_day=MONDAY)
    [effect] = planned(changes.set_roster, make_crew(), MONDAY, MONDAY + 3 * DAY, make_week(("06:00", "14:00"))).effects
    assert set(effect.past) == {(early, MONDAY + DAY, MONDAY + 3 * DAY), (late, MONDAY + 2 * DAY, MONDAY + 3 * DAY)}


def test_each_kind_of_change_is_logged_under_its_own_action_without_names_or_reasons():
    worker, admin = make_worker(name="Ana Example"), make_login("admin", admin=True)
    steps = {
        "move": (changes.move, worker, make_crew("Station"), MONDAY),
        "cover": (changes.cover, worker, make_crew(), MONDAY + DAY),
        "roster": (changes.set_roster, worker, MONDAY, None, make_week(("06:00", "14:00"))),
        "absence": (changes.mark_absent, worker, MONDAY, MONDAY, "sick"),
        "present": (changes.mark_present, worker, MONDAY + DAY),
        "assign": (changes.hand_over, worker.watch, None, at(6)),
        "edit": (lambda planning: changes.edit_worker(planning, worker, name="Ana Sample", phone="020 7946 0123"),),
        "leave": (changes.leave, worker, MONDAY + 5 * DAY),
        "undo": (lambda planning: changes.undo(planning, changes.recent_rewrites()[0]),),
    }
    for action, (plan, *arguments) in steps.items():
        before = list(AuditEntry.objects.values_list("pk", flat=True))
        with changes.making(admin) as planning:
            plan(planning, *arguments)
        entries = AuditEntry.objects.exclude(pk__in=before)
        assert set(entries.values_list("action", "worker", "user")) == {(action, worker.pk, admin.pk)}
    details = " ".join(AuditEntry.objects.values_list("note__detail", flat=True)).lower()
    assert not [word for word in ("ana", "sick", "7946") if word in details]


def test_changes_are_undone_last_first_and_an_undoing_can_be_undone():
    worker = make_worker()
    change(changes.move, worker, make_crew("Station"), MONDAY + DAY)
    change(changes.leave, worker, MONDAY + 2 * DAY)
    leaving, move = changes.recent_rewrites()
    with pytest.raises(Refusal, match="Undo the later change first"):
        change(changes.undo, move)
    change(changes.undo, leaving)
    change(changes.undo, move)
    assert crews(worker) == ["Market"] * 4
    with pytest.raises(Refusal, match="undone already"):
        change(changes.undo, move)
    change(changes.undo, changes.recent_rewrites()[0])
    assert crews(worker) == ["Market", "Station", "Station", "Station"]


def test_undoing_brings_back_a_deleted_roster_and_a_time_zone():
    worker = make_worker()
    change(changes.Change.remove, make_roster(worker, ("06:00", "10:00"), ("14:00", "18:00")))
    change(changes.save_site, worker.site, "Renamed", "Asia/Shanghai")
    for rewrite in list(changes.recent_rewrites()):
        change(changes.undo, rewrite)
    worker = Worker.objects.get()
    assert worker.site.name == "Renamed"
    assert [shift.start for shift in plan_days(worker, MONDAY, MONDAY)[0].shifts] == [at(6), at(14)]


def test_undoing_never_gives_one_watch_to_two_workers():
    one, other = make_worker("1"), make_worker("2")
    change(changes.hand_over, one.watch, None, at(6))
    taking_back = Rewrite.objects.get()
    change(changes.hand_over, one.watch, other, at(8))
    with pytest.raises(Refusal, match="Worker 2 has watch watch-1"):
        change(changes.undo, taking_back)


def test_a_leaver_has_no_shifts_and_does_not_rejoin_by_a_planned_move():
    worker = make_worker()
    make_roster(worker, ("06:00", "14:00"))
    change(changes.move, worker, make_crew("Station"), MONDAY + 3 * DAY)
    change(changes.leave, worker, MONDAY + DAY)
    plans = plan_days(worker, MONDAY, MONDAY + 4 * DAY)
    assert [(plan.left, len(plan.shifts)) for plan in plans] == [(False, 1)] + [(True, 0)] * 4
    change(changes.leave, worker, MONDAY + 2 * DAY)
    assert crews(worker) == ["Market", "Market", None, None]
    with pytest.raises(Refusal, match="had left"):
        change(changes.hand_over, Device.objects.create(serial="spare"), worker)


def test_someone_who_leaves_on_their_first_day_has_left():
    worker = change(changes.enrol, "7", "Worker", make_crew(), MONDAY)
    change(changes.leave, worker, MONDAY)
    assert [plan.left for plan in plan_days(worker, MONDAY - DAY, MONDAY + DAY)] == [False, True, True]


def test_a_move_from_today_waits_for_the_night_shift_to_end():
    worker, station = make_worker(), make_crew("Station")
    make_roster(make_crew(), ("22:00", "06:00"))
    change(changes.move, worker, station, MONDAY + DAY)
    assert [members_now([worker.site], at(hour)).get().crew.name for hour in (23, 26, 30)] == [
        "Market",
        "Market",
        "Station",
    ]
    for name, counts in [("Market", [1, 1, 0]), ("Station", [0, 0, 1])]:
        crews = Crew.objects.filter(name=name)
        assert [members_now([worker.site], at(hour), crews).count() for hour in (23, 26, 30)] == counts


def test_a_borrowed_worker_keeps_the_borrowers_hours_and_a_move_leaves_the_cover_standing():
    worker, station = make_worker(), make_crew("Station")
    make_roster(worker, ("09:00", "12:00"))
    make_roster(station, ("05:00", "13:00"))
    cover = change(changes.cover, worker, station, MONDAY + DAY)
    change(changes.move, worker, make_crew("Parks"), MONDAY)
    assert crews(worker, 3) == ["Parks", "Station", "Parks"]
    assert [plan.shifts[0].start.hour for plan in plan_days(worker, MONDAY, MONDAY + 2 * DAY)] == [9, 5, 9]
    change(changes.end_cover, cover)
    assert list(worker.memberships.filter(first_day__gte=MONDAY).values_list("crew__name", "last_day")) == [
        ("Parks", None)
    ]


def test_borrowing_never_hides_a_shift_that_was_worked(monkeypatch):
    worker, station = make_worker(), make_crew("Station")
    make_roster(make_crew(), ("05:00", "13:00"))
    make_roster(station, ("14:00", "22:00"))
    for hour in 10, 14:
        monkeypatch.setattr(timezone, "now", lambda hour=hour: at(hour))
        with pytest.raises(Refusal, match="would hide"):
            change(changes.cover, worker, station, MONDAY)
    monkeypatch.setattr(timezone, "now", lambda: at(5, 30))
    assert change(changes.cover, worker, station, MONDAY).crew == station


def test_absences_never_overlap_and_presence_ends_one_day_of_them():
    worker = make_worker()
    change(changes.mark_absent, worker, MONDAY, MONDAY + 6 * DAY, "leave")
    change(changes.mark_absent, worker, MONDAY + 5 * DAY, MONDAY + 8 * DAY, "sick")
    assert not planned(changes.mark_absent, worker, MONDAY, MONDAY)
    change(changes.mark_present, worker, MONDAY + DAY)
    absences = Roster.objects.order_by("first_day").values_list("first_day__day", "last_day__day", "reason")
    assert list(absences) == [(1, 1, "leave"), (3, 5, "leave"), (6, 9, "sick")]
    change(changes.mark_absent, worker, MONDAY + DAY, MONDAY + DAY)
    assert not worker.presences.exists()


def test_a_tracker_goes_beside_a_watch_and_replaces_only_a_tracker():
    worker = make_worker()
    for hour, serial in enumerate(["T-1", "T-2"]):
        change(changes.hand_over, change(changes.enrol_device, serial, is_tracker=True), worker, at(hour))
    assert holders(at(1)) == {("001", "watch-001"), ("001", "T-2")}
    assert Assignment.objects.of_watches().at(at(1)).get().device == worker.watch


def test_a_change_writes_back_only_what_it_changed():
    watch = make_worker().watch
    preview = planned(lambda planning: changes.edit_device(planning, watch, kind="Band"))
    Device.objects.update(battery=12, last_contact=timezone.now() - timedelta(seconds=1))
    preview.apply()
    assert list(Device.objects.values_list("kind", "battery")) == [("Band", 12)]


def test_names_sort_naturally_and_differ_by_more_than_case():
    site = make_crew("Ward 10").site
    for name in "Ward 2", "ward 9b", "Depot":
        change(changes.add_crew, site, name)
    change(changes.rename_crew, make_crew("Depot"), "Ward 003")
    assert [crew.name for crew in Crew.objects.all()] == ["Ward 2", "Ward 003", "ward 9b", "Ward 10"]
    with pytest.raises(Refusal, match="“Ward 2” already exists"):
        change(changes.add_crew, site, "WARD 2.")


@pytest.mark.parametrize(
    ("phone", "link"), [("+44 (0)20 7946-0123", "tel:+442079460123"), ("(020) 7946.0123", "tel:02079460123"), ("", "")]
)
def test_a_phone_number_is_dialled_as_it_is_meant(phone, link):
    assert change(changes.enrol, "7", "Worker", make_crew(), MONDAY, phone).phone_link == link


def test_covering_in_ones_own_crew_rewrites_nothing():
    assert not planned(changes.cover, make_worker(), make_crew(), MONDAY).rewrites_past


def test_what_is_kept_for_undoing_goes_when_it_can_no_longer_be_used():
    worker = make_worker()
    for day in MONDAY, MONDAY + DAY:
        Rewrite.objects.update(at=timezone.now() - 91 * DAY)
        change(changes.mark_absent, worker, day, day)
    [table] = [table for table in personal_data.tables() if table.model is Rewrite]
    list(table.expire(personal_data.Expiry({})))
    assert RewrittenRow.objects.get().after["first_day"] == "2026-06-02"
