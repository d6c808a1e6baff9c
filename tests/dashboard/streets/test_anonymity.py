"""An inspector cannot single out the worker of a one-person beat."""

import pytest
from django.test import Client

from tests.factories import MONDAY, at, make_crew, make_login, make_worker
from tests.streets.town import ROUND, do, make_beat, settle

ASKED = {"date": MONDAY, "from": MONDAY, "to": MONDAY, "q": "High Street", "street": "High Street"}
WITH_BEATS = ["/streets/", "/api/v1/streets/report/", "/api/v1/streets/report.geojson", "/api/v1/streets/day.geojson"]
WITH_BEATS += ["/streets/report/print/", "/streets/report/geojson/"]
WITH_TIMES = ["/streets/look-up/", "/streets/look-up/answer/", "/api/v1/streets/look-up/"]


@pytest.fixture
def inspector(town):
    """Their client. Centre is one worker's beat, Far is that of two, and North of three."""
    for name, street, size in ("Far", "Far Road", 2), ("North", "North Road", 3):
        crew = make_crew(name)
        for number in range(size):
            make_worker(f"{name}-{number}", crew)
        make_beat(crew, name, [street])
    do(town.worker, at(6, 7), *ROUND)
    settle()
    login = make_login("inspector")
    login.inspected_sites.add(town.site)
    client = Client()
    client.force_login(login)
    return client


def shown(client):
    """On which pages the client sees the lone worker's beat, or their time."""
    beats = [address for address in WITH_BEATS if "Centre" in client.get(address, ASKED).text]
    return beats + [address for address in WITH_TIMES if "06:07" in client.get(address, ASKED).text]


def test_a_lone_workers_beat_is_pooled_with_another_and_has_no_times(town, inspector, client):
    client.force_login(town.admin)
    assert shown(client) == WITH_BEATS + WITH_TIMES
    assert shown(inspector) == []
    whole, pooled = (reader.get("/api/v1/streets/report/", ASKED).json() for reader in (client, inspector))
    assert [(row["beat"], round(row["due_m"])) for row in pooled["results"]] == [("North", 400), ("Other beats", 1200)]
    assert pooled["total"] == whole["total"]
    assert "The street was swept." in inspector.get("/streets/look-up/", ASKED).text

    make_worker("colleague", town.crew)
    assert shown(inspector) == WITH_BEATS + WITH_TIMES
