from django.urls import path

from dashboard.operations import views

urlpatterns = [
    path("health/", views.health, name="health"),
    path("metrics/", views.metrics, name="metrics"),
    path("system/", views.system, name="system"),
    path("system/messages/", views.sent_messages, name="system-messages"),
    path("system/retry/", views.retry, name="system-retry"),
]
