from fleet.models import Roster
from tests.factories import LONG_AGO
from tests.site.urls import CREW, INSPECTORS, LOGINS, SUPERVISORS, WORKER

WHO_MAY = {
    "api-sites": INSPECTORS,
    "api-crews": SUPERVISORS,
    "api-crew": CREW,
    "api-memberships": SUPERVISORS,
    "api-covers": SUPERVISORS,
    "api-workers": LOGINS,
    "api-worker": CREW | WORKER,
    "api-rosters": SUPERVISORS,
    "api-absences": SUPERVISORS,
    "api-absence": CREW,
    "api-presences": SUPERVISORS,
    "api-watches": SUPERVISORS,
    "api-assignments": SUPERVISORS,
    "api-assignment": CREW,
}


def examples(scene):
    day = LONG_AGO.date()
    return {
        "absences": Roster.objects.create(worker=scene.worker, first_day=day, last_day=day, absent=True),
        "assignments": scene.worker.assignments.get(),
    }
