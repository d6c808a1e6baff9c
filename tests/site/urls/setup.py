from fleet import changes
from tests.factories import MONDAY
from tests.site.urls import ADMINS, CREW, MANAGERS, SITE_MANAGERS, SUPERVISORS

WHO_MAY = {
    "setup": SUPERVISORS,
    "setup-sites": ADMINS,
    "setup-site-new": ADMINS,
    "setup-site-edit": ADMINS,
    "setup-site-delete": ADMINS,
    "setup-crew-new": MANAGERS,
    "setup-crew": CREW,
    "setup-crew-edit": SITE_MANAGERS,
    "setup-crew-delete": SITE_MANAGERS,
    "setup-crew-roster": CREW,
    "setup-roster": CREW,
    "setup-roster-delete": CREW,
    "setup-workers": SUPERVISORS,
    "setup-worker-new": MANAGERS,
    "setup-worker": CREW,
    "setup-worker-edit": SITE_MANAGERS,
    "setup-worker-move": SITE_MANAGERS,
    "setup-worker-code": SITE_MANAGERS,
    "setup-worker-roster": CREW,
    "setup-swap": CREW,
    "setup-absence-mark": CREW,
    "setup-absence-unmark": CREW,
    "setup-presence-mark": CREW,
    "setup-presence-unmark": CREW,
    "setup-worker-absence": CREW,
    "setup-cover": CREW,
    "setup-cover-delete": CREW,
    "setup-changes": SUPERVISORS,
    "setup-change-undo": CREW,
    "setup-extend": CREW,
    "setup-import": MANAGERS,
    "setup-import-confirm": MANAGERS,
    "setup-import-template": MANAGERS,
    "setup-logins": MANAGERS,
    "setup-login-new": MANAGERS,
    "setup-login-edit": SITE_MANAGERS,
    "setup-login-code": SITE_MANAGERS,
}


def examples(scene):
    with changes.making(scene.supervisor) as change:
        cover = changes.cover(change, scene.worker, scene.crew, MONDAY)
        changes.mark_absent(change, scene.worker, MONDAY.replace(month=5), MONDAY.replace(month=5))  # to be undone
    return {
        "covers": cover,
        "changes": change.rewrite,
        "logins": scene.supervisor,
        "rosters": scene.roster,
        "day": "2026-06-01",
        "kind": "workers",
    }
