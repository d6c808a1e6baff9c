from django.urls import path

from dashboard.fleet_api import crews, rosters, watches, workers

urlpatterns = [
    path("api/v1/sites/", crews.SitesView.as_view(), name="api-sites"),
    path("api/v1/crews/", crews.CrewsView.as_view(), name="api-crews"),
    path("api/v1/crews/<int:pk>/", crews.CrewView.as_view(), name="api-crew"),
    path("api/v1/memberships/", crews.MembershipsView.as_view(), name="api-memberships"),
    path("api/v1/covers/", crews.CoversView.as_view(), name="api-covers"),
    path("api/v1/workers/", workers.WorkersView.as_view(), name="api-workers"),
    path("api/v1/workers/<str:staff_number>/", workers.WorkerView.as_view(), name="api-worker"),
    path("api/v1/rosters/", rosters.RostersView.as_view(), name="api-rosters"),
    path("api/v1/absences/", rosters.AbsencesView.as_view(), name="api-absences"),
    path("api/v1/absences/<int:pk>/", rosters.AbsenceView.as_view(), name="api-absence"),
    path("api/v1/presences/", rosters.PresencesView.as_view(), name="api-presences"),
    path("api/v1/watches/", watches.WatchesView.as_view(), name="api-watches"),
    path("api/v1/assignments/", watches.AssignmentsView.as_view(), name="api-assignments"),
    path("api/v1/assignments/<int:pk>/", watches.AssignmentView.as_view(), name="api-assignment"),
]
