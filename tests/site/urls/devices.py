from tests.site.urls import ADMINS, SUPERVISORS

WHO_MAY = {
    "devices": SUPERVISORS,
    "device-new": ADMINS,
    "device-unassigned": ADMINS,
    "device-clocks": ADMINS,
    "device-clock": ADMINS,
    "device": ADMINS,
    "device-edit": ADMINS,
    "device-key": ADMINS,
    "device-revoke": ADMINS,
    "device-import": ADMINS,
    "device-hand-over": ADMINS,
    "device-assign": ADMINS,
    "device-assignment": ADMINS,
    "device-unassign": ADMINS,
}


def examples(scene):
    return {
        "assignments": scene.worker.assignments.get(),
        "clocks": scene.upload.session,
    }
