from collections import Counter

import pytest
from django.utils import timezone

from dashboard.supervise.roll import call_roll
from fleet.models import Site
from fleet.plans import members_now
from sanitation_site.demo import fleet
from tests.factories import at


@pytest.mark.parametrize("now", [at(0, 1), at(3, 59), at(23, 59)], ids=str)
def test_two_crews_are_at_work_whenever_the_demo_is_made(db, monkeypatch, now):
    monkeypatch.setattr(timezone, "now", lambda: now)
    fleet.create(None)
    sites = Site.objects.all()
    standings = Counter(entry.standing for entry in call_roll(members_now(sites, now), sites, now).values())
    assert standings["absent"] == 1
    assert standings["unheard"] >= 10  # their shifts have begun, and no watch sends in this test
