from django.urls import path

from dashboard.frame import installing, search, views

urlpatterns = [
    path("more/", views.more, name="more"),
    path("search/", search.search_page, name="search"),
    path("manifest.webmanifest", installing.manifest, name="manifest"),
    path("offline-worker.js", installing.offline_worker, name="offline-worker"),
]
