from django.urls import path

from dashboard.rights import disputes, erasure, log, me, on_shift, retention

urlpatterns = [
    path("me/", me.shifts, name="me"),
    path("me/corrections/", me.corrections, name="me-corrections"),
    path("me/disputes/", me.disputes, name="me-disputes"),
    path("me/disputes/<int:pk>/withdraw/", disputes.take_back, name="dispute-withdraw"),
    path("me/shifts/<int:pk>/dispute/", on_shift.dispute, name="shift-dispute"),
    path("me/views/", me.views, name="me-views"),
    path("me/data/", me.data, name="me-data"),
    path("me/download/", me.download, {"with_samples": True}, name="me-download"),
    path("me/download/without-samples/", me.download, {"with_samples": False}, name="me-download-small"),
    path("privacy/", retention.periods, name="privacy"),
    path("privacy/erase/", erasure.find, name="erasures"),
    path("privacy/erase/<str:staff_number>/", erasure.erase, name="worker-erase"),
    path("privacy/log/", log.whole_log, name="log"),
    path("disputes/", disputes.dispute_list, name="disputes"),
    path("disputes/<int:pk>/", disputes.dispute_page, name="dispute"),
    path("disputes/<int:pk>/uphold/", disputes.decide, {"upheld": True}, name="dispute-uphold"),
    path("disputes/<int:pk>/reject/", disputes.decide, {"upheld": False}, name="dispute-reject"),
    path("disputes/shifts/<int:pk>/correct/", on_shift.correct, name="shift-correct"),
    path("disputes/corrections/<int:pk>/withdraw/", on_shift.withdraw, name="correction-withdraw"),
]
