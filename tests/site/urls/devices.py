from tests.site.urls import MANAGERS, SITE_MANAGERS, SUPERVISORS

WHO_MAY = {
    "devices": SUPERVISORS,
    "device-new": MANAGERS,
    "device-unassigned": MANAGERS,
    "device-clocks": MANAGERS,
    "device-clock": SITE_MANAGERS,
    "device": SITE_MANAGERS,
    "device-edit": SITE_MANAGERS,
    "device-key": SITE_MANAGERS,
    "device-revoke": SITE_MANAGERS,
    "device-import": SITE_MANAGERS,
    "device-hand-over": SITE_MANAGERS,
    "device-assign": SITE_MANAGERS,
    "device-assignment": SITE_MANAGERS,
    "device-unassign": SITE_MANAGERS,
}


def examples(scene):
    return {
        "assignments": scene.worker.assignments.get(),
        "clocks": scene.upload.session,
    }
