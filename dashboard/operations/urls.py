from django.urls import path

from dashboard.operations import views

urlpatterns = [
    path("health/", views.health, name="health"),
    path("metrics/", views.metrics, name="metrics"),
    path("system/", views.system, name="system"),
    path("system/retry/", views.retry, name="retry_set_aside"),
]
