"""A nightly sync whose personnel system has changed its mind. Days are numbered from today."""

from datetime import UTC
from random import Random

import pytest
from django.db import transaction
from django.urls import reverse
from django.utils import timezone

from core.clock import DAY, midnight
from fleet import changes
from fleet.changes.people import moves_of
from fleet.imports.planning import plan_import
from fleet.imports.table import read_table
from fleet.models import Assignment, AuditEntry, Device, Roster, Worker
from fleet.plans import plan_days
from tests.factories import at, change, make_crew, make_login, make_worker

pytestmark = pytest.mark.django_db
SETTLED = {-90: "Market"}
MOVING = SETTLED | {10: "Harbour"}
LEAVING = SETTLED | {10: None}
STARTING = {10: "Market"}


def day(number):
    return timezone.localdate() + number * DAY


def number_of(date):
    return (date - timezone.localdate()).days


def dated(fields):
    return {name: day(value) if isinstance(value, int) else value for name, value in fields.items()}


def enrol(plans):
    """A worker with these crews by first day, as a manager would enter them."""
    (first_day, crew), *later = plans.items()
    worker = change(changes.enrol, "017", "Ana", make_crew(crew), day(first_day))
    for since, crew in later:
        if crew:
            change(changes.move, worker, make_crew(crew), day(since))
        else:
            change(changes.leave, worker, day(since))
    return worker


def recorded_plans():
    moves = moves_of(changes.Change(None), Worker.objects.get())
    return {number_of(since): crew and crew.name for since, crew in moves.items()}


def recorded_absences():
    return sorted((number_of(row.first_day), number_of(row.last_day), row.reason) for row in Roster.objects.all())


def sync(api, path, *rows, **query):
    """Send the rows twice, which must change nothing the second time. Returns the first answer's notes."""
    who = {"staff_number": "017", "name": "Ana"} if path == "workers" else {"staff_number": "017"}
    first, second = (api.sync(path, *(who | dated(row) for row in rows), **query) for _ in range(2))
    assert not second["changed"], rows
    return " ".join(first["notes"])


@pytest.mark.parametrize(
    ("plans", "row", "expected"),
    [
        (MOVING, {"crew": "Harbour", "crew_from": 20}, SETTLED | {20: "Harbour"}),
        (MOVING, {"crew": "Harbour", "crew_from": 20, "hired": -90}, SETTLED | {20: "Harbour"}),
        (MOVING, {"crew": "Harbour", "crew_from": 5}, SETTLED | {5: "Harbour"}),
        (MOVING, {"crew": "Market", "crew_from": 10}, SETTLED),
        (LEAVING, {"crew": "Market", "crew_from": 10}, SETTLED),
        (LEAVING, {"crew": "Market", "last_day": 19}, SETTLED | {20: None}),
        (STARTING, {"crew": "Market", "hired": 20}, {20: "Market"}),
        (STARTING, {"hired": 0}, {0: "Market"}),
        (STARTING, {"crew": "Market", "crew_from": 20}, {20: "Market"}),
        (STARTING, {"crew": "Market", "hired": 5, "crew_from": 10}, STARTING),
        (STARTING, {"crew": "Harbour", "hired": 20, "crew_from": 20}, {20: "Harbour"}),
        (STARTING | {15: None}, {"hired": 20, "last_day": 29}, {20: "Market", 30: None}),
        (STARTING | {15: None}, {"hired": 2, "last_day": 4}, {2: "Market", 5: None}),
        (STARTING | {15: None}, {"crew": "Market", "crew_from": 15}, STARTING),
        (STARTING | {15: "Harbour"}, {"crew": "Market", "crew_from": 15}, STARTING),
        (STARTING | {15: "Harbour"}, {"crew": "Harbour", "hired": 20, "crew_from": 25}, {20: "Market", 25: "Harbour"}),
    ],
)
def test_what_is_still_to_come_follows_a_dated_row(api, plans, row, expected):
    enrol(plans)
    assert (sync(api, "workers", row), recorded_plans()) == ("", expected)


@pytest.mark.parametrize(
    ("plans", "row", "note"),
    [
        (MOVING, {"crew": "Market"}, "still moves to Harbour on {day}"),
        (MOVING, {"crew": "Market", "crew_from": -90}, "give the crew Market, with {day} in “from”"),
        (MOVING, {"crew": "Market", "crew_from": 5}, "still moves to Harbour on {day}"),
        (LEAVING, {"crew": "Market", "last_day": None}, "give the crew Market, with {day} in “from”"),
        (LEAVING, {}, "still leaves"),
        (SETTLED | {-1: "Harbour"}, {"crew": "Harbour", "crew_from": 10}, "joined Harbour on"),
        (SETTLED | {-1: None}, {"crew": "Market", "hired": 10}, "is not brought back"),
        (SETTLED, {"hired": 10}, "started on"),
        (STARTING, {"hired": -5}, "still starts on {day}, because “hired” is in the past"),
        (STARTING | {15: "Harbour"}, {"hired": 15}, "still starts on {day}, because they move or leave"),
    ],
)
def test_a_row_that_may_be_old_or_unaware_changes_nothing_and_says_why(api, plans, row, note):
    enrol(plans)
    assert note.format(day=day(10)) in sync(api, "workers", row)
    assert recorded_plans() == plans


def test_someone_whose_first_day_is_put_off_has_not_left_meanwhile(api):
    enrol(STARTING)
    sync(api, "workers", {"hired": 20})
    plans = plan_days(Worker.objects.get(), day(9), day(20))
    assert [plan.left for plan in plans] == [False] * 12


@pytest.mark.parametrize("new_day", [5, 20])
@pytest.mark.parametrize(
    ("plans", "crew", "field"),
    [(MOVING, "Harbour", "crew_from"), (STARTING, "Market", "crew_from"), (STARTING, "Market", "hired")],
)
def test_an_old_list_does_not_bring_back_a_date_that_was_changed(api, plans, crew, field, new_day):
    enrol(plans)
    sync(api, "workers", {"crew": crew, field: new_day})
    assert f"stays on {day(new_day)}" in sync(api, "workers", {"crew": crew, field: 10})
    assert max(recorded_plans()) == new_day

    # The way that the docs give.
    taking_back = (
        {"crew_id": make_crew().pk, "crew_from": day(new_day)} if plans is MOVING else {"last_day": day(new_day - 1)}
    )
    api.send("patch", "workers/017", taking_back)
    api.send("patch", "workers/017", {"crew_id": make_crew(crew).pk, "crew_from": day(10)})
    assert (sync(api, "workers", {"crew": crew, field: 10}), recorded_plans()) == ("", plans)


def test_any_row_run_twice_changes_nothing_the_second_time(api):
    chance = Random(1)
    days = [None, None, -90, 0, 5, 10, 15, 20]
    for _ in range(20):
        with transaction.atomic():
            enrol(
                chance.choice([SETTLED, MOVING, LEAVING, STARTING, STARTING | {15: "Harbour"}, STARTING | {15: None}])
            )
            for _ in range(3):
                row = {name: chance.choice(days) for name in ("hired", "crew_from")}
                row["crew"] = chance.choice([None, "Market", "Harbour"])
                row["last_day"] = chance.choice([None, None, 9, 14, 25])
                sync(api, "workers", row, rewrite_past="true")
            transaction.set_rollback(True)


@pytest.mark.parametrize(
    ("rows", "expected", "note"),
    [
        ([(10, 15)], (10, 15), ""),
        ([(15, 20)], (15, 20), ""),
        ([(10, 15), (16, 20)], (10, 20), ""),
        ([(10, None)], (10, 20), "only a part"),
        ([(12, 15)], (10, 20), "only a part"),
        ([(10, 12), (15, 20)], (10, 20), "only a part"),
    ],
)
def test_an_absence_is_shortened_by_one_row_that_keeps_an_end(api, rows, expected, note):
    change(changes.mark_absent, enrol(SETTLED), day(10), day(20), "leave")
    notes = sync(api, "absences", *({"first_day": first, "last_day": last} for first, last in rows))
    assert (recorded_absences(), note in notes, bool(notes)) == ([(*expected, "leave")], True, bool(note))


def test_a_running_absence_is_shortened_but_its_past_stays(api):
    change(changes.mark_absent, enrol(SETTLED), day(-5), day(20))
    assert "have passed" in sync(api, "absences", {"first_day": -5, "last_day": -2})
    assert "have passed" in sync(api, "absences", {"first_day": 1, "last_day": 20})
    assert (sync(api, "absences", {"first_day": -5, "last_day": -1}), recorded_absences()) == ("", [(-5, -1, "")])


@pytest.mark.parametrize("edited", [True, False])
@pytest.mark.parametrize(("first", "last"), [(10, 25), (5, 20)])
def test_an_old_list_does_not_shorten_an_absence_that_a_manager_lengthened(api, first, last, edited):
    worker = enrol(SETTLED)
    row = {"first_day": 10, "last_day": 20}
    sync(api, "absences", row)
    change(changes.mark_absent, worker, day(first), day(last), correcting=Roster.objects.get() if edited else None)
    assert "was changed or deleted" in sync(api, "absences", row)
    assert recorded_absences() == [(first, last, "")]


def test_a_null_last_day_calls_off_a_leaving_and_a_past_one_only_on_request(api):
    worker = enrol(MOVING | {20: None})
    assert [api.send("patch", "workers/017", {"last_day": None})["changed"] for _ in range(2)] == [True, False]
    assert recorded_plans() == MOVING

    change(changes.leave, worker, day(-5))
    assert api.ask("patch", "workers/017", {"last_day": None}).status_code == 409
    api.send("patch", "workers/017", {"last_day": None}, rewrite_past="true")
    assert recorded_plans() == SETTLED

    change(changes.leave, worker, day(-90))
    assert "give them a crew" in api.ask("patch", "workers/017", {"last_day": None}).json()["error"]


def test_a_move_that_has_taken_place_is_put_off_as_the_docs_say(api):
    enrol(SETTLED | {-1: "Harbour"})
    api.send("patch", "workers/017", {"crew_id": make_crew().pk, "crew_from": day(-1)}, rewrite_past="true")
    api.send("patch", "workers/017", {"crew_id": make_crew("Harbour").pk, "crew_from": day(10)})
    assert recorded_plans() == MOVING


def told(effects):
    """Each of an answer's effects, with the numbers of its days."""
    days = {str(day(number)): number for number in range(-1, 40)}
    return [(effect["text"], days.get(effect["first_day"]), days.get(effect["last_day"])) for effect in effects]


@pytest.mark.parametrize(
    ("plans", "row", "expected"),
    [
        (STARTING, {"hired": 20}, [("Is not in Market yet, and starts later", 10, 19)]),
        (STARTING, {"hired": 5}, [("Starts in Market earlier", 5, 9)]),
        (STARTING, {"last_day": 9}, [("Is not in Market after all", 10, None)]),
        (STARTING, {"crew": "Harbour", "crew_from": 10}, [("Joins Harbour instead of Market", 10, None)]),
        (SETTLED, {"crew": "Harbour", "crew_from": 10}, [("Moves from Market to Harbour", 10, None)]),
        (MOVING, {"crew": "Harbour", "crew_from": 20}, [("Stays in Market, and moves to Harbour later", 10, 19)]),
        (MOVING, {"crew": "Harbour", "crew_from": 5}, [("Moves from Market to Harbour earlier", 5, 9)]),
        (MOVING, {"crew": "Market", "crew_from": 10}, [("Stays in Market, and does not move to Harbour", 10, None)]),
        (MOVING, {"crew": "Parks", "crew_from": 10}, [("Joins Parks instead of Harbour", 10, None)]),
        (MOVING, {"last_day": 9}, [("Leaves, and so is not in Harbour", 10, None)]),
        (MOVING, {"last_day": 4}, [("Leaves Market", 5, 9), ("Is not in Harbour after all", 10, None)]),
        (LEAVING, {"last_day": 19}, [("Stays in Market, and leaves later", 10, 19)]),
        (LEAVING, {"last_day": 4}, [("Leaves Market earlier", 5, 9)]),
        (LEAVING, {"crew": "Market", "crew_from": 10}, [("Stays in Market, and does not leave", 10, None)]),
        (LEAVING, {"crew": "Market", "crew_from": 20}, [("Joins Market", 20, None)]),
    ],
)
def test_a_changed_plan_is_told_as_what_it_is(api, plans, row, expected):
    for name in "Harbour", "Parks":
        make_crew(name)
    worker = enrol(plans)
    earlier_entries = AuditEntry.objects.filter(worker=worker).count()
    answer = api.sync("workers", {"staff_number": "017", "name": "Ana"} | dated(row))
    assert told(answer["effects"]) == expected
    logged = AuditEntry.objects.filter(worker=worker).order_by("pk")[earlier_entries:]
    assert [(entry.note.detail.split(":")[0], entry.action == "leave") for entry in logged] == [
        (text, text.startswith("Leaves")) for text, _first, _last in expected
    ]


def import_staff(*rows):
    """Import rows of staff number, watch and `from`, all in Harbour. The same again must change nothing."""
    lines = [f"{number},Worker {number},Harbour,{watch},{day(since)}" for number, watch, since in rows]
    table = read_table("\n".join(["staff number,name,crew,watch,from", *lines]).encode(), "workers")
    planned = plan_import(table)
    planned.apply()
    assert not plan_import(table)
    return planned


def planned_watches():
    """By staff number and watch, the day on which the worker gets it and that on which they give it up."""
    return {
        (row.worker.staff_number, row.device.serial): (
            number_of(row.start.date()) if row.start > timezone.now() else None,
            row.end and number_of(row.end.date()),
        )
        for row in Assignment.objects.all()
    }


def watch_effects(planned):
    return {effect.subject.staff_number: effect.text for effect in planned.effects if effect.start}


@pytest.mark.parametrize(
    ("new_day", "taker", "giver"),
    [
        (20, "Keeps watch-001, and gets watch-002 later", "Keeps watch-002, and gives it up later"),
        (5, "Gets watch-002 in place of watch-001 earlier", "Gives up watch-002 earlier"),
    ],
)
def test_a_hand_over_follows_its_row_and_not_an_old_one(new_day, taker, giver):
    make_worker("001")
    make_worker("002")
    import_staff(("001", "watch-002", 10))
    assert watch_effects(import_staff(("001", "watch-002", new_day))) == {"001": taker, "002": giver}
    expected = {
        ("001", "watch-001"): (None, new_day),
        ("002", "watch-002"): (None, new_day),
        ("001", "watch-002"): (new_day, None),
    }
    assert planned_watches() == expected
    assert f"still gets watch-002 on {day(new_day)}" in import_staff(("001", "watch-002", 10)).notes[-1]
    assert planned_watches() == expected


@pytest.mark.parametrize("new_day", [5, 20])
def test_an_exchange_of_two_watches_follows_both_rows(new_day):
    make_worker("001")
    make_worker("002")
    for since in 10, new_day:
        import_staff(("001", "watch-002", since), ("002", "watch-001", since))
    assert planned_watches() == {
        ("001", "watch-001"): (None, new_day),
        ("002", "watch-002"): (None, new_day),
        ("001", "watch-002"): (new_day, None),
        ("002", "watch-001"): (new_day, None),
    }


def test_a_hand_over_is_not_brought_forward_past_another():
    worker = make_worker("001")
    change(changes.hand_over, worker.watch, make_worker("002"), midnight(day(7), UTC))
    import_staff(("003", "watch-001", 10))
    assert "Another hand-over lies between" in import_staff(("003", "watch-001", 5)).notes[-1]
    assert planned_watches()["003", "watch-001"] == (10, None)


def plan_hand_over(end=None):
    """Worker 001 is to get the watch of 002 on day 10. Worker 003 has one too."""
    taker, giver, _other = map(make_worker, ["001", "002", "003"])
    planned = change(changes.hand_over, giver.watch, taker, midnight(day(10), UTC))
    return change(changes.correct_assignment, planned, taker, planned.start, end and midnight(day(end), UTC))


def handed_over(since, taker="001", watch="002"):
    """What `planned_watches` gives if one of the three workers gets another's watch on that day."""
    own = {(number, f"watch-{number}"): (None, None) for number in ("001", "002", "003")}
    if since is None:
        return own
    ended = {(number, f"watch-{number}"): (None, since) for number in (taker, watch)}
    return own | ended | {(taker, f"watch-{watch}"): (since, None)}


@pytest.mark.parametrize("new_day", [5, 20, None])
def test_a_hand_over_that_is_edited_or_deleted_leaves_no_watch_nobodys(api, new_day):
    address = f"assignments/{plan_hand_over().pk}"
    if new_day:
        api.send("patch", address, {"start": midnight(day(new_day), UTC)})
    else:
        texts = {effect["text"] for effect in api.send("delete", address)["effects"]}
        assert texts == {"Keeps watch-001, and does not get watch-002", "Keeps watch-002 after all"}
    assert planned_watches() == handed_over(new_day)
    assert import_staff(("001", "watch-002", 10)).notes
    assert planned_watches() == handed_over(new_day)


@pytest.mark.parametrize(
    ("page", "worker", "new_day"),
    [
        ("device-assignment", "001", 5),
        ("device-assignment", "001", 20),
        ("device-assignment", "003", 10),
        ("device-assignment", "003", 20),
        ("device-hand-over", "001", 5),
        ("device-hand-over", "001", 20),
        ("device-hand-over", "003", 10),
        ("device-unassign", "001", None),
    ],
)
def test_a_hand_over_is_changed_on_the_pages(client, page, worker, new_day):
    planned = plan_hand_over()
    client.force_login(make_login("office", admin=True))
    ids = [planned.device_id] if page == "device-hand-over" else [planned.device_id, planned.pk]
    typed = {"worker": worker, "start": f"{day(new_day)}T00:00"} if new_day else {}
    assert client.post(reverse(page, args=ids), typed).status_code == 302
    assert planned_watches() == handed_over(new_day, worker)


def test_a_hand_over_that_gets_another_watch_leaves_the_first_with_its_wearer():
    planned = plan_hand_over()
    change(changes.hand_over, Device.objects.get(serial="watch-003"), planned.worker, planned.start)
    assert planned_watches() == handed_over(10, watch="003")


def test_a_staff_list_does_not_change_the_hour_of_a_hand_over():
    planned = plan_hand_over()
    table = read_table(f"staff number,name,watch,from\n001,Worker 001,watch-002,{day(10)} 14:00".encode(), "workers")
    plan_import(table).apply()
    assert Assignment.objects.get(pk=planned.pk).start == planned.start


@pytest.mark.parametrize("hour", [2, 7])
@pytest.mark.parametrize("by_list", [True, False])
def test_the_hour_of_a_hand_over_is_changed_and_an_old_list_does_not_undo_that(api, hour, by_list):
    """As when the giver's night shift runs on into the day of the hand-over."""
    make_worker("001")
    make_worker("002")
    old_row = {"staff_number": "001", "watch": "watch-002", "start": at(5, day=day(10))}
    api.sync("assignments", old_row)
    start = at(hour, day=day(10))
    if by_list:
        api.sync("assignments", old_row | {"start": start})
    else:
        api.send("patch", f"assignments/{Assignment.objects.get(end=None).pk}", {"start": start})
    assert api.sync("assignments", old_row | {"start": start})["notes"] == []
    assert "was changed" in api.sync("assignments", old_row)["notes"][0]
    assert [row.end or row.start for row in Assignment.objects.all()] == [start] * 3


def test_a_called_off_hand_over_gives_back_only_its_own_time():
    change(changes.unassign, plan_hand_over(end=12))
    assert planned_watches() == handed_over(None) | {("001", "watch-001"): (None, 12), ("002", "watch-002"): (None, 12)}


def test_a_called_off_hand_over_leaves_the_other_half_of_an_exchange():
    planned = plan_hand_over()
    giver = Worker.objects.get(staff_number="002")
    change(changes.hand_over, Device.objects.get(serial="watch-001"), giver, planned.start)
    change(changes.unassign, planned)
    assert planned_watches() == handed_over(10, taker="002", watch="001")


def test_the_time_of_a_deleted_assignment_that_has_begun_is_nobodys():
    worker = make_worker("001")
    begun = change(changes.hand_over, worker.watch, make_worker("002"), midnight(day(-1), UTC))
    change(changes.unassign, begun)
    assert planned_watches() == {("001", "watch-001"): (None, -1), ("002", "watch-002"): (None, -1)}


def test_a_first_watch_is_put_off_brought_forward_and_called_off(api):
    enrol(STARTING)
    change(changes.enrol_device, "W-1")
    texts = []
    for since in 10, 20, 15:
        answer = api.sync("assignments", {"staff_number": "017", "watch": "W-1", "start": midnight(day(since), UTC)})
        assert planned_watches() == {("017", "W-1"): (since, None)}
        texts += [effect["text"] for effect in answer["effects"]]
    texts += [effect["text"] for effect in api.send("delete", f"assignments/{Assignment.objects.get().pk}")["effects"]]
    assert texts == [
        "Gets W-1",
        "Does not have W-1 yet, and gets it later",
        "Gets W-1 earlier",
        "Does not have W-1 after all",
    ]


@pytest.mark.parametrize("listed", [9, -5])
@pytest.mark.parametrize("last_day", [4, 19, None])
def test_an_old_list_does_not_bring_back_a_leaving_that_a_manager_changed(api, listed, last_day):
    enrol(SETTLED)
    sync(api, "workers", {"last_day": listed}, rewrite_past="true")
    api.send("patch", "workers/017", dated({"last_day": last_day}), rewrite_past="true")
    assert "was changed or called off" in sync(api, "workers", {"last_day": listed})
    assert recorded_plans() == SETTLED | ({last_day + 1: None} if last_day else {})

    assert (sync(api, "workers", {"last_day": 29}), recorded_plans()) == ("", SETTLED | {30: None})


def test_a_changed_absence_does_not_hold_up_a_leaving(api):
    enrol(SETTLED)
    for first, last in (10, 20), (5, 25):
        sync(api, "absences", {"first_day": first, "last_day": last})
    for last_day in 9, 20:
        assert (sync(api, "workers", {"last_day": last_day}), max(recorded_plans())) == ("", last_day + 1)


@pytest.mark.parametrize("kept", [[(10, 15)], [(15, 20)], [(10, 11), (13, 20)], []])
def test_an_old_list_does_not_bring_back_days_that_a_manager_took_from_an_absence(api, kept):
    worker = enrol(SETTLED)
    row = {"first_day": 10, "last_day": 20}
    sync(api, "absences", row)
    absence = Roster.objects.get()
    if len(kept) == 1:
        change(changes.mark_absent, worker, *map(day, kept[0]), correcting=absence)
    elif kept:
        change(changes.end_absence, worker, day(12))
    else:
        api.send("delete", f"absences/{absence.pk}")
    assert "was changed or deleted" in sync(api, "absences", row)
    assert recorded_absences() == [(*days, "") for days in kept]

    assert (sync(api, "absences", row | {"last_day": 22}), recorded_absences()) == ("", [(10, 22, "")])


def test_a_called_off_move_to_a_deleted_crew_does_not_hold_up_a_leaving(api):
    worker = enrol(MOVING)
    change(changes.move, worker, make_crew("Market"), day(10))
    change(changes.delete_crew, make_crew("Harbour"))
    assert (sync(api, "workers", {"last_day": 9}), recorded_plans()) == ("", LEAVING)
