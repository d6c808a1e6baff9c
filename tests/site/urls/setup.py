from tests.site.urls import ADMINS, CREW, SUPERVISORS

WHO_MAY = {
    "setup": SUPERVISORS,
    "setup-sites": ADMINS,
    "setup-site-new": ADMINS,
    "setup-site": ADMINS,
    "setup-site-delete": ADMINS,
    "setup-crew-new": ADMINS,
    "setup-crew": CREW,
    "setup-crew-edit": ADMINS,
    "setup-crew-delete": ADMINS,
    "setup-crew-roster": CREW,
    "setup-roster": CREW,
    "setup-roster-delete": CREW,
    "setup-workers": SUPERVISORS,
    "setup-worker-new": ADMINS,
    "setup-worker": CREW,
    "setup-worker-edit": ADMINS,
    "setup-worker-move": ADMINS,
    "setup-worker-code": ADMINS,
    "setup-worker-roster": CREW,
    "setup-swap": CREW,
    "setup-absent": CREW,
    "setup-present": CREW,
    "setup-extend": CREW,
    "setup-import": ADMINS,
    "setup-import-confirm": ADMINS,
    "setup-import-template": ADMINS,
    "setup-logins": ADMINS,
    "setup-login-new": ADMINS,
    "setup-login": ADMINS,
    "setup-login-code": ADMINS,
}


def examples(scene):
    return {
        "logins": scene.supervisor,
        "rosters": scene.roster,
        "day": "2026-06-01",
        "kind": "workers",
    }
