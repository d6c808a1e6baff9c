from types import SimpleNamespace

import pytest

from core.clock import EPOCH
from registry.models import Activity
from tests.factories import at, make_crew, make_login, make_roster, make_worker, record, work_off
from tests.site.addresses import every_address
from tests.site.urls import NAME
from timelines.models import Shift


@pytest.fixture
def scene(active_model):
    """A worker with one recorded shift, and a login for each role."""
    crew = make_crew()
    worker = make_worker(crew=crew, name=NAME)
    make_login("admin", admin=True)
    make_login("roleless")
    make_login("colleague", worker=make_worker("002"))
    far_crew = make_crew("Harbour", "Asia/Kolkata")
    make_login("stranger", supervises=[far_crew])
    for prefix, site in ("", crew.site), ("far-", far_crew.site):
        site.managers.add(make_login(f"{prefix}manager"))
        site.inspectors.add(make_login(f"{prefix}inspector"))
    roster = make_roster(crew, ("06:00", "07:00"))
    upload = record(worker.watch, at(6), ("walk", 120))
    record(worker.watch, EPOCH, ("walk", 5))
    work_off()
    return SimpleNamespace(
        site=crew.site,
        crew=crew,
        worker=worker,
        login=make_login("worker", worker=worker),
        supervisor=make_login("supervisor", supervises=[crew]),
        roster=roster,
        upload=upload,
        shift=Shift.objects.get(day__worker=worker, start=at(6)),
        activity=Activity.objects.get(name="sweep"),
        model=active_model,
    )


@pytest.fixture
def addresses(scene):
    return every_address(scene)
