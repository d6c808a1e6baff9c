from datetime import timedelta
from types import SimpleNamespace

import pytest
from django.utils import timezone

from fleet.models import Worker
from tests.factories import MONDAY, at, make_crew, make_login, make_roster, make_worker, record, work_off

TUESDAY = MONDAY + timedelta(1)


@pytest.fixture
def clock(monkeypatch):
    """`clock(moment)` stops the site's clock there."""
    return lambda moment: monkeypatch.setattr(timezone, "now", lambda: moment)


@pytest.fixture
def city(active_model):
    """Two sites, eight hours apart, and one Monday of real samples. In UTC, Beijing's Monday shift is on Sunday."""
    market, east = make_crew("Market"), make_crew("东城一组", "Asia/Shanghai")
    first, second = make_worker("001", market), make_worker("002", east, "工人 002")
    Worker.objects.update(enrolled=at(-48))
    make_roster(market, ("06:00", "07:00"), last_day=TUESDAY)
    make_roster(east, ("06:00", "06:30"), last_day=MONDAY)
    record(first.watch, at(6, 5), ("walk", 200), ("bweep", 130))
    record(second.watch, at(-2, 10), ("walk", 100))
    work_off()
    admin, boss = make_login("admin", admin=True), make_login("boss", supervises=[market])
    return SimpleNamespace(market=market, east=east, first=first, second=second, admin=admin, boss=boss)
