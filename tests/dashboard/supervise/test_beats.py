import pytest
from django.utils import timezone

from core.clock import DAY
from fleet import changes
from fleet.models import Cover
from streets.models import Beat, HandedBeat
from tests.factories import MONDAY, at, change, make_crew, make_login, make_roster, make_worker, post_and_confirm
from tests.streets.conftest import town
from tests.streets.town import ROUND, STREETS, do, make_beat, settle

__all__ = ["town"]


@pytest.fixture
def page(client, town, monkeypatch):
    """The address of the crew's beats, half an hour before its shift, with its supervisor logged in."""
    monkeypatch.setattr(timezone, "now", lambda: at(5, 30))
    client.force_login(make_login("boss", supervises=[town.crew]))
    return f"/crews/{town.crew.pk}/beats/"


def beats_in_roll_call(client):
    return {row.worker.staff_number: row.beats for row in client.get("/").context["rows"] if row.beats}


def test_someone_borrowed_is_handed_the_beat_of_whom_they_replace_and_reads_its_streets(client, town, page):
    street = next(iter(STREETS))
    make_beat(town.crew, "Ward <2>", [street])
    beat = Beat.objects.get(name="Ward <2>")
    borrowed = make_worker("002", make_crew("Station"))
    client.post(page, {"beat": beat.pk, "worker": town.worker.pk})
    change(changes.mark_absent, town.worker, MONDAY, MONDAY)
    assert beats_in_roll_call(client) == {"001": ["Ward <2>"]}

    cover = {"worker": "002", "day": MONDAY, "instead_of": "001"}
    handing_page = post_and_confirm(client, f"/setup/crews/{town.crew.pk}/cover/", cover).url
    offered = client.get(handing_page).context["form"]
    client.post(page, {name: offered[name].value() for name in ("beat", "worker")})
    assert beats_in_roll_call(client) == {"002": ["Ward <2>"]}

    client.force_login(make_login("002", worker=borrowed))
    own = client.get("/me/").text
    assert "Your beat today: Ward &lt;2&gt;" in own
    assert [name for name in STREETS if name in own] == [street]

    change(changes.end_cover, Cover.objects.get())
    assert "Your beat today" not in client.get("/me/").text


def test_a_beat_goes_only_to_someone_at_work_in_its_crew_and_can_be_taken_back(client, town, page):
    beat = Beat.objects.get().pk
    absent = make_worker("002")
    change(changes.mark_absent, absent, MONDAY, MONDAY)
    for worker in (absent, make_worker("003", make_crew("Station"))):
        client.post(page, {"beat": beat, "worker": worker.pk})
    client.post(f"{page}?date={MONDAY - DAY}", {"beat": beat, "worker": town.worker.pk})
    assert not HandedBeat.objects.exists()

    client.post(f"{page}?date={MONDAY + DAY}", {"beat": beat, "worker": absent.pk})
    client.post(page, {"beat": beat, "worker": town.worker.pk})
    assert beats_in_roll_call(client) == {"001": ["Centre"]}
    client.post(page, {"beat": beat, "worker": ""})
    assert list(HandedBeat.objects.values_list("date", "worker")) == [(MONDAY + DAY, absent.pk)]


def test_the_overview_shows_a_night_shifts_streets_until_it_ends(client, town, monkeypatch):
    make_roster(town.crew, ("22:00", "06:00"), first_day=MONDAY + DAY)
    make_beat(town.crew, streets=["High Street"])
    do(town.worker, at(46), *ROUND)
    settle()
    monkeypatch.setattr(timezone, "now", lambda: at(50))
    client.force_login(town.admin)
    overview = client.get("/?show=crews")
    assert overview.context["streets"] == pytest.approx([400, 400], abs=30)
    assert f"crew={town.crew.pk}&amp;date=2026-06-02" in overview.text

    monkeypatch.setattr(timezone, "now", lambda: at(55))
    overview = client.get("/?show=crews")
    assert overview.context["streets"] == pytest.approx([0, 400], abs=1)
    assert "date=2026-06-02" not in overview.text
