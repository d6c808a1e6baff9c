from django.urls import path

from dashboard.setup import actions, crews, history, imports, logins, rosters, sites, workers

WORKER = "setup/workers/<str:staff_number>/"

urlpatterns = [
    path("setup/", crews.crew_list, name="setup"),
    path("setup/sites/", sites.site_list, name="setup-sites"),
    path("setup/sites/new/", sites.edit, name="setup-site-new"),
    path("setup/sites/<int:pk>/", sites.edit, name="setup-site-edit"),
    path("setup/sites/<int:pk>/delete/", sites.delete, name="setup-site-delete"),
    path("setup/crews/new/", crews.add, name="setup-crew-new"),
    path("setup/crews/<int:pk>/", crews.crew, name="setup-crew"),
    path("setup/crews/<int:pk>/edit/", crews.edit, name="setup-crew-edit"),
    path("setup/crews/<int:pk>/delete/", crews.delete, name="setup-crew-delete"),
    path("setup/crews/<int:pk>/roster/", rosters.for_crew, name="setup-crew-roster"),
    path("setup/crews/<int:pk>/cover/", actions.cover, name="setup-cover"),
    path("setup/covers/<int:pk>/delete/", actions.end_cover, name="setup-cover-delete"),
    path("setup/rosters/<int:pk>/", rosters.correct, name="setup-roster"),
    path("setup/rosters/<int:pk>/delete/", rosters.delete, name="setup-roster-delete"),
    path("setup/workers/", workers.worker_list, name="setup-workers"),
    path("setup/new-worker/", workers.enrol, name="setup-worker-new"),  # "new" could be a staff number
    path(WORKER, workers.worker, name="setup-worker"),
    path(f"{WORKER}edit/", workers.edit, name="setup-worker-edit"),
    path(f"{WORKER}move/", workers.move, name="setup-worker-move"),
    path(f"{WORKER}code/", workers.issue_code, name="setup-worker-code"),
    path(f"{WORKER}roster/", rosters.for_worker, name="setup-worker-roster"),
    path(f"{WORKER}absence/", rosters.absence, name="setup-worker-absence"),
    path(f"{WORKER}swap/", actions.swap_watch, name="setup-swap"),
    path(f"{WORKER}<str:day>/absent/", actions.absent, name="setup-absence-mark"),
    path(f"{WORKER}<str:day>/present/", actions.not_absent, name="setup-absence-unmark"),
    path(f"{WORKER}<str:day>/mark-present/", actions.mark_present, name="setup-presence-mark"),
    path(f"{WORKER}<str:day>/unmark-present/", actions.unmark_present, name="setup-presence-unmark"),
    path(f"{WORKER}<str:day>/hours/", actions.extend_shift, name="setup-extend"),
    path("setup/changes/", history.change_list, name="setup-changes"),
    path("setup/changes/<int:pk>/undo/", history.undo, name="setup-change-undo"),
    path("setup/import/", imports.upload, name="setup-import"),
    path("setup/import/confirm/", imports.confirm, name="setup-import-confirm"),
    path("setup/import/<str:kind>.xlsx", imports.template, name="setup-import-template"),
    path("setup/logins/", logins.login_list, name="setup-logins"),
    path("setup/logins/new/", logins.edit, name="setup-login-new"),
    path("setup/logins/<int:pk>/", logins.edit, name="setup-login-edit"),
    path("setup/logins/<int:pk>/code/", logins.issue_code, name="setup-login-code"),
]
