from django.urls import path

from dashboard.rights import disputes, erasure, log, me, on_shift, retention

urlpatterns = [
    path("me/", me.shifts, name="me"),
    path("me/corrections/", me.corrections, name="my_corrections"),
    path("me/disputes/", me.disputes, name="my_disputes"),
    path("me/disputes/<int:pk>/withdraw/", disputes.take_back, name="withdraw_dispute"),
    path("me/shifts/<int:pk>/dispute/", on_shift.dispute, name="dispute_shift"),
    path("me/views/", me.views, name="my_views"),
    path("me/data/", me.data, name="my_data"),
    path("me/download/", me.download, {"with_samples": True}, name="my_download"),
    path("me/download/without-samples/", me.download, {"with_samples": False}, name="my_small_download"),
    path("privacy/", retention.periods, name="privacy"),
    path("privacy/erase/", erasure.find, name="erasures"),
    path("privacy/erase/<str:staff_number>/", erasure.erase, name="erase_worker"),
    path("privacy/log/", log.whole_log, name="log"),
    path("disputes/", disputes.dispute_list, name="disputes"),
    path("disputes/<int:pk>/", disputes.dispute_page, name="dispute"),
    path("disputes/<int:pk>/uphold/", disputes.decide, {"upheld": True}, name="uphold_dispute"),
    path("disputes/<int:pk>/reject/", disputes.decide, {"upheld": False}, name="reject_dispute"),
    path("disputes/shifts/<int:pk>/correct/", on_shift.correct, name="correct_shift"),
    path("disputes/corrections/<int:pk>/withdraw/", on_shift.withdraw, name="withdraw_correction"),
]
