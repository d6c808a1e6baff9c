from types import SimpleNamespace

import pytest
from django.test import Client

from registry.models import Activity
from tests.factories import MONDAY, at, make_crew, make_login, make_roster, make_worker, record, work_off
from timelines.models import Shift


def logged_in(user):
    client = Client()
    client.force_login(user)
    return client


@pytest.fixture
def fleet(active_model):
    """A worker walked for the first two minutes of a shift from 06:00 to 14:00. The logins are clients."""
    crew = make_crew()
    worker = make_worker("A-4711", crew)
    make_roster(crew, ("06:00", "14:00"), last_day=MONDAY)
    record(worker.watch, at(6), ("walk", 120))
    work_off()
    return SimpleNamespace(
        crew=crew,
        worker=worker,
        shift=Shift.objects.get(),
        ids=dict(Activity.objects.values_list("name", "pk")),
        own=logged_in(make_login("worker", worker=worker)),
        supervisor=logged_in(make_login("supervisor", supervises=[crew])),
        stranger=logged_in(make_login("stranger", supervises=[make_crew("Harbour")])),
        admin=logged_in(make_login("admin", admin=True)),
    )
