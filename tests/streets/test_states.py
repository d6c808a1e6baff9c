"""From positions and timelines to the states of streets."""

import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import timedelta
from math import inf
from threading import Event
from time import sleep

import numpy as np
import pytest
from click.testing import CliRunner
from django.db import connection, transaction
from django.utils import timezone

from core.clock import DAY, from_second, to_second
from core.errors import Refusal
from core.personal_data import Expiry, tables
from fleet import changes
from matching.passes import PERHAPS_SWEPT, SWEPT
from registry.activities import activities_named, legend, save_activity
from rights import erasure
from sanitation_site.cli import main
from sanitation_site.demo import simulator
from streets import beats, cover, importing, recording, rounds
from streets.models import Beat, Round, StreetDay
from streets.tasks import match_rounds
from tests.factories import MONDAY, at, change, make_crew, make_login, make_roster, make_worker
from tests.streets.town import (
    ROUND,
    STREETS,
    do,
    import_streets,
    make_beat,
    read_draft,
    segments_of,
    settle,
    states,
    stored_states,
    street_file,
    trail,
)
from timelines import corrections
from timelines.models import Day, Shift
from timelines.packing import pack_bouts
from uploads import positions, samples
from uploads.models import Trail

AS_DONE = {
    "High Street": "swept",
    "Mill Lane": "passed",
    "Back Lane": "not_visited",
    "North Road": "not_visited",
    "Far Road": "not_visited",
}
ALL_UNKNOWN = dict.fromkeys(STREETS, "unknown")
BUT_HIGH_STREET_UNKNOWN = ALL_UNKNOWN | {"High Street": "swept"}
TUESDAY = MONDAY + DAY
REDRAWN = {name: [(east + 1, north + 1) for east, north in line] for name, line in STREETS.items()}


def test_a_round_gives_swept_passed_and_not_visited(town):
    do(town.worker, at(6), *ROUND)
    assert states(town.site) == AS_DONE
    assert rounds.swept_m(rounds.passes_of(Round.objects.get(date=MONDAY).packed_passes)) == pytest.approx(400, abs=15)


def test_an_unsure_activity_makes_only_its_street_unknown(town):
    do(town.worker, at(6), (0, 0), ("sweep", 1400, 400, 0), (None, 1000, 400, 300), ("daily", 1200, 400, 300))
    assert states(town.site) == AS_DONE | {"Mill Lane": "unknown"}


def test_a_gap_makes_unknown_what_was_within_reach(town):
    do(town.worker, at(6), (0, 0), ("sweep", 1400, 400, 0), ("sweep", 2200, 400, 0), silent=(1500, 3000))
    assert states(town.site) == BUT_HIGH_STREET_UNKNOWN | {"Far Road": "not_visited"}


def test_a_receiver_that_repeats_its_last_place_is_a_gap(town):
    do(town.worker, at(6), (0, 0), ("sweep", 1400, 400, 0), ("sweep", 2200, 400, 0))
    assert states(town.site) == BUT_HIGH_STREET_UNKNOWN | {"Far Road": "not_visited"}


def test_a_gap_during_a_sure_rest_hides_nothing(town):
    do(town.worker, at(6), *ROUND, silent=(1800, 3400))
    assert states(town.site) == AS_DONE


def test_the_planned_break_is_no_gap(town):
    do(town.worker, at(6), *ROUND[:3], (None, 1200, 400, 300), ("daily", 760, 400, 300), silent=(1640, 2840))
    assert states(town.site)["North Road"] == "unknown"
    Shift.objects.filter(start=at(6)).update(break_start=at(6, 27), break_end=at(6, 48))
    Round.objects.mark_stale()
    assert states(town.site)["North Road"] == "not_visited"


def test_a_silent_colleague_makes_the_beat_unknown_until_marked_absent(town):
    colleague = make_worker("002", town.crew)
    Day.objects.add([Day(worker=colleague, date=MONDAY, end=at(24))])
    do(town.worker, at(6), *ROUND)
    assert states(town.site) == BUT_HIGH_STREET_UNKNOWN
    change(changes.mark_absent, colleague, MONDAY, MONDAY)
    assert states(town.site) == AS_DONE


def test_another_crew_sweeps_for_the_beat_but_its_silence_does_not_count(town):
    other = make_crew("Harbour")
    make_roster(other, ("06:00", "07:00"), last_day=MONDAY)
    do(make_worker("002", other), at(6), (0, 300), ("sweep", 1400, 400, 300), silent=(1400, 3600))
    do(town.worker, at(6), *ROUND)
    assert states(town.site) == AS_DONE | {"North Road": "swept"}


def test_a_day_with_nothing_to_go_by_is_unknown(town):
    assert states(town.site, TUESDAY) == ALL_UNKNOWN
    Day.objects.add([Day(worker=town.worker, date=TUESDAY, end=at(48))])  # no roster, and no data
    assert states(town.site, TUESDAY) == ALL_UNKNOWN


def test_today_is_still_due_and_never_missed(town):
    assert states(town.site, town.site.today()) == dict.fromkeys(STREETS, "still_due")


def work(worker, start, *legs):
    """As `do`, along High Street and without positions."""
    do(worker, start, (0, 0), *((name, seconds, 0, 0) for name, seconds in legs), silent=(0, 10**6))


@pytest.mark.parametrize(
    ("start", "legs", "expected"),
    [
        (at(7), [("sweep", 600)], BUT_HIGH_STREET_UNKNOWN | {"Far Road": "not_visited"}),
        (at(5, 45), [("sweep", 600), ("walk", 300)], BUT_HIGH_STREET_UNKNOWN | {"Far Road": "not_visited"}),
        (at(19), [("sweep", 400), ("walk", 200), ("sweep", 400)], BUT_HIGH_STREET_UNKNOWN),
        (at(19), [("sweep", 420)], AS_DONE),
        (at(7), [("sweep", 60), ("daily", 300)] * 15, AS_DONE),
    ],
    ids=["stays on", "starts early", "is called out", "sweeps the kitchen", "phantom sweeping"],
)
def test_overtime_makes_streets_unknown_and_an_evening_at_home_does_not(town, start, legs, expected):
    do(town.worker, at(6), *ROUND)
    work(town.worker, start, *legs)
    assert states(town.site) == expected


def test_positions_in_overtime_change_no_street(town):
    do(town.worker, at(6), *ROUND)
    do(town.worker, at(7), (400, 300), ("sweep", 1400, 0, 300))
    assert states(town.site) == BUT_HIGH_STREET_UNKNOWN | {"Far Road": "not_visited"}
    assert rounds.passes_of(Round.objects.get(date=MONDAY).packed_passes)["end"].max() <= to_second(at(7))


def test_a_night_shifts_overtime_counts_for_its_date(town):
    make_roster(town.crew, ("23:50", "00:50"), first_day=TUESDAY, last_day=TUESDAY + DAY)
    do(town.worker, at(23, 50, day=TUESDAY), *ROUND)
    assert states(town.site, TUESDAY) == AS_DONE
    work(town.worker, at(0, 50, day=TUESDAY + DAY), ("sweep", 600))
    assert states(town.site, TUESDAY)["North Road"] == "unknown"


def test_a_silent_colleague_leaves_streets_still_due_until_the_day_is_over(town, monkeypatch):
    Day.objects.add([Day(worker=make_worker("002", town.crew), date=MONDAY, end=at(24))])
    do(town.worker, at(6), *ROUND)
    settle()
    monkeypatch.setattr(timezone, "now", lambda: at(12))
    assert states(town.site) == dict.fromkeys(STREETS, "still_due") | {"High Street": "swept", "Mill Lane": "unknown"}


def test_a_night_shift_counts_on_the_date_it_starts(town):
    make_roster(town.crew, ("23:50", "00:50"), first_day=TUESDAY, last_day=TUESDAY)
    do(town.worker, at(23, 50, day=TUESDAY), *ROUND)
    assert states(town.site, TUESDAY) == AS_DONE
    assert "swept" not in states(town.site, TUESDAY + DAY).values()


def test_a_weekly_beat_is_swept_all_week_and_other_days_are_not_due(town):
    make_beat(town.crew, "Weekly", ["High Street"], weekdays="")
    make_beat(town.crew, "Tuesdays", ["Back Lane"], weekdays="1")
    do(town.worker, at(6), *ROUND)
    assert states(town.site) == AS_DONE | {"Back Lane": None}
    assert states(town.site, TUESDAY) == BUT_HIGH_STREET_UNKNOWN
    assert states(town.site, MONDAY + 7 * DAY)["High Street"] == "unknown"


def test_corrections_late_positions_and_activities_change_the_passes(town):
    do(town.worker, at(6), *ROUND, silent=(0, 3600))
    assert states(town.site) == ALL_UNKNOWN
    positions.store(town.worker.watch.pk, trail(at(6), *ROUND))
    assert states(town.site) == AS_DONE

    [clean] = activities_named(["clean"])
    corrections.correct(town.admin, town.worker, at(6), at(6, 23, 20), clean, "It was litter picking")
    assert states(town.site)["High Street"] == "passed"
    clean.sweeps_street = True
    save_activity(clean)
    assert states(town.site) == AS_DONE


def test_a_supervisor_records_only_their_own_beats_and_can_withdraw(town):
    do(town.worker, at(6), *ROUND)
    chosen = segments_of(town.site, "Back Lane", "High Street")
    with pytest.raises(Refusal, match="your crews' beats"):
        recording.record(make_login("other", supervises=[make_crew("Harbour")]), town.site, MONDAY, chosen, "I saw it")
    recording.record(make_login("own", supervises=[town.crew]), town.site, MONDAY, chosen, "I saw it")
    assert states(town.site) == AS_DONE | {"Back Lane": "recorded"}
    recording.withdraw(town.admin, town.site.recorded_sweeps.get())
    assert states(town.site) == AS_DONE


def test_changing_a_beat_leaves_earlier_days_alone(town):
    do(town.worker, at(6), *ROUND)
    assert make_beat(town.crew, "North", ["North Road"], first_day=TUESDAY) == ["Centre"]
    beats.end(Beat.objects.get(name="Centre"), TUESDAY)
    assert states(town.site) == AS_DONE
    assert states(town.site, TUESDAY) == dict.fromkeys(STREETS) | {"North Road": "unknown"}
    with pytest.raises(Refusal, match="came into use"):
        make_beat(town.crew, first_day=MONDAY - DAY)


def test_importing_again_keeps_beats_and_history(town):
    do(town.worker, at(6), *ROUND)
    settle()
    redrawn = STREETS | {"High Street": [(0, 0), (150, 4), (400, 0)], "New Street": [(200, 300), (200, 500)]}
    del redrawn["Far Road"]
    assert importing.lost_from_beats_m(town.site, read_draft(town.site, street_file(redrawn)).town) == pytest.approx(
        200, 0.01
    )
    import_streets(town.site, street_file(redrawn), TUESDAY)
    make_roster(town.crew, ("06:00", "07:00"), first_day=TUESDAY, last_day=TUESDAY)
    do(town.worker, at(6, day=TUESDAY), *ROUND)
    assert states(town.site) == AS_DONE | {"New Street": None}
    assert states(town.site, TUESDAY) == AS_DONE | {"New Street": None, "Far Road": None}


def test_an_import_in_mid_week_keeps_what_a_weekly_beat_has_swept(town):
    make_beat(town.crew, weekdays="")
    do(town.worker, at(6), *ROUND)
    settle()
    import_streets(town.site, street_file(REDRAWN), TUESDAY)
    assert states(town.site, MONDAY + 6 * DAY) == BUT_HIGH_STREET_UNKNOWN


def test_an_import_does_not_reach_back_to_an_erased_round(town):
    do(town.worker, at(6), *ROUND)
    settle()
    erasure.request(town.admin, erasure.plan(town.worker))
    erasure.carry_out()
    with pytest.raises(Refusal, match="Choose a day from"):
        import_streets(town.site, street_file(REDRAWN))
    assert states(town.site) == AS_DONE


def test_a_first_import_matches_the_trails_that_are_there(db):
    worker = make_worker()
    crew = make_crew()
    make_roster(crew, ("06:00", "07:00"), last_day=MONDAY)
    do(worker, at(6), *ROUND)
    settle()
    assert not Round.objects.exists()
    import_streets(crew.site)
    make_beat(crew)
    assert states(crew.site) == AS_DONE


def test_passes_outlive_their_trail_and_their_results(town):
    do(town.worker, at(6), *ROUND)
    settle()
    positions.expire(list(Trail.objects.all()))
    Day.objects.mark_stale()
    assert states(town.site) == AS_DONE

    for table in tables():
        if table.model in (Round, Day):
            list(table.expire(Expiry({"results": 1})))
    StreetDay.objects.mark_stale()
    assert states(town.site) == AS_DONE
    assert Round.objects.get(date=MONDAY).worker is None


def test_corrections_change_the_passes_after_their_trail_has_expired(town):
    do(town.worker, at(6), *ROUND[:3], (None, 1400, 0, 300), ("daily", 560, 0, 300))
    as_matched = AS_DONE | {"North Road": "unknown"}
    assert states(town.site) == as_matched
    positions.expire(list(Trail.objects.all()))

    clean, sweep = activities_named(["clean", "sweep"])
    corrections.correct(town.admin, town.worker, at(6, 27, 20), at(6, 50, 40), sweep, "I saw it")
    corrections.correct(town.admin, town.worker, at(6), at(6, 23, 20), clean, "It was litter picking")
    assert states(town.site) == AS_DONE | {"High Street": "passed", "North Road": "swept"}
    corrections.correct(town.admin, town.worker, at(6), at(6, 6), sweep, "Only some of it was")
    settle()
    assert rounds.passes_of(Round.objects.get(date=MONDAY).packed_passes)["outcome"][0] == PERHAPS_SWEPT
    corrections.correct(town.admin, town.worker, at(6), at(6, 23, 20), sweep, "I was wrong")
    assert states(town.site)["High Street"] == "swept"


def test_after_an_erasure_the_passes_name_nobody(town):
    do(town.worker, at(6), *ROUND)
    settle()
    erasure.request(town.admin, erasure.plan(town.worker))
    erasure.carry_out()
    StreetDay.objects.mark_stale()
    assert states(town.site) == AS_DONE
    assert not Trail.objects.exists()
    assert not Round.objects.exclude(worker=None).exists()


def test_a_shift_in_progress_is_looked_at_again_without_news(town):
    now = timezone.now()
    day = Day.objects.create(worker=town.worker, date=town.site.today() + DAY, crew=town.crew, end=now + DAY, due=None)
    Shift.objects.create(
        day=day, start=now - timedelta(minutes=5), end=now + timedelta(hours=1), packed_bouts=pack_bouts([])
    )
    rounds.add_rounds(town.site.pk, [(town.worker.pk, day.date, day.end, town.crew.pk)], 0)
    settle()
    matched = Round.objects.get(date=day.date)
    assert (matched.unseen, matched.due > now) == (False, True)


def test_a_round_that_fails_holds_up_no_other_of_its_batch(town):
    other = make_worker("002", crew=town.crew)
    for worker in (town.worker, other):
        do(worker, at(6), *ROUND)
    settle()
    Shift.objects.filter(day__worker=town.worker).update(packed_bouts=b"damaged")
    Round.objects.update(packed_passes=b"")
    Round.objects.mark_stale()
    rounds.match_due(Round.objects.all())
    assert Round.objects.get(worker=town.worker, date=MONDAY).error
    assert rounds.swept_m(rounds.passes_of(Round.objects.get(worker=other, date=MONDAY).packed_passes)) > 350
    assert StreetDay.objects.get(date=MONDAY).due


@pytest.mark.parametrize(
    ("job", "back_lane"),
    [
        ({"due": at(6.5)}, "unknown"),
        ({"tries": 4, "error": "Damaged"}, "unknown"),
        ({"due": at(24 * 9999), "error": "The disk is away"}, "unknown"),
        ({"due": at(48)}, "not_visited"),  # as after each upload of the next night's shift
    ],
)
def test_a_round_that_lacks_its_last_look_is_never_read_as_missed(town, job, back_lane):
    do(town.worker, at(6), *ROUND)
    settle()
    Round.objects.filter(date=MONDAY).update(**job)
    found = stored_states(town.site)
    assert (found["High Street"], found["Back Lane"]) == ("swept", back_lane)


def test_a_round_that_goes_stale_while_it_is_matched_keeps_its_place(town, monkeypatch):
    do(town.worker, at(6), *ROUND)
    settle()
    monday = Round.objects.filter(date=MONDAY)
    monday.update(due=at(7))
    match = rounds.passes.match

    def match_during_an_upload(*arguments):
        monday.mark_stale()
        monkeypatch.setattr(rounds, "monotonic", lambda: inf)  # the turn is over
        return match(*arguments)

    monkeypatch.setattr(rounds.passes, "match", match_during_an_upload)
    rounds.match_due(monday)
    assert monday.get().due == at(7)


@pytest.mark.django_db(transaction=True)
def test_storing_a_batch_does_not_deadlock_with_marking_its_rounds(town, monkeypatch, caplog):
    do(town.worker, at(6), *ROUND)
    do(make_worker("002", crew=town.crew), at(6), *ROUND)
    settle()
    monday = Round.objects.filter(date=MONDAY)
    monday.mark_stale()
    first, second = monday.order_by("pk")
    store = rounds._store
    holds_second = Event()

    def mark_in_the_other_order():
        with closing(connection), transaction.atomic():
            monday.filter(pk=second.pk).mark_stale()
            holds_second.set()
            sleep(0.3)
            monday.filter(pk=first.pk).mark_stale()

    def store_during_the_marking(results):
        monkeypatch.setattr(rounds, "_store", store)
        markings.append(pool.submit(mark_in_the_other_order))
        holds_second.wait()
        return store(results)

    markings = []
    monkeypatch.setattr(rounds, "_store", store_during_the_marking)
    with ThreadPoolExecutor(1) as pool:
        rounds.match_due(monday)
    markings[0].result()
    assert "deadlock" not in caplog.text
    assert not monday.exclude(error="", due=None).exists()


def test_a_day_adds_up_alike_however_many_rounds_are_read_at_once(town, monkeypatch):
    def added_up():
        StreetDay.objects.update(rests_until=None)
        StreetDay.objects.mark_stale()
        settle()
        return StreetDay.objects.values_list("packed_cover", "packed_sweeps", "crew_ids", "end").get(date=MONDAY)

    other = make_crew("Harbour")
    make_roster(other, ("06:00", "07:00"), last_day=MONDAY)
    do(make_worker("002", other), at(6), (0, 300), ("sweep", 1400, 400, 300), silent=(1400, 3600))
    do(town.worker, at(6), *ROUND)
    together = added_up()
    monkeypatch.setattr(cover, "ROUNDS_AT_ONCE", 1)
    assert added_up() == together
    assert states(town.site) == AS_DONE | {"North Road": "swept"}


def test_a_large_sites_day_is_not_added_up_at_every_turn(town, monkeypatch):
    monkeypatch.setattr(cover, "REST_FOR_EACH_ROUND", timedelta(minutes=1))
    do(town.worker, at(6), *ROUND)
    settle()
    StreetDay.objects.filter(date=MONDAY).mark_stale()
    match_rounds()
    assert StreetDay.objects.get(date=MONDAY).due
    StreetDay.objects.update(rests_until=timezone.now())
    match_rounds()
    assert not StreetDay.objects.get(date=MONDAY).due


def test_any_order_and_chunking_gives_what_the_command_gives(town, active_model, tmp_path):
    legs = ("sweep", 420, 130, 0), ("walk", 120, 290, 0), ("sweep", 360, 400, 0)
    performed = simulator.perform([leg[:2] for leg in legs], to_second(at(6))).recording
    found = trail(at(6), (0, 0), *legs, every_s=5)
    rng = np.random.default_rng(3)
    found["lat_e7"] += rng.integers(-600, 600, len(found))
    cuts = to_second(at(6)) + np.array([0, 130, 470, 480, 900])
    pieces = [*np.split(rng.permutation(found), [20, 21, 100]), *map(performed.between, cuts[:-1], cuts[1:])]
    for number in [*rng.permutation(len(pieces)), 0]:
        if isinstance(pieces[number], np.ndarray):
            positions.store(town.worker.watch.pk, np.sort(pieces[number]))
        else:
            samples.store(town.worker.watch, "test", pieces[number])
        settle()

    names = legend()
    bouts = Shift.objects.get(start=at(6)).bouts(timezone.now())
    (tmp_path / "b").write_text(
        "start,end,activity\n" + "".join(f"{bout.start},{bout.end},{names[bout.activity].name}\n" for bout in bouts)
    )
    rows = (f"{time},{lat / 1e7},{lon / 1e7}\n" for time, lat, lon, _accuracy in found.tolist())
    (tmp_path / "p").write_text("time,lat,lon\n" + "".join(rows))
    (tmp_path / "s").write_bytes(street_file().read())
    output = CliRunner().invoke(main, ["match", f"{tmp_path}/s", f"{tmp_path}/p", "--bouts", f"{tmp_path}/b"]).stdout
    by_command = [
        [one["properties"][key] for key in ("swept", "start", "metres")] for one in json.loads(output)["features"]
    ]
    stored = rounds.passes_of(Round.objects.get(date=MONDAY).packed_passes)
    on_site = [
        [outcome == SWEPT, from_second(start).isoformat(), pytest.approx(to_m - from_m, abs=0.1)]
        for _segment, from_m, to_m, start, _end, outcome, _percent in stored.tolist()
    ]
    assert by_command == on_site
    assert rounds.swept_m(stored) == pytest.approx(240, abs=30)


def test_beats_come_from_a_column(town, django_assert_num_queries):
    harbour = make_crew("Harbour")
    make_crew("MARKET")  # release 0.1 let names differ only in case
    wards = {"High Street": "Ward 1", "Mill Lane": "WARD 1", "Back Lane": "harbour", "North Road": "Ward 3"}
    columns = {"ward": wards, "gang": {"High Street": "Market"}, "typo": {"North Road": "Markt"}}
    columns["either"] = {"North Road": "market"}
    streets = import_streets(town.site, street_file(**columns), TUESDAY).town
    with django_assert_num_queries(2):  # the crews and the beats, however many there are
        wanted = beats.from_columns(town.site, streets, "ward", "gang", "0")
    assert {name: (streets.names_of(beat.segments), beat.crew) for name, beat in wanted.items()} == {
        "Ward 1": (["High Street", "Mill Lane"], town.crew),
        "harbour": (["Back Lane"], harbour),
        "Ward 3": (["North Road"], None),
    }
    with pytest.raises(Refusal, match="Markt"):
        beats.from_columns(town.site, streets, "ward", "typo", "0")
    with pytest.raises(Refusal, match="market"):
        beats.from_columns(town.site, streets, "ward", "either", "0")
