from django.urls import include, path

AREAS = "accounts supervise alerts reports setup devices labels versions rights operations api"

urlpatterns = [path("", include(f"dashboard.{area}.urls")) for area in AREAS.split()]
