"""Each area is a folder with a `urls.py`, and is found by itself."""

from importlib import import_module
from pathlib import Path

from django.urls import re_path

from dashboard.api.unknown import UnknownView
from dashboard.routing import SectionResolver

AREAS = sorted(file.parent.name for file in Path(__file__).parent.glob("*/urls.py"))

urlpatterns = [
    SectionResolver([entry for area in AREAS for entry in import_module(f"dashboard.{area}.urls").urlpatterns]),
    re_path(r"^api/v1/", UnknownView.as_view(), name="api-unknown"),
]
