from django.urls import path

from dashboard.alerts import limits, lists

urlpatterns = [
    path("alerts/", lists.open_alerts, name="alerts"),
    path("alerts/closed/", lists.closed_alerts, name="closed_alerts"),
    path("alerts/<int:pk>/acknowledge/", lists.acknowledge, name="acknowledge_alert"),
    path("alerts/hot-days/", limits.hot_days, name="hot_days"),
    path("alerts/hot-days/<int:pk>/unmark/", limits.unmark_hot_day, name="unmark_hot_day"),
    path("alerts/limits/", limits.all_limits, name="alert_limits"),
    path("alerts/limits/<int:pk>/", limits.edit_limits, name="edit_alert_limits"),
]
