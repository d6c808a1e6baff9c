"""Each area is a folder with a `urls.py`, and is found by itself."""

from pathlib import Path

from django.urls import include, path, re_path

from dashboard.api.unknown import UnknownView

AREAS = sorted(file.parent.name for file in Path(__file__).parent.glob("*/urls.py"))

urlpatterns = [
    *(path("", include(f"dashboard.{area}.urls")) for area in AREAS),
    re_path(r"^api/v1/", UnknownView.as_view(), name="api-unknown"),
]
