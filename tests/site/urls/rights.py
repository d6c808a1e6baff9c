from rights import disputes
from tests.factories import at
from tests.site.urls import ADMINS, CREW, NAME, SUPERVISORS, WORKER, WORKERS
from timelines.corrections import correct

WHO_MAY = {
    "me": WORKERS,
    "me-corrections": WORKERS,
    "me-disputes": WORKERS,
    "dispute-withdraw": WORKER,
    "shift-dispute": WORKER,
    "me-views": WORKERS,
    "me-data": WORKERS,
    "me-download": WORKERS,
    "me-download-small": WORKERS,
    "privacy": ADMINS,
    "erasures": ADMINS,
    "worker-erase": ADMINS,
    "log": ADMINS,
    "disputes": SUPERVISORS,
    "dispute": CREW,
    "dispute-uphold": CREW,
    "dispute-reject": CREW,
    "shift-correct": CREW,
    "correction-withdraw": CREW,
}

# A look at the whole log is logged once, and one at a worker's entries is logged as theirs. An entry for each worker
# whom a page names would fill the next page.
TOUCHES_NO_RECORD = {"log"}


def examples(scene):
    return {
        "corrections": correct(scene.supervisor, scene.worker, at(6), at(6, 1), scene.activity, NAME),
        "disputes": disputes.open_dispute(scene.login, scene.shift.day, at(6, 1), at(6, 2), scene.activity, NAME),
    }
