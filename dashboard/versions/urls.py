from django.urls import path

from dashboard.versions import overview, runs, switching, version

urlpatterns = [
    path("models/", overview.overview, name="models"),
    path("models/train/", runs.train, name="train"),
    path("models/first/", runs.first_model, name="first-model"),
    path("models/runs/<int:pk>/retry/", runs.try_again, name="run-retry"),
    path("models/runs/<int:pk>/discard/", runs.discard, name="run-discard"),
    path("models/upload/", version.upload, name="version-upload"),
    path("models/reprocess/", switching.reprocess, name="reprocess"),
    path("models/reprocess/stop/", switching.stop_reprocessing, name="reprocess-stop"),
    path("models/<int:pk>/", version.detail, name="version"),
    path("models/<int:pk>/check/", version.check_again, name="version-check"),
    path("models/<int:pk>/download/", version.download, name="version-download"),
    path("models/<int:pk>/delete/", version.delete, name="version-delete"),
    path("models/<int:pk>/compare/", switching.compare, name="version-compare"),
    path("models/<int:pk>/switch/", switching.switch, name="version-switch"),
    path("models/<int:pk>/rollback/", switching.roll_back, name="version-roll-back"),
]
