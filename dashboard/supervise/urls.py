from django.urls import path

from dashboard.supervise import beats, crews, home, shifts, workers

urlpatterns = [
    path("", home.home, name="fleet"),
    path("crews/<int:pk>/", crews.crew_day, name="crew"),
    path("crews/<int:pk>/beats/", beats.crew_beats, name="crew-beats"),
    path("workers/<str:staff_number>/", workers.worker_page, name="worker"),
    path("shifts/<int:pk>/", shifts.shift_page, name="shift"),
    path("shifts/<int:pk>/bouts/", shifts.bout_list, name="shift-bouts"),
    path("shifts/<int:pk>/signal/", shifts.signal, name="shift-signal"),
]
