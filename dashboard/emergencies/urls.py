from django.urls import path

from dashboard.emergencies import chain, views

urlpatterns = [
    path("emergencies/banner/", views.banner, name="emergency-banner"),
    path("emergencies/<int:pk>/", views.emergency_page, name="emergency"),
    path("emergencies/<int:pk>/take/", views.take, name="emergency-take"),
    path("emergencies/<int:pk>/hand-back/", views.hand_back, name="emergency-hand-back"),
    path("emergencies/<int:pk>/close/", views.close, name="emergency-close"),
    path("alerts/escalation/", chain.chains, name="escalation"),
    path("alerts/escalation/<int:pk>/", chain.edit, name="escalation-edit"),
    path("me/alerts/", views.own_alerts, name="me-alerts"),
]
