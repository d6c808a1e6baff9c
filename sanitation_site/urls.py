from django.urls import include, path

urlpatterns = [
    path("api/v1/", include("uploads.api.urls")),
    path("", include("dashboard.urls")),
]

handler500 = "dashboard.operations.views.server_error"
