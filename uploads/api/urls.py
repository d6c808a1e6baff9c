from django.urls import path

from uploads.api.views import SensorLoggerView, UploadView

urlpatterns = [
    path("uploads/", UploadView.as_view(), name="api-uploads"),
    path("sensor-logger/", SensorLoggerView.as_view(), name="api-sensor-logger"),
]
