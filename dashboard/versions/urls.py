from django.urls import path

from dashboard.versions import overview, runs, switching, version

urlpatterns = [
    path("models/", overview.overview, name="models"),
    path("models/train/", runs.train, name="train"),
    path("models/runs/<int:pk>/discard/", runs.discard, name="discard_run"),
    path("models/upload/", version.upload, name="upload_version"),
    path("models/reprocess/", switching.reprocess, name="reprocess"),
    path("models/reprocess/stop/", switching.stop_reprocessing, name="stop_reprocessing"),
    path("models/<int:pk>/", version.detail, name="version"),
    path("models/<int:pk>/check/", version.check_again, name="check_version"),
    path("models/<int:pk>/download/", version.download, name="download_version"),
    path("models/<int:pk>/delete/", version.delete, name="delete_version"),
    path("models/<int:pk>/compare/", switching.compare, name="compare_version"),
    path("models/<int:pk>/switch/", switching.switch, name="switch_version"),
    path("models/<int:pk>/rollback/", switching.roll_back, name="roll_back"),
]
