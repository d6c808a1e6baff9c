from django.urls import path

from uploads.api import others, pushes, views

urlpatterns = [
    path("uploads/", views.UploadView.as_view(), name="api-uploads"),
    path("positions/", views.PositionsView.as_view(), name="api-positions"),
    path("events/", views.EventsView.as_view(), name="api-events"),
    path("pair/", views.PairView.as_view(), name="api-pair"),
    path("sensor-logger/", pushes.SensorLoggerView.as_view(), name="api-sensor-logger"),
    path("traccar-client/", others.TraccarClientView.as_view(), name="api-traccar-client"),
    path("traccar-server/", others.TraccarServerView.as_view(), name="api-traccar-server"),
    path("owntracks/", others.OwnTracksView.as_view(), name="api-owntracks"),
]
