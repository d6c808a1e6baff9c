from django.urls import path

from dashboard.alerts import api, limits, lists

urlpatterns = [
    path("alerts/", lists.open_alerts, name="alerts"),
    path("alerts/closed/", lists.closed_alerts, name="alerts-closed"),
    path("alerts/acknowledge/", lists.acknowledge, name="alerts-acknowledge"),
    path("api/v1/alerts/", api.AlertsView.as_view(), name="api-alerts"),
    path("alerts/hot-days/", limits.hot_days, name="hot-days"),
    path("alerts/hot-days/<int:pk>/unmark/", limits.unmark_hot_day, name="hot-day-unmark"),
    path("alerts/limits/", limits.all_limits, name="alert-limits"),
    path("alerts/limits/<int:pk>/", limits.edit_limits, name="alert-limits-edit"),
]
