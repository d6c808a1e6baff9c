from types import SimpleNamespace

import pytest

from tests.factories import MONDAY, make_crew, make_login, make_roster, make_worker
from tests.streets.town import import_streets, make_beat
from uploads import positions


@pytest.fixture
def town(db):
    """A site with streets, one beat of them all, and a worker who is rostered from 6 to 7 on MONDAY."""
    positions.set_collected(True)
    crew = make_crew()
    worker = make_worker(crew=crew, name="Aino Virtanen")
    make_roster(crew, ("06:00", "07:00"), last_day=MONDAY)
    import_streets(crew.site)
    make_beat(crew)
    return SimpleNamespace(site=crew.site, crew=crew, worker=worker, admin=make_login("admin", admin=True))
